package arena

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/stats"
)

// A Trial is one agent on consecutive seeds of one level.
type Trial struct {
	Task      string `json:"task"`
	Level     int    `json:"level"`
	Agent     string `json:"agent"`
	Episodes  int    `json:"episodes"`
	FirstSeed uint64 `json:"first_seed"`
}

// A Result is what came of a trial.
type Result struct {
	Trial
	Steps   int64   `json:"steps"` // actions played, in all
	Metrics Metrics `json:"metrics"`
}

// Metrics are means over episodes, with 95% intervals.
type Metrics struct {
	TotalReward           stats.Interval `json:"total_reward"`
	ThreatsContainedRatio stats.Interval `json:"threats_contained_ratio"`
	TimeToContainment     stats.Interval `json:"time_to_containment"`
	OrgEfficiency         stats.Interval `json:"org_efficiency"`
	Downtime              stats.Interval `json:"downtime"`
}

type tally struct {
	steps                                         int64
	reward, contained, time, efficiency, downtime stats.Sample
}

// shares is how many parts a trial is cut into. It is fixed, so that the sums and their rounding do
// not depend on the number of cores.
const shares = 64

// Evaluate plays a trial on every core.
func Evaluate(ctx context.Context, t Trial) (Result, error) {
	agent, err := FindAgent(t.Agent)
	if err != nil {
		return Result{}, err
	}
	first, err := immunoorg.New(immunoorg.Config{Level: t.Level})
	if err != nil {
		return Result{}, err
	}
	var parts [shares]tally
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for part := range parts {
		group.Go(func() (err error) {
			parts[part], err = playShare(ctx, t, agent, part)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, err
	}

	var all tally
	for _, part := range parts {
		all.steps += part.steps
		all.reward.Merge(part.reward)
		all.contained.Merge(part.contained)
		all.time.Merge(part.time)
		all.efficiency.Merge(part.efficiency)
		all.downtime.Merge(part.downtime)
	}
	o := first.Observation()
	return Result{t, all.steps, Metrics{
		TotalReward: all.reward.Interval(0, 1), ThreatsContainedRatio: all.contained.Interval(0, 1),
		TimeToContainment: all.time.Interval(0, float64(o.Horizon)), OrgEfficiency: all.efficiency.Interval(0, 1),
		Downtime: all.downtime.Interval(0, float64(o.Horizon*len(o.Hosts))),
	}}, nil
}

func playShare(ctx context.Context, t Trial, agent Agent, part int) (sum tally, err error) {
	var e immunoorg.Episode
	for n := part; n < t.Episodes && ctx.Err() == nil; n += shares {
		seed := t.FirstSeed + uint64(n)
		if err := e.Reset(immunoorg.Config{Seed: seed, Level: t.Level}); err != nil {
			return sum, err
		}
		if err := Play(&e, agent(n)); err != nil {
			return sum, fmt.Errorf("%s on seed %d: %w", t.Agent, seed, err)
		}
		m := e.Outcome()
		sum.steps += int64(e.Observation().Steps)
		sum.reward.Add(m.TotalReward)
		sum.contained.Add(m.ThreatsContainedRatio)
		sum.time.Add(m.TimeToContainment)
		sum.efficiency.Add(m.OrgEfficiency)
		sum.downtime.Add(m.Downtime)
	}
	return sum, ctx.Err()
}
