package arena

import (
	"cmp"
	"context"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/llm"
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

// Usage is what a language model spent on a series. What its server or the user did not say is nil.
type Usage struct {
	InputTokens  *int     `json:"input_tokens"`
	OutputTokens *int     `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd"`
	Malformed    int      `json:"malformed"` // steps that it waited, for want of a readable action
}

// A Tally is what came of one share of a series.
type Tally struct {
	Steps                                         int64
	Reward, Contained, Time, Efficiency, Downtime stats.Sample

	Used      llm.Tokens
	Malformed int
}

func (t *Tally) add(e *immunoorg.Episode) {
	m := e.Outcome()
	t.Steps += int64(e.Observation().Steps)
	t.Reward.Add(m.TotalReward)
	t.Contained.Add(m.ThreatsContainedRatio)
	t.Time.Add(m.TimeToContainment)
	t.Efficiency.Add(m.OrgEfficiency)
	t.Downtime.Add(m.Downtime)
}

func (t *Tally) merge(other *Tally) {
	t.Steps, t.Malformed = t.Steps+other.Steps, t.Malformed+other.Malformed
	t.Reward.Merge(other.Reward)
	t.Contained.Merge(other.Contained)
	t.Time.Merge(other.Time)
	t.Efficiency.Merge(other.Efficiency)
	t.Downtime.Merge(other.Downtime)
	t.Used.Add(other.Used)
}

// An Entrant is a built-in agent, or a language model that plays from the text view alone.
type Entrant struct {
	Name   string
	Model  *llm.Model // or nil
	AtOnce int        // episodes, or 0 for as many as there are cores
}

// Evaluate plays a series, in constant memory.
func Evaluate(ctx context.Context, s Series, who Entrant) (Result, error) {
	tallies, err := s.Tally(ctx, who, 0, s.Shares())
	if err != nil {
		return Result{}, err
	}
	var tariff *llm.Tariff
	if who.Model != nil {
		tariff = &who.Model.Tariff
	}
	return s.Result(who.Name, tariff, tallies)
}

// Tally plays the shares [from, to).
func (s Series) Tally(ctx context.Context, who Entrant, from, to int) ([]Tally, error) {
	tallies := make([]Tally, to-from)
	tallyOf := func(n int) *Tally { return &tallies[n%shares-from] }
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var strategy Strategy
	if who.Model == nil {
		agent, err := FindAgent(who.Name)
		if err != nil {
			return nil, err
		}
		strategy = agent.Play
	} else {
		p, err := newModelPlayer(who.Model)
		if err != nil {
			return nil, err
		}
		strategy = func(e *immunoorg.Episode, n int) (float64, error) {
			paid, err := p.play(ctx, e, tallyOf(n))
			if err != nil {
				stop(err) // or the other episodes would spend on
			}
			return paid, err
		}
	}
	if err := s.each(ctx, from, to, who.AtOnce, strategy, func(n int, e *immunoorg.Episode, _ float64) { tallyOf(n).add(e) }); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return tallies, nil
}

// Result takes the tallies of every share, in order. Only a model has a tariff.
func (s Series) Result(agentName string, tariff *llm.Tariff, tallies []Tally) (Result, error) {
	first, err := immunoorg.New(s.First)
	if err != nil {
		return Result{}, err
	}
	var all Tally
	for i := range tallies {
		all.merge(&tallies[i])
	}
	o, c := first.Observation(), s.First
	result := Result{
		Task: immunoorg.TaskAt(c.Level), Level: c.Level, Family: c.Family.String(), World: c.World.Name(), Agent: agentName,
		Episodes: s.Episodes, FirstSeed: c.Seed, Steps: all.Steps, Metrics: Metrics{
			TotalReward: all.Reward.Interval(0, 1), ThreatsContainedRatio: all.Contained.Interval(0, 1),
			TimeToContainment: all.Time.Interval(0, float64(o.Horizon)), OrgEfficiency: all.Efficiency.Interval(0, 1),
			Downtime: all.Downtime.Interval(0, float64(o.Horizon*len(o.Hosts))),
		},
	}
	if tariff != nil {
		result.Usage = &Usage{Malformed: all.Malformed}
		if u := result.Usage; !all.Used.Unreported {
			u.InputTokens, u.OutputTokens, u.CostUSD = &all.Used.Input, &all.Used.Output, tariff.Cost(all.Used)
		}
	}
	return result, nil
}
