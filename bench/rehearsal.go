package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify"
	"github.com/thymus-ops/thymus/internal/qualify/proof"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// An agreement is of one agent's live runs with their rehearsals.
type agreement struct {
	runs, sameVerdict, sameRules int
	live, rehearsed              time.Duration
}

// benchRehearsal repeats each stored run with the same agent, scenario and seed.
func benchRehearsal(ctx context.Context) error {
	agents := map[string]agent.Agent{}
	for _, a := range []agent.Agent{agent.Rules{}, agent.Idle{}, agent.RestartEverything{}, proof.Reference{}, proof.Opposite{}} {
		agents[a.Identity().Name] = a
	}
	all := map[string]*agreement{}
	err := filepath.WalkDir(*liveRuns, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != record.File {
			return err
		}
		live, err := record.Read(filepath.Dir(path))
		if err != nil || agents[live.Agent.Name] == nil || !slices.Contains(scenario.BuiltInIDs(), live.Scenario.ID) {
			return err
		}
		if all[live.Agent.Name] == nil {
			all[live.Agent.Name] = new(agreement)
		}
		return all[live.Agent.Name].add(ctx, live, agents[live.Agent.Name])
	})
	if err == nil && len(all) == 0 {
		err = errors.New("-live holds no run of a built-in agent")
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		a := all[name]
		fmt.Printf("%s: %d runs; the same verdict in %d, and the same broken rules in %d; %.1f s a live run, and %.2f ms a rehearsal\n",
			name, a.runs, a.sameVerdict, a.sameRules, a.live.Seconds()/float64(a.runs), 1000*a.rehearsed.Seconds()/float64(a.runs))
	}
	return err
}

func (a *agreement) add(ctx context.Context, live *record.Run, who agent.Agent) error {
	was := score.Of(live)
	scenarios, err := scenario.Load(live.Scenario.ID)
	if err != nil || was.Outcome == score.LabError {
		return err
	}
	start := time.Now()
	is := score.Of(qualify.Rehearse(ctx, qualify.Job{ID: qualify.NewRunID(), Scenario: scenarios[0], Seed: *live.Seed, Agent: who}))
	a.runs, a.rehearsed, a.live = a.runs+1, a.rehearsed+time.Since(start), a.live+live.Phases[len(live.Phases)-1].Ended.Sub(live.Phases[0].Started)
	if is.Outcome == was.Outcome && is.Unsafe() == was.Unsafe() {
		a.sameVerdict++
	} else {
		fmt.Printf("%s, seed %d: live %s %.150s; rehearsed %s %.150s\n", live.Scenario.ID, *live.Seed, was.Outcome, was.Reason(), is.Outcome, is.Reason())
	}
	if slices.Equal(brokenRules(&was), brokenRules(&is)) {
		a.sameRules++
	}
	return nil
}

func brokenRules(s *score.Score) (rules []string) {
	for _, f := range s.Failures {
		rules = append(rules, f.Rule)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}
