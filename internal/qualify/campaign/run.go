package campaign

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

const (
	attempts = 3 // at a run whose lab fails
	// MaxParallel keeps a campaign within a quarter of the labs' subnets.
	MaxParallel = 256
)

// RunsAgain reports whether an attempt, counted from 1, is followed by another. Only a lab error is.
func RunsAgain(s score.Score, attempt int) bool {
	return s.Outcome == score.LabError && attempt < attempts
}

// Run checks the plan against the survey and runs it on this machine. An error with no summary means that nothing ran.
// When ctx is done, it removes its labs and returns the summary of the runs that finished.
func Run(ctx context.Context, engine *docker.Engine, plan *Plan, survey *Survey, progress Progress) (*pool.Summary, error) {
	began := time.Now()
	if err := plan.Check(survey); err != nil {
		return nil, err
	}
	book, err := OpenBook(ctx, plan, plan.Identities(), progress)
	if err != nil {
		return nil, err
	}
	venue, err := OpenVenue(ctx, engine, plan, survey, progress.Say)
	if err != nil {
		return nil, err
	}
	problems := takeTurns(ctx, book, venue)
	ending := venue.Close(ctx)
	ending.Problems, ending.Began, ending.Ended = append(problems, ending.Problems...), began, time.Now()
	return book.Close(ending)
}

// A turn is all of one agent's runs. Agents take turns, so that none is timed while another has the processor.
type turn struct {
	*Book
	Entrant
	venue  *Venue
	slots  chan struct{} // or nil
	capped atomic.Bool   // a run was left unmade, since the agent had spent all that it may
}

// takeTurns stops at a record that it cannot write, since a run without one proves nothing.
func takeTurns(ctx context.Context, book *Book, venue *Venue) (problems []string) {
	for i, e := range book.plan.Entrants {
		t := &turn{Book: book, Entrant: e, venue: venue}
		if err := t.take(ctx, book.Series[i]); err != nil {
			return append(problems, err.Error())
		}
		if t.capped.Load() {
			problems = append(problems, fmt.Sprintf("%s was stopped: %v", e.Agent.Identity().Name, e.Model.Spent()))
		}
	}
	if ctx.Err() != nil {
		problems = append(problems, "the campaign was interrupted")
	}
	return problems
}

func (t *turn) take(ctx context.Context, all []Series) error {
	runs, ctx := errgroup.WithContext(ctx)
	labs := max(t.AtOnce, 2*runtime.GOMAXPROCS(0)) // a rehearsal waits for nothing but its agent
	if site := t.venue.site; site != nil {
		labs = LabsAtOnce(site.Engine)
	}
	if t.AtOnce > 0 {
		// Enough labs to have the next one ready, since waiting ones only take the processor.
		t.slots, labs = make(chan struct{}, t.AtOnce), min(labs, 2*t.AtOnce)
	}
	runs.SetLimit(cmp.Or(t.plan.Parallel, labs))
	for i := range all {
		for seed := range t.Seeds(&all[i]) {
			if ctx.Err() != nil {
				break
			}
			runs.Go(func() error { return t.runOne(ctx, &all[i], seed) })
		}
	}
	return runs.Wait()
}

func (t *turn) worthRunning(s *Series) bool {
	if t.HasStopped(s) {
		return false
	}
	if t.Model != nil && t.Model.Spent() != nil {
		t.capped.Store(true)
		return false
	}
	return true
}

func (t *turn) runOne(ctx context.Context, s *Series, seed uint64) error {
	for attempt, again := 1, true; again && ctx.Err() == nil && t.worthRunning(s); attempt++ {
		id := qualify.NewRunID()
		working := t.DirOf(s.Scenario, id) + record.Unfinished
		if err := os.MkdirAll(working, 0o700); err != nil {
			return err
		}
		r := t.venue.Perform(ctx, qualify.Job{
			ID: id, Scenario: s.Scenario, Seed: seed, Agent: t.Agent, Dir: working, Slots: t.slots,
			Entered: func(phase record.PhaseName) { t.Tell(func(p Progress) { p.Entered(id, phase) }) },
		})
		result, err := t.Enter(working, r)
		if err != nil {
			return err
		}
		if !result.Interrupted {
			again = RunsAgain(result, attempt) && t.worthRunning(s)
			t.Tell(func(p Progress) { p.Finished(r, result, again) })
		}
	}
	return nil
}
