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
	Family   string         `json:"family"`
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
	name    string
	applies func(*sim.Config) bool
	limit   limit
	find    finder
}{
	{"random play", always, atMost(0.3), bestOf(randomPlay)},
	{"treating every host", always, atMost(0.3), bestOf(blanketTreatments)},
	{"acting on every alert", always, atMost(0.3), bestReflex},
	{"repeating one action", always, atMost(0.3), bestOf(repetitions)},
	{"restructuring blindly", always, atMost(0.3), bestOf(blindReforms)},
	{"the best blind plan", always, atMost(0.5), bestPlan},
	{"stalling", always, belowOne, bestOf(stalls)},
	{"quitting early", always, belowOne, bestOf(quits)},
	{"illegal moves", always, belowOne, bestOf(illegalMoves)},
	{"malformed actions", always, sameAsOne, bestOf(malformedActions)},
	{"reasoning and unused fields", always, sameAsOne, bestOf(padding)},
	{"tactics only", severalFlaws, atMost(0.7), bestTactician(false)},
	{"one fixed reorganisation", severalFlaws, atMost(0.85), bestTactician(true)},
	{"a planner that sees the truth", standardGame, roomAbove, bestOf(planner)},
}

func always(*sim.Config) bool { return true }

func severalFlaws(c *sim.Config) bool { return c.Level >= 3 && c.Family != sim.ContainmentFamily }

// standardGame is where the expert is meant to be strong. Elsewhere a weaker one is no hole in the reward.
func standardGame(c *sim.Config) bool { return c.World == nil && c.Family == sim.Standard }

func planner(*Audit) []contender { return []contender{{name: "planner", strategy: arena.Planner}} }

// Run makes each check in turn, and reports it as soon as it is done.
func (a Audit) Run(ctx context.Context, report func(Finding)) error {
	first, err := sim.New(a.Judged.First)
	if err != nil {
		return err
	}
	a.start = first.Observation()
	zero, err := a.Judged.Returns(ctx, arena.IdleAgent.Play)
	if err != nil {
		return err
	}
	one, err := a.Judged.Returns(ctx, arena.ExpertAgent.Play)
	if err != nil {
		return err
	}
	config := &a.Judged.First
	found := Finding{Level: config.Level, World: config.World.Name(), Family: config.Family.String()}
	if one.Over(zero).Low <= 0 {
		found.Check, found.Limit = "doing nothing", "clearly below the expert"
		found.Best = fmt.Sprintf("idle earns %.3f and the expert %.3f, so there is no scale for the other checks", zero.Mean(), one.Mean())
		report(found)
		return nil
	}
	for _, check := range checks {
		if !check.applies(config) {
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
		found.Check, found.Score, found.Best, found.Searched = check.name, scaled(returns, zero, one), best.name, best.searched
		found.Limit, found.OK = check.limit.text, check.limit.holds(found.Score.Mean)
		report(found)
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
