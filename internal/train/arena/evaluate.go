package arena

import (
	"context"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/stats"
)

// A Result is what came of one agent's playing a series.
type Result struct {
	Task      string  `json:"task"`
	Level     int     `json:"level"`
	Family    string  `json:"family"`
	World     string  `json:"world,omitempty"`
	Agent     string  `json:"agent"`
	Episodes  int     `json:"episodes"`
	FirstSeed uint64  `json:"first_seed"`
	Steps     int64   `json:"steps"` // actions played, in all
	Metrics   Metrics `json:"metrics"`
	Usage     *Usage  `json:"usage,omitempty"` // of a language model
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

func (t *tally) add(e *immunoorg.Episode) {
	m := e.Outcome()
	t.steps += int64(e.Observation().Steps)
	t.reward.Add(m.TotalReward)
	t.contained.Add(m.ThreatsContainedRatio)
	t.time.Add(m.TimeToContainment)
	t.efficiency.Add(m.OrgEfficiency)
	t.downtime.Add(m.Downtime)
}

// Evaluate has a built-in agent play a series, in constant memory.
func Evaluate(ctx context.Context, s Series, agentName string) (Result, error) {
	agent, err := FindAgent(agentName)
	if err != nil {
		return Result{}, err
	}
	return evaluate(ctx, s, agentName, 0, agent.Play)
}

func evaluate(ctx context.Context, s Series, agentName string, atOnce int, strategy Strategy) (Result, error) {
	first, err := immunoorg.New(s.First)
	if err != nil {
		return Result{}, err
	}
	var parts [shares]tally
	if err := s.each(ctx, atOnce, strategy, func(n int, e *immunoorg.Episode, _ float64) { parts[n%shares].add(e) }); err != nil {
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
	o, c := first.Observation(), s.First
	return Result{
		Task: immunoorg.TaskAt(c.Level), Level: c.Level, Family: c.Family.String(), World: c.World.Name(), Agent: agentName,
		Episodes: s.Episodes, FirstSeed: c.Seed, Steps: all.steps, Metrics: Metrics{
			TotalReward: all.reward.Interval(0, 1), ThreatsContainedRatio: all.contained.Interval(0, 1),
			TimeToContainment: all.time.Interval(0, float64(o.Horizon)), OrgEfficiency: all.efficiency.Interval(0, 1),
			Downtime: all.downtime.Interval(0, float64(o.Horizon*len(o.Hosts))),
		},
	}, nil
}
