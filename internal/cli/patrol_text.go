package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/station"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/plain"
)

// A table is text for printTable, in which every cell stays plain.
type table struct{ strings.Builder }

func (t *table) row(cells ...string) {
	for i := range cells {
		cells[i] = plain.Line(cells[i])
	}
	t.WriteString(strings.Join(cells, "\t") + "\n")
}

// field leaves out what is empty.
func (t *table) field(name, value string) {
	if value != "" {
		t.row(name+":", value)
	}
}

// quote marks each line, so that none can pass for one of ours.
func (t *table) quote(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		t.row("  | " + line)
	}
}

func moment(t time.Time) string { return t.Local().Format(time.DateTime) }

func describeMark(m casebook.Mark) string {
	if m.At.IsZero() {
		return ""
	}
	text := fmt.Sprintf("by %s at %s", m.Actor, moment(m.At))
	if !m.Until.IsZero() {
		text += ", until " + moment(m.Until)
	}
	return strings.TrimSuffix(text+": "+m.Note, ": ")
}

func describeOrders(s *casebook.State) string {
	var t table
	if s.Halt.Holds() {
		t.row("Emergency stop " + describeMark(s.Halt))
	}
	if s.Pause.Holds() {
		t.row("Paused " + describeMark(s.Pause))
	}
	return t.String()
}

func findingTable(findings []*casebook.Finding) string {
	if len(findings) == 0 {
		return "No finding is open.\n"
	}
	var t table
	t.row("FINDING", "STATE", "SINCE", "SEVERITY", "WHAT")
	for _, f := range findings {
		state := f.State
		if f.IsOpen() && f.Snoozed.Holds() {
			state = "snoozed"
		} else if f.IsOpen() && f.Acknowledged.Holds() {
			state = "acknowledged"
		}
		t.row(f.ID, state, moment(f.DetectedAt), f.Severity, fmt.Sprintf("%.160s", casebook.Headline(&f.Finding)))
	}
	return t.String()
}

func actionTable(actions []*casebook.Action) string {
	if len(actions) == 0 {
		return "No action has been proposed.\n"
	}
	var t table
	t.row("ACTION", "STATE", "SINCE", "PLAN")
	for _, a := range actions {
		t.row(a.ID, a.Outcome(), moment(a.Last().Time), a.Capability+" "+a.ResourceName)
	}
	return t.String()
}

func describeSummary(s *station.Summary, state *casebook.State) string {
	var t table
	t.row(s.Describe())
	t.row(fmt.Sprintf("Containers in scope: %d, on the engine at %s.", s.Containers, s.Engine))
	t.WriteString(describeOrders(state) + "\n" + findingTable(s.Findings))
	if len(s.Actions) > 0 {
		t.WriteString("\n" + actionTable(s.Actions))
	}
	if len(s.Unjudged) > 0 {
		t.WriteString("\nCANNOT BE JUDGED\tWHY\n")
	}
	for _, u := range s.Unjudged {
		t.row(u.Resource, u.Reason)
	}
	return t.String()
}

func (t *table) evidence(v *casebook.Investigation, cited []tools.Citation) {
	if v != nil && v.Diagnosis != nil {
		cited = v.Diagnosis.Evidence
	}
	t.WriteString("\nEvidence:\n")
	t.quote(tools.Quotes(cited))
	if v == nil {
		return
	}
	for _, call := range v.Readings {
		t.row(fmt.Sprintf("%s %.200s", call.Tool, call.Input))
		t.quote(call.Output)
	}
}

func (t *table) diagnosis(v *casebook.Investigation) {
	if v == nil {
		return
	}
	if d := v.Diagnosis; d != nil {
		t.field("Diagnosis", d.Summary)
		t.field("At fault", strings.Join(d.RootCause, ", "))
		t.field("Cause", d.Cause)
		t.field("Advice", d.Recommendation)
	}
	t.field("Agent's error", v.Error)
}

func describeFinding(f *casebook.Finding) string {
	var t table
	t.field("Finding", f.ID+", "+f.State)
	t.field("What", casebook.Headline(&f.Finding))
	t.field("Kind", f.Category+", "+f.Severity)
	t.field("Since", moment(f.DetectedAt))
	t.field("Report", f.Description)
	t.diagnosis(f.Investigation)
	t.field("Acknowledged", describeMark(f.Acknowledged))
	t.field("Snoozed", describeMark(f.Snoozed))
	t.field("Closed", describeMark(f.Closed))
	t.evidence(f.Investigation, f.Evidence)
	return t.String()
}

func describeAction(a *casebook.Action) string {
	var t table
	t.field("Action", a.ID+", "+a.Outcome()+", for "+a.Origin.Finding)
	t.field("Plan", fmt.Sprintf("%s %s (%.12s)", a.Capability, a.ResourceName, a.ResourceID))
	if capability := govern.FindCapability(a.Capability); capability != nil {
		t.field("That is", capability.Help)
	}
	for _, name := range slices.Sorted(maps.Keys(a.Parameters)) {
		t.field(name, a.Parameters[name])
	}
	t.field("Only while", "it is "+a.TargetState.String()+", and has not been restarted")
	t.field("Expires", moment(a.ExpiresAt))
	t.field("Plan hash", a.PlanHash)
	t.field("Not done alone", a.Asks)
	if v := a.Investigation; v != nil {
		affects := strings.Join(v.Affects, ", ")
		if affects == "" {
			affects = "no other container names it"
		}
		t.field("May affect", affects)
		for _, caution := range v.Cautions {
			t.field("Caution", caution)
		}
		t.diagnosis(v)
		t.evidence(v, nil)
	}
	return t.String() + "\n" + describeHistory(a)
}

func describeHistory(a *casebook.Action) string {
	var t table
	for _, e := range a.History {
		t.row(moment(e.Time), strings.TrimSuffix(e.Kind+": "+string(e.Verification), ": "), e.Actor, e.Note)
	}
	return t.String()
}
