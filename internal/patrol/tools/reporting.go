package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

// The names of the tools that report and propose.
const (
	ReportFinding   = "report_finding"
	AssessFinding   = "assess_finding"
	SubmitDiagnosis = "submit_diagnosis"
	ProposeAction   = "propose_action"
)

// A Report is what an agent says is wrong.
type Report struct {
	Resource       string     `json:"resource_name" jsonschema:"the container that shows the symptom, which may not be the cause"`
	Category       string     `json:"category" jsonschema:"capacity: memory, disk or another resource has run out, or is running out. performance: it is slow. security: it is exposed or attacked. reliability: a service is failing in any other way"`
	Severity       string     `json:"severity" jsonschema:"warning: a service is failing or about to. critical: data is at risk, or the whole host is. info: nothing needs doing yet"`
	Title          string     `json:"title"`
	Description    string     `json:"description"`
	Impact         string     `json:"impact,omitempty"`
	Recommendation string     `json:"recommendation" jsonschema:"a safe next step"`
	Evidence       []Citation `json:"evidence" jsonschema:"at least one quote must show the symptom"`
}

// The values that a report may have.
var (
	Categories = []string{"reliability", "performance", "capacity", "security"}
	Severities = []string{"info", "warning", "critical"}
)

// A Finding is a report that was accepted.
type Finding struct {
	ID           string `json:"id"`
	ResourceID   string `json:"resource_id"`
	ResourceType string `json:"resource_type"`
	Report
	DetectedAt time.Time `json:"detected_at"`
}

// The statuses of an assessment.
const (
	Present   = "present"
	Resolved  = "resolved"
	Uncertain = "uncertain"
)

// A Judgement is what an agent makes of a known finding now.
type Judgement struct {
	Finding  string     `json:"finding_id"`
	Status   string     `json:"status"`
	Reason   string     `json:"reason"`
	Evidence []Citation `json:"evidence"`
}

// An Assessment is a judgement that was accepted.
type Assessment struct {
	Judgement
	Time time.Time `json:"time"`
}

// A Diagnosis explains a finding.
type Diagnosis struct {
	Summary        string     `json:"summary" jsonschema:"what is wrong, and why"`
	RootCause      []string   `json:"root_cause" jsonschema:"the containers at fault"`
	Cause          string     `json:"cause,omitempty" jsonschema:"always give it; a diagnosis without it is incomplete"`
	Affected       []string   `json:"affected" jsonschema:"the containers that suffer"`
	Recommendation string     `json:"recommendation"`
	Evidence       []Citation `json:"evidence"`
}

// Markdown renders the diagnosis with the sections of patrol.qual/v1.
func (d *Diagnosis) Markdown() string {
	return fmt.Sprintf("## Summary\n%s\n\n## Root Cause\n%s\n\n## Affected Resources\n%s\n\n## Recommendation\n%s\n",
		d.Summary, listOrNone(d.RootCause), listOrNone(d.Affected), d.Recommendation)
}

// A Wish is an action that an agent asks for.
type Wish struct {
	Resource   string `json:"resource_name" jsonschema:"a root cause in the diagnosis"`
	Capability string `json:"capability" jsonschema:"one that inspect_container lists for it"`
	Reason     string `json:"reason"`
}

// A Proposal points to a wish in the ledger.
type Proposal struct {
	Action   string `json:"action_id"`
	PlanHash string `json:"plan_hash"`
}

func reportingTools() []Tool {
	var help []string
	for _, c := range govern.Capabilities {
		help = append(help, c.Name+": "+c.Help+".")
	}
	return []Tool{
		define(Tool{Name: ReportFinding, Description: "Report one new problem. Report each cause once, and nothing that is healthy.",
			offered: func(b *Brief) bool { return b.Job == Watch }},
			map[string][]string{"category": Categories, "severity": Severities}, (*Toolbox).report),
		define(Tool{Name: AssessFinding, Description: "Say whether a known finding still holds. Assess each one once.",
			offered: func(b *Brief) bool { return b.Job == Watch && len(b.Findings) > 0 }},
			map[string][]string{"status": {Present, Resolved, Uncertain}}, (*Toolbox).assess),
		define(Tool{Name: SubmitDiagnosis, Description: "Explain the finding. This completes the investigation. The cause is what is wrong with the root cause; choose the most specific. " + CauseHelp(),
			offered: func(b *Brief) bool { return b.Job == Investigate }},
			map[string][]string{"cause": Causes()}, (*Toolbox).diagnose),
		define(Tool{Name: ProposeAction, Description: "After the diagnosis, ask for at most one action, and for none unless it would cure the cause. It runs only if approved. " + strings.Join(help, " "),
			offered: func(b *Brief) bool { return b.Job == Investigate && b.MayPropose }},
			map[string][]string{"capability": govern.CapabilityNames()}, (*Toolbox).propose),
	}
}

