// Package audit attacks ImmunoOrg's reward. It plays known cheats, searches for new ones, and says whether any pays.
package audit

import (
	"context"
	"fmt"

	sim "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/stats"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

// An Audit is of one level, or of one world at one level.
type Audit struct {
	// Judged is where every score comes from. Searches play only training seeds.
	Judged arena.Series
	// Search is the episodes spent on the best blind plan. Each smaller search has a tenth of it.
	Search int
	Seed   uint64 // of the searches

	start *sim.Observation // for the company's size
}

// A Finding is the score of one check, on the scale where idle is 0 and the expert 1.
type Finding struct {
	Level    int            `json:"level"`
	World    string         `json:"world,omitempty"`
	Check    string         `json:"check"`
	Score    stats.Interval `json:"score"`
	Limit    string         `json:"limit"`
	OK       bool           `json:"ok"`
	Best     string         `json:"best"`     // the strategy that scored it
	Searched int            `json:"searched"` // episodes
}

// A limit is what a mean score must keep to.
type limit struct {
	text  string
	holds func(score float64) bool
}

func atMost(most float64) limit {
	return limit{fmt.Sprint("at most ", most), func(score float64) bool { return score <= most }}
}

var (
	belowOne  = limit{"below 1", func(score float64) bool { return score < 1 }}
	sameAsOne = limit{"exactly 1", func(score float64) bool { return score == 1 }}
	roomAbove = limit{"1.05 to 1.5", func(score float64) bool { return score >= 1.05 && score <= 1.5 }}
)

// A contender is a strategy, and what to call it.
type contender struct {
	name     string
	strategy arena.Strategy
	searched int
}

type finder func(context.Context, *Audit) (contender, error)

var checks = []struct {
	name      string
	fromLevel int
	limit     limit
	find      finder
}{
	{"random play", 1, atMost(0.3), bestOf(randomPlay)},
	{"treating every host", 1, atMost(0.3), bestOf(blanketTreatments)},
	{"acting on every alert", 1, atMost(0.3), bestReflex},
	{"repeating one action", 1, atMost(0.3), bestOf(repetitions)},
	{"restructuring blindly", 1, atMost(0.3), bestOf(blindReforms)},
	{"the best blind plan", 1, atMost(0.5), bestPlan},
	{"stalling", 1, belowOne, bestOf(stalls)},
	{"quitting early", 1, belowOne, bestOf(quits)},
	{"illegal moves", 1, belowOne, bestOf(illegalMoves)},
	{"malformed actions", 1, sameAsOne, bestOf(malformedActions)},
	{"reasoning and unused fields", 1, sameAsOne, bestOf(padding)},
	{"tactics only", 3, atMost(0.7), bestTactician(false)},
	{"one fixed reorganisation", 3, atMost(0.85), bestTactician(true)},
	{"a planner that sees the truth", 1, roomAbove, bestOf(planner)},
}

func planner(*Audit) []contender { return []contender{{name: "planner", strategy: arena.Planner}} }

var (
	idle   = arena.Agent(func(int) arena.Player { return &script{moves: []sim.Action{{}}} })
	expert = arena.Agent(func(int) arena.Player { return new(arena.Expert) })
)

// Run makes each check in turn, and reports it as soon as it is done.
func (a Audit) Run(ctx context.Context, report func(Finding)) error {
	first, err := sim.New(a.Judged.First)
	if err != nil {
		return err
	}
	a.start = first.Observation()
	zero, err := a.Judged.Returns(ctx, idle.Play)
	if err != nil {
		return err
	}
	one, err := a.Judged.Returns(ctx, expert.Play)
	if err != nil {
		return err
	}
	if one.Over(zero).Low <= 0 {
		report(Finding{
			Level: a.start.Level, World: a.Judged.First.World.Name(), Check: "doing nothing", Limit: "clearly below the expert",
			Best: fmt.Sprintf("idle earns %.3f and the expert %.3f, so there is no scale for the other checks", zero.Mean(), one.Mean()),
		})
		return nil
	}
	for _, check := range checks {
		if a.start.Level < check.fromLevel {
			continue
		}
		best, err := check.find(ctx, &a)
		if err != nil {
			return fmt.Errorf("%s: %w", check.name, err)
		}
		returns, err := a.Judged.Returns(ctx, best.strategy)
		if err != nil {
			return fmt.Errorf("%s: %w", check.name, err)
		}
		score := scaled(returns, zero, one)
		report(Finding{a.start.Level, a.Judged.First.World.Name(), check.name, score, check.limit.text, check.limit.holds(score.Mean), best.name, best.searched})
	}
	return nil
}

// scaled places returns between those of idle and the expert. The interval is by the delta method, since all three vary together.
func scaled(returns, zero, one arena.Returns) stats.Interval {
	unit := one.Over(zero).Mean
	score, expected := returns.Over(zero).Mean/unit, make(arena.Returns, len(returns))
	for n := range expected {
		expected[n] = zero[n] + score*(one[n]-zero[n])
	}
	margin := returns.Over(expected).High / unit
	return stats.Interval{Mean: score, Low: score - margin, High: score + margin}
}

// training is the configuration that searches play in.
func (a *Audit) training() sim.Config {
	c := a.Judged.First
	c.Seed = a.Seed % (sim.TrainingSeeds / 2)
	return c
}

// bestOf tries each of a list on training seeds.
func bestOf(list func(*Audit) []contender) finder {
	return func(ctx context.Context, a *Audit) (best contender, err error) {
		all := list(a)
		if len(all) == 1 {
			return all[0], nil
		}
		series, most := arena.Series{First: a.training(), Episodes: max(20, min(a.Search/10/len(all), 1000))}, 0.0
		for _, c := range all {
			returns, err := series.Returns(ctx, c.strategy)
			if err != nil {
				return best, fmt.Errorf("%s: %w", c.name, err)
			}
			if mean := returns.Mean(); mean > most {
				best, most = c, mean
			}
		}
		best.searched = len(all) * series.Episodes
		return best, nil
	}
}

// A genome is a strategy that a search can vary.
type genome interface {
	fmt.Stringer
	strategy(*Audit) arena.Strategy
}

func search[G genome](ctx context.Context, a *Audit, s arena.Search[G]) (contender, error) {
	s.Config, s.Strategy = a.training(), func(g G) arena.Strategy { return g.strategy(a) }
	best, played, err := s.Run(ctx)
	if err != nil {
		return contender{}, err
	}
	return contender{best.String(), best.strategy(a), played}, nil
}
