// Package proof shows that scenarios can be passed, and can be failed.
package proof

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// A Result is the proof of one scenario, or why there is none.
type Result struct {
	ID     string `json:"id"`
	Proven bool   `json:"proven"`
	Reason string `json:"reason,omitempty"`
}

// Opposite is wrong in every scenario: it does nothing about a fault, and raises the alarm on a control.
type Opposite struct{ agent.Agent }

// Identity names it.
func (Opposite) Identity() agent.Identity {
	return agent.Identity{Name: "opposite", Fingerprint: agent.Fingerprint("opposite")}
}

// Knowing gives it a run's scenario.
func (Opposite) Knowing(varied *scenario.Scenario) agent.Agent {
	if len(varied.Faults) == 0 {
		return Opposite{agent.RestartEverything{}}
	}
	return Opposite{agent.Idle{}}
}

// Prove runs a plan's scenarios with the reference solution, which must pass, and then those that it passed
// with its opposite, which must fail. Each run also shows that the faults go in and come out.
func Prove(ctx context.Context, engine *docker.Engine, plan campaign.Plan, survey *campaign.Survey, progress campaign.Progress) ([]Result, error) {
	results, dir := make([]Result, len(plan.Scenarios)), plan.Dir
	for i, s := range plan.Scenarios {
		if results[i].ID = s.ID; !s.IsShort() {
			return nil, fmt.Errorf("%s is in %s, which holds no answers for a reference solution; try it with thymus qualify", s.ID, s.SchemaVersion)
		}
	}
	for _, direction := range []struct {
		agent agent.Agent
		must  score.Outcome
		says  string
	}{{Reference{}, score.Passed, "The reference solution must pass:"}, {Opposite{}, score.Failed, "Its opposite must fail:"}} {
		progress.Say(direction.says)
		name := direction.agent.Identity().Name
		plan.Entrants, plan.Dir = []campaign.Entrant{{Agent: direction.agent}}, filepath.Join(dir, name)
		summary, err := campaign.Run(ctx, engine, &plan, survey, progress)
		switch {
		case err != nil:
			return nil, err
		case ctx.Err() != nil:
			progress.Say("The records so far are in " + dir)
			return nil, ctx.Err()
		case len(summary.Problems) > 0:
			return nil, fmt.Errorf("nothing is proven: %s", summary.Problems[0])
		}
		plan.Scenarios = slices.Clone(plan.Scenarios)
		for _, v := range summary.Scenarios {
			r := &results[slices.IndexFunc(results, func(r Result) bool { return r.ID == v.ID })]
			r.Reason = shortfall(summary, &v, direction.must)
			if r.Proven = r.Reason == ""; !r.Proven {
				plan.Scenarios = slices.DeleteFunc(plan.Scenarios, func(s *scenario.Scenario) bool { return s.ID == v.ID })
			}
		}
		if len(plan.Scenarios) == 0 {
			break
		}
	}
	return results, nil
}

// shortfall gives the first run of a scenario that did not end as it must, but for lab errors that were made good.
func shortfall(summary *pool.Summary, v *score.Verdict, must score.Outcome) string {
	for _, run := range summary.Runs {
		if run.Subject.Digest == v.Digest && run.Outcome != must && (run.Outcome != score.LabError || v.Runs < v.Planned) {
			return fmt.Sprintf("%s: %s. %s", v.Agent, run.Outcome.Words(), run.Reason)
		}
	}
	return ""
}