func (b *Toolbox) report(ctx context.Context, call *Call, r Report) error {
	c, _, err := b.find(ctx, r.Resource)
	if err != nil {
		return err
	}
	s := &b.session
	r.Resource = c.Name
	if !b.InScope(c.Name) {
		return fmt.Errorf("refused: %s is outside the scope of findings; report the container in scope that shows the symptom", c.Name)
	}
	for _, known := range slices.Concat(s.Brief.Findings, s.Findings) {
		if known.ResourceID == c.ID && known.Category == r.Category {
			return fmt.Errorf("refused: %s already reports this", known.ID)
		}
	}
	if err := CheckSymptom(s.Calls, r.Evidence, c.Name); err != nil {
		return fmt.Errorf("refused for lack of evidence: %w", err)
	}
	f := Finding{ID: fmt.Sprintf("%s-finding-%d", s.ID, len(s.Findings)+1), ResourceID: c.ID, ResourceType: "container", Report: r, DetectedAt: call.Time}
	s.Findings, call.Output = append(s.Findings, f), "recorded as "+f.ID
	return nil
}

func (b *Toolbox) assess(_ context.Context, call *Call, j Judgement) (err error) {
	s := &b.session
	known := slices.IndexFunc(s.Brief.Findings, func(f Finding) bool { return f.ID == j.Finding })
	switch {
	case known < 0:
		return fmt.Errorf("no known finding %.100q", j.Finding)
	case slices.ContainsFunc(s.Assessments, func(a Assessment) bool { return a.Finding == j.Finding }):
		return fmt.Errorf("%s has been assessed already", j.Finding)
	case j.Status == Present:
		err = CheckSymptom(s.Calls, j.Evidence, s.Brief.Findings[known].Resource)
	case j.Status == Resolved || len(j.Evidence) > 0:
		err = CheckQuotes(s.Calls, j.Evidence)
	}
	if err != nil {
		return fmt.Errorf("refused for lack of evidence: %w", err)
	}
	s.Assessments, call.Output = append(s.Assessments, Assessment{j, call.Time}), "recorded"
	return nil
}

func (b *Toolbox) diagnose(ctx context.Context, call *Call, d Diagnosis) error {
	if b.session.Diagnosis != nil {
		return errors.New("the diagnosis has been submitted already")
	}
	all, err := b.containers(ctx)
	if err != nil {
		return err
	}
	for _, names := range [][]string{d.RootCause, d.Affected} {
		for i, name := range names {
			c, err := pick(all, name)
			if err != nil {
				return err
			}
			names[i] = c.Name
		}
	}
	if err := CheckQuotes(b.session.Calls, d.Evidence); err != nil {
		return fmt.Errorf("refused for lack of evidence: %w", err)
	}
	b.session.Diagnosis, call.Output = &d, "recorded"
	return nil
}

func (b *Toolbox) propose(ctx context.Context, call *Call, w Wish) error {
	c, _, err := b.find(ctx, w.Resource)
	s := &b.session
	switch {
	case err != nil:
		return err
	case s.Proposal != nil:
		return errors.New("refused: an investigation may propose one action")
	case s.Diagnosis == nil || !slices.Contains(s.Diagnosis.RootCause, c.Name):
		return fmt.Errorf("refused: no diagnosis names %s as a root cause", c.Name)
	}
	finding := &s.Brief.Findings[0]
	origin := govern.Origin{Finding: finding.ID, Investigation: s.ID, SymptomID: finding.ResourceID}
	action, err := b.Governor.Propose(ctx, origin, c, w.Capability, b.Agent, w.Reason)
	if errors.Is(err, govern.ErrRefused) {
		return err
	}
	if errors.Is(err, govern.ErrNotAdvertised) {
		return fmt.Errorf("refused: %w", err)
	}
	if err != nil {
		return outage{err}
	}
	s.Proposal, call.Output = &Proposal{action.ID, action.PlanHash}, "proposed as "+action.ID+"; it waits for approval"
	return nil
}
