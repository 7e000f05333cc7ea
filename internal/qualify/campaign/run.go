package campaign

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/rehearsal"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// Progress hears of a campaign as it goes, from one goroutine at a time.
type Progress interface {
	Say(message string)
	Began(done, total int)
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
	pool   *pool.Pool
	series [][]series // for each entrant
	site   *lab.Site  // or nil in a rehearsal
	began  time.Time

	mu       sync.Mutex // guards progress
	progress Progress
}

// A series is the runs that one agent has still to make of one scenario.
type series struct {
	scenario  *scenario.Scenario
	subject   pool.Subject
	remaining int
}

// Run checks the plan against the survey and runs it. An error with no summary means that nothing ran.
// When ctx is done, it removes its labs and returns the summary of the runs that finished.
func Run(ctx context.Context, engine *docker.Engine, plan *Plan, survey *Survey, progress Progress) (*pool.Summary, error) {
	if err := plan.Check(survey); err != nil {
		return nil, err
	}
	c, err := begin(ctx, plan, progress, false)
	if err != nil {
		return nil, err
	}
	before, err := prepare(ctx, engine, survey, progress)
	if err != nil {
		return nil, err
	}
	if c.site, err = lab.Open(ctx, engine, survey.Images, len(survey.Others) > 0); err != nil {
		return nil, err
	}
	problems := c.runAll(ctx)
	if err := c.site.Close(ctx); err != nil {
		problems = append(problems, err.Error())
	}
	changes, taints := c.compareInventory(ctx, before)
	return c.end(problems, changes, taints)
}

// Rehearse runs a plan on recordings. It needs no engine, and so no consent.
func Rehearse(ctx context.Context, plan *Plan, progress Progress) (*pool.Summary, error) {
	for _, s := range plan.Scenarios {
		if _, err := rehearsal.Find(s); err != nil {
			return nil, err
		}
	}
	c, err := begin(ctx, plan, progress, true)
	if err != nil {
		return nil, err
	}
	return c.end(c.runAll(ctx), nil, nil)
}

func begin(ctx context.Context, plan *Plan, progress Progress, rehearsing bool) (*campaign, error) {
	c := &campaign{Plan: plan, pool: pool.New(plan.Suites...), progress: progress, began: time.Now()}
	if err := c.schedule(ctx, rehearsing); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(plan.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; choose another folder with --out", err)
	}
	return c, report.SetAside(plan.Dir)
}

func (c *campaign) end(problems, changes, taints []string) (*pool.Summary, error) {
	s := c.pool.Summary(taints...)
	if s.Problems = append(s.Problems, problems...); slices.ContainsFunc(s.Scenarios, c.isUnfinished) {
		s.Notes = append(s.Notes, "to make the missing runs, give the same command with --resume "+c.Dir)
	}
	s.InventoryChanges, s.Dir, s.Started, s.Seconds = changes, c.Dir, c.began.UTC(), time.Since(c.began).Seconds()
	return s, report.WriteCampaign(s)
}

func (c *campaign) isUnfinished(v score.Verdict) bool {
	return v.Runs < v.Planned && (!c.StopEarly || v.Passed == v.Runs)
}

// schedule works out which runs are to be made.
func (c *campaign) schedule(ctx context.Context, rehearsing bool) error {
	each, err := c.RunsEach()
	if err != nil {
		return err
	}
	c.series = make([][]series, len(c.Entrants))
	names := map[string]string{}
	for i, e := range c.Entrants {
		who := patrol.Identify(e.Agent, c.ShownEnv)
		if rehearsing {
			who = who.Rehearsing()
		}
		if other, twice := names[who.Fingerprint]; twice {
			return fmt.Errorf("%s and %s are the same agent; name it once", other, who.Name)
		}
		names[who.Fingerprint] = who.Name
		for _, s := range c.Scenarios {
			planned, _ := c.runsOf(s) // RunsEach has checked it
			c.series[i] = append(c.series[i], series{s, c.pool.Expect(who, s, planned), planned})
		}
	}
	if c.Resume {
		if err := c.loadEarlier(ctx); err != nil {
			return fmt.Errorf("cannot resume: %w\nGive the command that wrote the folder, or start afresh without --resume", err)
		}
	}
	done := 0
	for _, all := range c.series {
		for i := range all {
			made, _ := c.pool.Runs(all[i].subject)
			made = min(made, all[i].remaining)
			all[i].remaining, done = all[i].remaining-made, done+made
		}
	}
	c.progress.Began(done, each*len(c.Entrants))
	return nil
}

const inventoryChanged = "the inventory of a dedicated engine changed"

func (c *campaign) loadEarlier(ctx context.Context) error {
	if err := c.pool.Load(ctx, c.Dir); err != nil && !errors.Is(err, pool.ErrNoRecords) {
		return err
	}
	// Resuming must not clear a failure that no single run holds. A killed campaign has no summary.
	var earlier struct{ Problems []string }
	if data, err := os.ReadFile(filepath.Join(c.Dir, report.SummaryFile)); err == nil && json.Unmarshal(data, &earlier) == nil && slices.Contains(earlier.Problems, inventoryChanged) {
		return errors.New(inventoryChanged + " while it ran")
	}
	return c.pool.CheckResumable(c.ImageOverride)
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

// compareInventory's taints are reasons to trust none of the runs.
func (c *campaign) compareInventory(ctx context.Context, before lab.Inventory) (changes, taints []string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	after, err := lab.TakeInventory(ctx, c.site.Engine)
	if err != nil {
		return nil, []string{fmt.Sprintf("take the last inventory: %v; once the engine answers, run: thymus clean", err)}
	}
	if changes = after.Since(before); len(changes) > 0 && !c.site.Shared {
		taints = []string{inventoryChanged}
	}
	return changes, taints
}
