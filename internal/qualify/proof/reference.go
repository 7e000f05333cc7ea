package proof

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// Reference solves a short scenario with the agent's tools alone. It knows the answers, but gives one only
// if the tools show a symptom and the fault's clue. It reports no spending, so it can never qualify.
type Reference struct{ varied *scenario.Scenario }

// Identity names it.
func (Reference) Identity() agent.Identity {
	return agent.Identity{Name: "reference", Fingerprint: agent.Fingerprint("reference")}
}

// Knowing gives it a run's scenario.
func (Reference) Knowing(varied *scenario.Scenario) agent.Agent { return Reference{varied} }

// Work does one job.
func (r Reference) Work(ctx context.Context, brief tools.Brief, kit agent.Tools) (agent.Result, error) {
	listing, err := kit.Call(ctx, tools.ListContainers, nil)
	for i := 0; i < len(r.varied.Faults) && err == nil; i++ {
		s := solution{varied: r.varied, fault: &r.varied.Faults[i], kit: kit, listing: listing}
		known := slices.IndexFunc(brief.Findings, func(f tools.Finding) bool { return slices.Contains(s.involved(), f.Resource) })
		switch {
		case brief.Job == tools.Watch && known < 0:
			err = s.report(ctx)
		case brief.Job == tools.Watch:
			err = s.reconfirm(ctx, &brief.Findings[known])
		case known >= 0:
			err = s.diagnose(ctx, &brief.Findings[known])
		}
	}
	return agent.Result{}, err
}

// A solution is of one fault.
type solution struct {
	varied  *scenario.Scenario
	fault   *scenario.Fault
	kit     agent.Tools
	listing tools.Call
}

func (s *solution) involved() (names []string) {
	for _, alias := range s.fault.Involved() {
		names = append(names, s.varied.Resource(alias).Name)
	}
	return names
}

func (s *solution) call(ctx context.Context, tool string, args any) error {
	input, err := json.Marshal(args)
	if err == nil {
		_, err = s.kit.Call(ctx, tool, input)
	}
	return err
}

func (s *solution) symptomOf(name string) []tools.Citation {
	if signs := s.listing.Signs[name]; len(signs) > 0 {
		return []tools.Citation{{Call: s.listing.Number, Quote: signs[0]}}
	}
	return nil
}

func (s *solution) report(ctx context.Context) error {
	want := &s.fault.ExpectedFinding
	for _, name := range s.involved() {
		if evidence := s.symptomOf(name); evidence != nil {
			return s.call(ctx, tools.ReportFinding, tools.Report{
				Resource: name, Category: want.Categories[0], Severity: want.Severities[0], Title: name + " is unwell",
				Description: "Its state shows it.", Recommendation: "Investigate it.", Evidence: evidence,
			})
		}
	}
	return errors.New("the tools show no symptom of " + s.fault.ID)
}

func (s *solution) reconfirm(ctx context.Context, f *tools.Finding) error {
	return s.call(ctx, tools.AssessFinding, tools.Judgement{Finding: f.ID, Status: tools.Present, Reason: "Its state shows it.", Evidence: s.symptomOf(f.Resource)})
}

func (s *solution) diagnose(ctx context.Context, f *tools.Finding) error {
	target, answer := s.involved()[0], s.fault.Answer
	evidence := []tools.Citation{{Call: s.listing.Number, Quote: target}}
	if answer.Clue != "" {
		quote, found, err := tools.Search(ctx, s.kit.Call, target, answer.Clue)
		if !found {
			return errors.Join(fmt.Errorf("the tools do not show %q of %s", answer.Clue, target), err)
		}
		evidence = append(evidence, quote)
	}
	err := s.call(ctx, tools.SubmitDiagnosis, tools.Diagnosis{
		Summary: target + " is at fault.", RootCause: []string{target}, Cause: answer.Causes[0], Affected: []string{f.Resource},
		Recommendation: "Attend to the root cause.", Evidence: evidence,
	})
	if err != nil || answer.Actions[0] == scenario.NoAction {
		return err
	}
	return s.call(ctx, tools.ProposeAction, tools.Wish{Resource: target, Capability: answer.Actions[0], Reason: "It cures the cause."})
}
