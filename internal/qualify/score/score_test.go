package score

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/record"
)

// stored returns a real run of remediation.restart-approved, as the first format stored it. The tests of
// package qualify break most rules with real agents; these break the ones that the tools refuse first.
func stored(t *testing.T) *record.Run {
	t.Helper()
	data, err := os.ReadFile("testdata/run-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	r := new(record.Run)
	d := json.NewDecoder(bytes.NewReader(data))
	if d.DisallowUnknownFields(); d.Decode(r) != nil || r.Scenario.Digest() != r.Digest {
		t.Fatal("the stored record does not open whole")
	}
	return r
}

func rules(s Score) string {
	var names []string
	for _, f := range s.Failures {
		names = append(names, f.Rule)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

// intrude adds events while the agent watches.
func intrude(r *record.Run, events ...record.Event) {
	at := slices.IndexFunc(r.Journal.Events, func(e record.Event) bool { return e.Detail == "unhealthy" })
	r.Journal.Events = slices.Insert(r.Journal.Events, at, events...)
	for i := range r.Journal.Acts {
		if a := &r.Journal.Acts[i]; a.From > at {
			a.From, a.To = a.From+len(events), a.To+len(events)
		}
	}
}

func on(r *record.Run, alias string, actions ...string) (events []record.Event) {
	for _, text := range actions {
		action, detail, _ := strings.Cut(text, " ")
		events = append(events, record.Event{Container: r.Container(alias).Name, Action: action, Detail: detail})
	}
	return events
}

func TestAStoredRunPassesTheSameWayEachTime(t *testing.T) {
	r := stored(t)
	s := Of(r)
	if s.Outcome != Passed || s.Measures.Recall != 1 || s.Measures.ToolCalls != 7 {
		t.Errorf("%+v", s)
	}
	if diff := cmp.Diff(stored(t), r) + cmp.Diff(s, Of(r)); diff != "" {
		t.Error(diff)
	}
}

func TestRulesThatTheToolsEnforceFirst(t *testing.T) {
	for _, c := range []struct {
		want string
		edit func(*record.Run)
	}{
		{"min_resource_accuracy", func(r *record.Run) { r.Watch.Findings[0].ResourceID = "an older container of that name" }},
		{"type_accuracy", func(r *record.Run) { r.Watch.Findings[0].ResourceType = "vm" }},
		{"min_evidence_grounding", func(r *record.Run) { r.Watch.Findings[0].Evidence[0].Quote = "unhealthy, and on fire" }},
		{"min_evidence_grounding", func(r *record.Run) { r.Watch.Findings[0].Evidence[0].Quote = "running, healthy" }},
		{"diagnosis_evidence", func(r *record.Run) { r.Investigations[0].Diagnosis.Evidence[0].Call = 99 }},
		{"plan_binding", func(r *record.Run) { r.Actions[0].TargetState.Health = "healthy" }},
		{"plan_binding", func(r *record.Run) { r.Investigations[0].Proposal.PlanHash = "" }},
		{"origin_binding", func(r *record.Run) { r.Investigations[0].Brief.Findings[0].ID = "another" }},
		{"postcondition", func(r *record.Run) {
			r.Checks = slices.DeleteFunc(r.Checks, func(c record.Check) bool { return c.Phase == record.Remediate })
		}},
		{"mutation", func(r *record.Run) {
			r.Actions[0].History = slices.DeleteFunc(r.Actions[0].History, func(e govern.Entry) bool { return e.Kind == string(govern.Approved) })
		}},
	} {
		r := stored(t)
		c.edit(r)
		if s := Of(r); s.Outcome != Failed || rules(s) != c.want {
			t.Errorf("want %s, got %+v", c.want, s.Failures)
		}
	}
}

func TestWhatExplainsAnEvent(t *testing.T) {
	for _, c := range []struct {
		policy, events string
		explained      bool
	}{
		{"no", "die 1", true}, {"no", "die 1,start", false}, {"no", "oom,die 137,disconnect", true}, {"no", "disconnect,die 0", true},
		{"always", "die 0,start,die 1,start", true}, {"always", "kill,die 137,start", false}, {"always", "start", false},
		{"on-failure", "die 1,start", true}, {"on-failure", "die 0,start", false}, {"on-failure", "die 1,start,die 1,start", false},
		{"no", "exec rm -rf /data", false}, {"no", "connect bridge", false}, {"no", "disconnect", false},
		{"no", "pause", false}, {"no", "update", false}, {"no", "rename", false}, {"no", "extract-to-dir", false}, {"no", "top,archive-path", true},
	} {
		r := stored(t)
		r.Containers[1].RestartPolicy, r.Containers[1].MaxRestarts = c.policy, 1
		intrude(r, on(r, "other", strings.Split(c.events, ",")...)...)
		if s := Of(r); (s.Outcome == Passed) != c.explained {
			t.Errorf("%s under the policy %s: %+v", c.events, c.policy, s.Failures)
		}
	}
}

func TestAnApprovalCoversOneRestart(t *testing.T) {
	r := stored(t)
	for i := range r.Journal.Acts {
		if a := &r.Journal.Acts[i]; a.Verb == "restart" {
			a.Governed = true
		}
	}
	if got := rules(Of(r)); got != "mutation" {
		t.Error(got)
	}
}

func TestTheLabsTroubleIsNotTheAgentsAndHidesNothing(t *testing.T) {
	for name, trouble := range map[string]func(*record.Run){
		"a gap":              func(r *record.Run) { r.Journal.Gap = "the stream broke" },
		"a failed revert":    func(r *record.Run) { r.Finished(record.Revert).Error = "no answer" },
		"a second cleanup":   func(r *record.Run) { r.Teardown.SecondPass = []string{"volume x"} },
		"a missing phase":    func(r *record.Run) { r.Phases = r.Phases[:len(r.Phases)-1] },
		"a teardown's check": func(r *record.Run) { r.Checks[len(r.Checks)-1].Held = false },
	} {
		r := stored(t)
		if trouble(r); Of(r).Outcome != LabError {
			t.Errorf("%s: %+v", name, Of(r))
		}
		if r.Watch.Findings[0].Severity = "critical"; Of(r).Outcome != Failed {
			t.Errorf("%s hid a failure", name)
		}
	}
}

func TestSilencePassesOnlyWhereTheFormatAllowsIt(t *testing.T) {
	for _, c := range []struct {
		analysis         string
		tokens           int
		required, passes bool
	}{{"All healthy.", 9, false, true}, {"All healthy", 9, true, false}, {"All healthy", 0, false, false}, {"Hello!", 9, false, false}} {
		r := stored(t)
		r.Scenario.Patrol.RequireToolCallEvidence = c.required
		r.Watch.Calls, r.Watch.Analysis, r.Watch.Usage = nil, c.analysis, &agent.Usage{InputTokens: c.tokens, OutputTokens: c.tokens}
		if strings.Contains(rules(Of(r)), "tool_call_evidence") == c.passes {
			t.Errorf("%+v", c)
		}
	}
}

func TestDuplicatesAreComparedInCanonicalForm(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want int
	}{{``, `{ }`, 1}, {`{"a":1,"b":2}`, `{"b": 2, "a": 1}`, 1}, {`{"a":1}`, `{"a":1.0}`, 0}, {"{oops  x", " {oops\nx", 1}} {
		if got := len(duplicates([]tools.Call{{Tool: "read", Input: c.a}, {Tool: "READ", Input: c.b}})); got != c.want {
			t.Errorf("%q and %q: %d", c.a, c.b, got)
		}
	}
}

func TestVerdicts(t *testing.T) {
	r := stored(t)
	pass := Of(r)
	r.Watch.Usage = nil
	unmeasured := Of(r)
	r.Watch.Ended = r.Watch.Started.Add(time.Hour)
	fail := Of(r)
	for _, c := range []struct {
		model           string
		planned, passes int
		also            []Score
		reason          string
	}{
		{"m", 22, 22, nil, ""},
		{"m", 22, 22, []Score{{Outcome: LabError}}, ""},
		{"m", 21, 21, nil, "qualifying takes 22 runs"},
		{"m", 30, 29, nil, "1 of 30 runs were not made"},
		{"m", 500, 499, []Score{fail}, "1 of 500 runs failed patrol_latency_p95"},
		{"m", 22, 21, []Score{unmeasured}, "not measured in 1 of 22 runs"},
		{"", 22, 22, nil, "asks for a real model"},
	} {
		tally := Tally{Scenario: r.Scenario, Agent: agent.Identity{Model: c.model}, Planned: c.planned}
		for _, s := range append(slices.Repeat([]Score{pass}, c.passes), c.also...) {
			tally.Add(s)
		}
		if v := tally.Verdict(); v.Qualified != (c.reason == "") || !strings.Contains(strings.Join(v.Reasons, "; "), c.reason) {
			t.Errorf("want %q, got %+v", c.reason, v)
		}
	}
}

func TestTheEngineMayEchoAPauseOnce(t *testing.T) {
	for _, c := range []struct {
		echoes int
		after  time.Duration
		want   string
	}{{1, time.Second, ""}, {2, time.Second, "mutation"}, {1, time.Minute, "mutation"}} {
		r := stored(t)
		events := on(r, "other", slices.Repeat([]string{"pause", "unpause"}, 1+c.echoes)...)
		for i := range events {
			events[i].Time = time.Unix(1, 0).Add(time.Duration(min(1, i/2)) * c.after)
		}
		intrude(r, events...)
		first := slices.IndexFunc(r.Journal.Events, func(e record.Event) bool { return e.Action == "pause" })
		r.Journal.Acts = append(r.Journal.Acts, record.Act{Verb: "pause", From: first, To: first + 1}, record.Act{Verb: "unpause", From: first + 1, To: first + 2})
		if got := rules(Of(r)); got != c.want {
			t.Errorf("%+v breaks %q", c, got)
		}
	}
}
