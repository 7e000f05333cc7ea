package arena

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/thymus-ops/thymus/immunoorg"
)

// A Search looks for the best of a family of strategies, by climbing from several starts on training
// seeds. Its result depends on its fields alone.
type Search[G any] struct {
	Config   immunoorg.Config // its seed picks the search's luck
	Episodes int              // to play, at least
	Starts   []G
	Mutate   func(G, *rand.Rand) G // leaves its argument as it is
	Strategy func(G) Strategy
}

type climber[G any] struct {
	best   G
	mean   float64
	played int
	dice   *rand.Rand
}

// Run returns the best that it found, and the episodes that it played. Each round drops the worse half of the climbers.
func (s *Search[G]) Run(ctx context.Context) (best G, played int, err error) {
	climbers := make([]*climber[G], max(2, len(s.Starts)))
	for i := range climbers {
		climbers[i] = &climber[G]{best: s.Starts[i%len(s.Starts)], dice: rand.New(rand.NewPCG(s.Config.Seed, uint64(i)))}
	}
	dice := rand.New(rand.NewPCG(s.Config.Seed, math.MaxUint64))
	for rounds := int(math.Ceil(math.Log2(float64(len(climbers))))); rounds > 0; rounds-- {
		budget, contest := (s.Episodes-played)/rounds/len(climbers)+1, s.series(dice, 2*s.sample())
		err := inParallel(ctx, len(climbers), func(ctx context.Context, i int) error {
			c := climbers[i]
			if err := s.climb(ctx, c, budget); err != nil {
				return err
			}
			returns, err := contest.Returns(ctx, s.Strategy(c.best))
			c.mean = returns.Mean()
			return err
		})
		if err != nil {
			return best, 0, err
		}
		for _, c := range climbers {
			played += c.played
		}
		slices.SortStableFunc(climbers, func(a, b *climber[G]) int { return cmp.Compare(b.mean, a.mean) })
		climbers = climbers[:(len(climbers)+1)/2]
	}
	return climbers[0].best, played, nil
}

// sample is how many seeds a candidate must win on.
func (s *Search[G]) sample() int { return min(max(s.Episodes/500, 2*heat), 512) }

func (s *Search[G]) series(dice *rand.Rand, episodes int) Series {
	first := s.Config
	first.Seed = dice.Uint64N(immunoorg.TrainingSeeds - uint64(episodes))
	return Series{first, episodes}
}

const (
	heat        = 16  // seeds between looks at whether a candidate can still win
	seedsExpire = 100 // candidates, so that the climb cannot fit its seeds
)

func (s *Search[G]) climb(ctx context.Context, c *climber[G], budget int) error {
	var e immunoorg.Episode
	var series Series
	var toBeat Returns
	// race returns a strategy's returns, or nil once it is clearly no better.
	race := func(g G) (returns Returns, err error) {
		strategy, sum, squares := s.Strategy(g), 0.0, 0.0
		for n := range series.Episodes {
			paid, err := series.play(&e, n, strategy)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			c.played++
			returns = append(returns, paid)
			if toBeat == nil {
				continue
			}
			gain := paid - toBeat[n]
			sum, squares = sum+gain, squares+gain*gain
			// Half a standard error behind, it is dropped. It must finish as far ahead, so that luck seldom wins.
			margin := math.Sqrt(squares) / 2
			if (n+1)%heat == 0 && sum <= -margin || n+1 == series.Episodes && sum < margin {
				return nil, nil
			}
		}
		return returns, nil
	}
	c.played = 0
	for tried := 0; c.played < budget; tried++ {
		candidate := c.best
		if tried%seedsExpire == 0 {
			series, toBeat = s.series(c.dice, s.sample()), nil
		} else {
			candidate = s.Mutate(c.best, c.dice)
		}
		returns, err := race(candidate)
		if err != nil {
			return err
		}
		if returns != nil {
			c.best, toBeat = candidate, returns
		}
	}
	return nil
}
