package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// Progress hears of a campaign as it goes, from one goroutine at a time.
type Progress interface {
	Say(message string)
	Entered(run scenario.RunID, phase record.PhaseName)
	Finished(r *record.Run, s score.Score, willRetry bool)
}

const (
	attempts = 3 // at a run whose lab fails
	// Labs mostly wait, so an engine can hold many for each core.
	labsPerCore = 12
	// MaxParallel keeps a campaign within a quarter of the labs' subnets.
	MaxParallel = 256
)

type campaign struct {
	*Plan
	site  *lab.Site
	slots chan struct{} // or nil

	mu       sync.Mutex // guards the rest
	progress Progress
	summary  report.Summary
}

// Run checks the plan against the survey and runs it. An error with no summary means that nothing ran.
// When ctx is done, it removes its labs and returns the summary of the runs that finished.
func Run(ctx context.Context, engine *docker.Engine, plan *Plan, survey *Survey, progress Progress) (*report.Summary, error) {
	began := time.Now()
	if _, err := plan.Runs(); err != nil {
		return nil, err
	}
	if err := plan.Check(survey); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(plan.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; choose another folder with --out", err)
	}
	if err := report.SetAside(plan.Dir); err != nil {
		return nil, err
	}
	if len(survey.Others) == 0 {
		progress.Say("It holds no other container, so any change on it outside the labs will fail the campaign.")
	}
	before, err := prepare(ctx, engine, survey, progress)
	if err != nil {
		return nil, err
	}
	c := &campaign{Plan: plan, progress: progress, summary: report.Summary{
		Format: report.SummaryFormat, Agent: plan.Agent.Identity(), Engine: engine.Info, SharedEngine: len(survey.Others) > 0,
		ImageOverride: plan.ImageOverride, Dir: plan.Dir, Started: began.UTC(),
	}}
	if c.site, err = lab.Open(ctx, engine, survey.Images, c.summary.SharedEngine); err != nil {
		return nil, err
	}
	if err := errors.Join(c.runAll(ctx), c.site.Close(ctx)); err != nil {
		c.summary.Problems = append(c.summary.Problems, err.Error())
	}
	if ctx.Err() != nil {
		c.summary.Problems = append(c.summary.Problems, "the campaign was interrupted")
	}
	c.compareInventory(ctx, before)
	c.summary.Seconds = time.Since(began).Seconds()
	return &c.summary, report.WriteSummary(plan.Dir, &c.summary)
}

func prepare(ctx context.Context, engine *docker.Engine, survey *Survey, progress Progress) (lab.Inventory, error) {
	for _, image := range survey.Pulls {
		progress.Say("Pulling " + image)
		if err := engine.Pull(ctx, image); err != nil {
			return nil, fmt.Errorf("pull %s: %w\nRun: docker pull %[1]s, or choose an image that the engine has with --image", image, err)
		}
	}
	cleaning, err := lab.Clean(ctx, engine)
	if err != nil {
		progress.Say(fmt.Sprintf("Some of what a dead campaign left could not be removed: %v", err))
	}
	if n := len(cleaning.Removed); n > 0 {
		progress.Say(fmt.Sprintf("Removed %d objects that a dead campaign left", n))
	}
	return lab.TakeInventory(ctx, engine)
}

func (c *campaign) compareInventory(ctx context.Context, before lab.Inventory) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	after, err := lab.TakeInventory(ctx, c.site.Engine)
	if err != nil {
		c.summary.Problems = append(c.summary.Problems, fmt.Sprintf("take the last inventory: %v; once the engine answers, run: thymus clean", err))
		return
	}
	if c.summary.InventoryChanges = after.Since(before); len(c.summary.InventoryChanges) > 0 && !c.summary.SharedEngine {
		c.summary.Problems = append(c.summary.Problems, "the inventory of a dedicated engine changed")
	}
}

// runAll stops at a record that it cannot write, since a run without one proves nothing.
func (c *campaign) runAll(ctx context.Context) error {
	runs, ctx := errgroup.WithContext(ctx)
	if c.ModelRuns > 0 {
		c.slots = make(chan struct{}, c.ModelRuns)
	}
	// With a model, enough labs to have the next one ready, since waiting ones only take its processor.
	runs.SetLimit(cmp.Or(c.Parallel, 2*c.ModelRuns, min(64, labsPerCore*max(1, c.site.Engine.Info.CPUs))))
	tallies := make([]score.Tally, len(c.Scenarios))
	for i, s := range c.Scenarios {
		planned, _ := c.Repeat.Runs(s) // Run has checked it
		tallies[i] = score.Tally{Scenario: s, Agent: c.summary.Agent, Planned: planned}
		for n := 0; n < planned && ctx.Err() == nil; n++ {
			runs.Go(func() error { return c.runOne(ctx, &tallies[i]) })
		}
	}
	err := runs.Wait()
	for i := range tallies {
		c.summary.Scenarios = append(c.summary.Scenarios, tallies[i].Verdict())
	}
	return err
}

func (c *campaign) worthRunning(tally *score.Tally) (bool, error) {
	if model, ok := c.Agent.(agent.Model); ok && model.Spent() != nil {
		return false, model.Spent()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.StopEarly || !tally.HasFailed(), nil
}

func (c *campaign) runOne(ctx context.Context, tally *score.Tally) error {
	for attempt, again := 1, true; again && ctx.Err() == nil; attempt++ {
		if worthwhile, err := c.worthRunning(tally); !worthwhile {
			return err
		}
		id := qualify.NewRunID()
		dir := filepath.Join(tally.Scenario.ID, string(id))
		if err := os.MkdirAll(filepath.Join(c.Dir, dir), 0o700); err != nil {
			return err
		}
		r := qualify.Run(ctx, c.site, qualify.Job{
			ID: id, Scenario: tally.Scenario, Agent: c.Agent, Dir: filepath.Join(c.Dir, dir),
			ImageOverride: c.ImageOverride, RemediationAuthorised: c.Consent.Remediation, Slots: c.slots,
			Entered: func(phase record.PhaseName) {
				c.mu.Lock()
				defer c.mu.Unlock()
				c.progress.Entered(id, phase)
			},
		})
		s := score.Of(r)
		if err := report.WriteRun(filepath.Join(c.Dir, dir), r, s); err != nil {
			return err
		}
		if s.Outcome == score.LabError && ctx.Err() != nil {
			return nil //nolint:nilerr // it was interrupted, which is no error of the lab's
		}
		again = s.Outcome == score.LabError && attempt < attempts
		c.mu.Lock()
		tally.Add(s)
		c.summary.Note(dir, s)
		c.progress.Finished(r, s, again)
		c.mu.Unlock()
	}
	return nil
}
