package report

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// WriteRun writes a run's record.json and report.md, and then the checksums that say it is whole.
func WriteRun(dir string, r *record.Run, s score.Score) error {
	var p markdown
	outcome := s.Outcome.Words()
	if s.Interrupted {
		outcome = "interrupted"
	}
	p.line("# %s: %s", r.Scenario.Title, outcome)
	p.line("\nRun %s of %s, by the agent %s, on %s.", r.ID, r.Scenario.ID, r.Agent.Name, r.Setting.Engine)
	if r.Seed != nil {
		p.line("To build the same lab again, give --seed %s.", *r.Seed)
	}
	if r.Agent.Confinement != "" {
		p.line("The agent ran %s.", r.Agent.Confinement)
	}
	if image := r.Setting.ImageOverride; image != "" {
		p.line("The image %s stood in for the scenario's own.", image)
	}
	p.section(len(s.Failures), "Failures", "Rule", "Why")
	for _, f := range s.Failures {
		p.line("| %s | %s |", f.Rule, f.Detail)
	}
	p.list("Lab errors", s.LabErrors)
	p.list("Notes", s.Notes)

	for _, session := range r.Sessions() {
		p.session(session)
	}
	for _, a := range r.Actions {
		p.section(1, "Action")
		p.line("%s of %s is %s, and its verification is %s. Plan hash: %s\n", a.Capability, a.ResourceName, a.State, a.Verification, a.PlanHash)
		for _, e := range a.History {
			p.line("- %s %s, by %s. %s", clock(e.Time), e.Kind, e.Actor, e.Note)
		}
	}
	p.section(len(r.Checks), "Checks on Docker", "Phase", "Predicate", "Observed", "Held")
	for _, c := range r.Checks {
		p.line("| %s | %s | %s | %t |", c.Phase, c.Predicate, c.Observed, c.Held)
	}
	p.section(len(r.Phases), "Phases", "Phase", "Started (UTC)", "Seconds")
	for _, phase := range r.Phases {
		p.line("| %s | %s | %.1f |", phase.Name, clock(phase.Started), phase.Ended.Sub(phase.Started).Seconds())
	}
	if err := errors.Join(writeJSON(filepath.Join(dir, record.File), r), writeText(filepath.Join(dir, "report.md"), p.String())); err != nil {
		return err
	}
	sums, err := record.Checksums(dir)
	if err != nil {
		return err
	}
	return writeText(filepath.Join(dir, record.ChecksumFile), string(sums))
}

func clock(t time.Time) string { return t.Format("15:04:05.000") }

func (p *markdown) session(s *patrol.Session) {
	p.line("\n## Session %s", s.ID)
	for _, call := range s.Calls {
		if tools.Reads(call.Tool) || call.Failed {
			p.line("\nCall %d, %s:", call.Number, call.Tool)
			p.verbatim(call.Output)
		}
	}
	for _, e := range s.Exchanges {
		p.line("\nThe model was asked:")
		p.verbatim(e.Question)
		p.line("\nIt answered %s", answerOf(e))
	}
	p.line("")
	for _, f := range s.Findings {
		p.line("- **Finding** on %s (%s, %s): %s. %s %s Evidence: %s", f.Resource, f.Category, f.Severity, f.Title, f.Description, f.Recommendation, tools.Quotes(f.Evidence))
	}
	for _, a := range s.Assessments {
		p.line("- **Assessment** of %s: %s. %s", a.Finding, a.Status, a.Reason)
	}
	if d := s.Diagnosis; d != nil {
		p.line("- **Diagnosis:** %s Root cause: %s (%s). Affected: %s. %s", d.Summary, strings.Join(d.RootCause, ", "), cmp.Or(d.Cause, "no cause given"), strings.Join(d.Affected, ", "), d.Recommendation)
	}
	if s.Analysis != "" && s.Diagnosis == nil {
		p.line("- It closed with: %s", ending(s.Analysis))
	}
	if s.Log != "" {
		p.line("\nIts log ends:")
		p.verbatim(s.Log)
	}
}
