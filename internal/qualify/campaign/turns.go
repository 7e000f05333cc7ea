package campaign

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/internal/patrol/outside"
	"github.com/thymus-ops/thymus/internal/qualify"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// A turn is all of one agent's runs. Agents take turns, so that none is timed while another has the processor.
type turn struct {
	*campaign
	Entrant
	slots  chan struct{} // or nil
	capped atomic.Bool   // a run was left unmade, since the agent had spent all that it may
}

// runAll stops at a record that it cannot write, since a run without one proves nothing.
func (c *campaign) runAll(ctx context.Context) (problems []string) {
	for i, e := range c.Entrants {
		if guest, ok := e.Agent.(*outside.Container); ok {
			guest.Labels = c.site.Labels()
		}
		t := &turn{campaign: c, Entrant: e}
		if err := t.take(ctx, c.series[i]); err != nil {
			return append(problems, err.Error())
		}
		if t.capped.Load() {
			problems = append(problems, fmt.Sprintf("%s was stopped: %v", e.Agent.Identity().Name, e.Spent()))
		}
	}
	if ctx.Err() != nil {
		problems = append(problems, "the campaign was interrupted")
	}
	return problems
}

func (t *turn) take(ctx context.Context, all []series) error {
	runs, ctx := errgroup.WithContext(ctx)
	labs := max(t.AtOnce, 2*runtime.GOMAXPROCS(0)) // a rehearsal waits for nothing but its agent
	if t.site != nil {
		labs = min(64, labsPerCore*max(1, t.site.Engine.Info.CPUs))
	}
	if t.AtOnce > 0 {
		// Enough labs to have the next one ready, since waiting ones only take the processor.
		t.slots, labs = make(chan struct{}, t.AtOnce), min(labs, 2*t.AtOnce)
	}
	runs.SetLimit(cmp.Or(t.Parallel, labs))
	for i := range all {
		for n, seed := 0, t.Seed; n < all[i].remaining && ctx.Err() == nil; seed++ {
			if !t.pool.HasSeed(all[i].subject, seed) {
				n++
				runs.Go(func() error { return t.runOne(ctx, &all[i], seed) })
			}
		}
	}
	return runs.Wait()
}

func (t *turn) worthRunning(s *series) bool {
	if _, failed := t.pool.Runs(s.subject); t.StopEarly && failed > 0 {
		return false
	}
	if t.Spent != nil && t.Spent() != nil {
		t.capped.Store(true)
		return false
	}
	return true
}

func (t *turn) runOne(ctx context.Context, s *series, seed uint64) error {
	for attempt, again := 1, true; again && ctx.Err() == nil && t.worthRunning(s); attempt++ {
		id := qualify.NewRunID()
		dir := filepath.Join(t.Dir, s.scenario.ID, string(id))
		working := dir + record.Unfinished
		if err := os.MkdirAll(working, 0o700); err != nil {
			return err
		}
		r := t.perform(ctx, qualify.Job{
			ID: id, Scenario: s.scenario, Seed: seed, Agent: t.Agent, Dir: working, Slots: t.slots,
			ImageOverride: t.ImageOverride, ShownEnv: t.ShownEnv, RemediationAuthorised: t.Consent.Remediation,
			Entered: func(phase record.PhaseName) { t.tell(func(p Progress) { p.Entered(id, phase) }) },
		})
		result := score.Of(r)
		if err := report.WriteRun(working, r, result); err != nil {
			return err
		}
		if err := os.Rename(working, dir); err != nil {
			return err
		}
		t.pool.Add(dir, r, result)
		if !result.Interrupted {
			again = result.Outcome == score.LabError && attempt < attempts && t.worthRunning(s)
			t.tell(func(p Progress) { p.Finished(r, result, again) })
		}
	}
	return nil
}

func (c *campaign) perform(ctx context.Context, job qualify.Job) *record.Run {
	if c.site == nil {
		return qualify.Rehearse(ctx, job)
	}
	return qualify.Run(ctx, c.site, job)
}

func (c *campaign) tell(news func(Progress)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	news(c.progress)
}
