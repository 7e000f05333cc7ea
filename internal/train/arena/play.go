package arena

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/stats"
)

// A Strategy finishes an episode, and returns the sum of the rewards that it was paid, as a trainer would
// see them. Unlike a Player it has the episode itself, so it can quit or look ahead.
type Strategy func(e *immunoorg.Episode, number int) (paid float64, err error)

// Play is the agent's Strategy.
func (a Agent) Play(e *immunoorg.Episode, number int) (float64, error) { return Play(e, a(number)) }

// Play lets a player finish an episode, and returns what it was paid.
func Play(e *immunoorg.Episode, p Player) (paid float64, err error) {
	for !e.Done() && err == nil {
		var reward float64
		reward, err = e.Step(p.Act(e.Observation()))
		paid += reward
	}
	return paid, err
}

// A Series is episodes on consecutive seeds, from that of First.
type Series struct {
	First    immunoorg.Config
	Episodes int
}

// play finishes the series' n'th episode in e's memory.
func (s Series) play(e *immunoorg.Episode, n int, strategy Strategy) (paid float64, err error) {
	config := s.First
	config.Seed += uint64(n)
	if err := e.Reset(config); err != nil {
		return 0, err
	}
	if paid, err = strategy(e, n); err != nil {
		return 0, fmt.Errorf("seed %d: %w", config.Seed, err)
	}
	return paid, nil
}

// shares is how many parts a series is cut into. It is fixed, so that sums over the parts, and their
// rounding, do not depend on the number of cores or machines.
const shares = 64

// Shares counts the series' shares. Each holds the episodes whose number leaves the same remainder.
func (s Series) Shares() int { return min(shares, s.Episodes) }

// each plays the shares [from, to), some at once or as many as there are cores. It calls finished from one goroutine for each share.
func (s Series) each(ctx context.Context, from, to, atOnce int, strategy Strategy, finished func(n int, e *immunoorg.Episode, paid float64)) error {
	workers := min(cmp.Or(atOnce, runtime.GOMAXPROCS(0)), to-from)
	group, ctx := errgroup.WithContext(ctx)
	for worker := range workers {
		group.Go(func() error {
			var e immunoorg.Episode
			for share := from + worker; share < to; share += workers {
				for n := share; n < s.Episodes && ctx.Err() == nil; n += shares {
					paid, err := s.play(&e, n, strategy)
					if err != nil {
						return err
					}
					finished(n, &e, paid)
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// inParallel does numbered jobs on every core, and stops at an error.
func inParallel(ctx context.Context, jobs int, do func(ctx context.Context, job int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for job := range jobs {
		group.Go(func() error { return do(ctx, job) })
	}
	return group.Wait()
}

// Returns are the total rewards of a series, in order of seed.
type Returns []float64

// Returns plays the series.
func (s Series) Returns(ctx context.Context, strategy Strategy) (Returns, error) {
	returns := make(Returns, s.Episodes)
	return returns, s.each(ctx, 0, s.Shares(), 0, strategy, func(n int, _ *immunoorg.Episode, paid float64) { returns[n] = paid })
}

// Mean returns the mean.
func (r Returns) Mean() (mean float64) {
	for _, x := range r {
		mean += x
	}
	return mean / float64(len(r))
}

// Over returns the gain over other returns on the same seeds. Pairing them takes out the worlds' own spread.
func (r Returns) Over(other Returns) stats.Interval {
	var gains stats.Sample
	for n := range r {
		gains.Add(r[n] - other[n])
	}
	return gains.Interval(-1, 1)
}
