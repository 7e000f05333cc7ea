package arena

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/stats"
)

// A Strategy finishes an episode. Unlike a Player it has the episode itself, so it can quit or look ahead.
type Strategy func(e *immunoorg.Episode, number int) error

// Play is the agent's Strategy.
func (a Agent) Play(e *immunoorg.Episode, number int) error { return Play(e, a(number)) }

// Play lets a player finish an episode.
func Play(e *immunoorg.Episode, p Player) error {
	for !e.Done() {
		if _, err := e.Step(p.Act(e.Observation())); err != nil {
			return err
		}
	}
	return nil
}

// A Series is episodes on consecutive seeds, from that of First.
type Series struct {
	First    immunoorg.Config
	Episodes int
}

// play finishes the series' n'th episode in e's memory.
func (s Series) play(e *immunoorg.Episode, n int, strategy Strategy) error {
	config := s.First
	config.Seed += uint64(n)
	if err := e.Reset(config); err != nil {
		return err
	}
	if err := strategy(e, n); err != nil {
		return fmt.Errorf("seed %d: %w", config.Seed, err)
	}
	return nil
}

// shares is how many parts a series is cut into. It is fixed, so that sums over the parts, and their
// rounding, do not depend on the number of cores.
const shares = 64

// each plays the series on every core. It calls finished from one goroutine for each share.
func (s Series) each(ctx context.Context, strategy Strategy, finished func(share, n int, e *immunoorg.Episode)) error {
	workers := min(runtime.GOMAXPROCS(0), s.Episodes)
	return InParallel(ctx, workers, func(ctx context.Context, worker int) error {
		var e immunoorg.Episode
		for share := worker; share < shares; share += workers {
			for n := share; n < s.Episodes && ctx.Err() == nil; n += shares {
				if err := s.play(&e, n, strategy); err != nil {
					return err
				}
				finished(share, n, &e)
			}
		}
		return ctx.Err()
	})
}

// InParallel does numbered jobs on every core, and stops at an error.
func InParallel(ctx context.Context, jobs int, do func(ctx context.Context, job int) error) error {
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
	return returns, s.each(ctx, strategy, func(_, n int, e *immunoorg.Episode) { returns[n] = e.Outcome().TotalReward })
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
