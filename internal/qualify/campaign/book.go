package campaign

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// Progress hears of a campaign as it goes, from one goroutine at a time.
type Progress interface {
	Say(message string)
	Began(done, total int)
	Entered(run scenario.RunID, phase record.PhaseName) // with no phase, the run is no longer under way
	Finished(r *record.Run, s score.Score, willRetry bool)
}

// A Book is a campaign's folder and its count of runs, wherever they are made. It is safe for concurrent use.
type Book struct {
	Series [][]Series // for each agent, one for each scenario

	plan *Plan
	pool *pool.Pool

	mu       sync.Mutex // guards progress
	progress Progress
}

// A Series is the runs that one agent has still to make of one scenario.
type Series struct {
	Scenario  *scenario.Scenario
	subject   pool.Subject
	remaining int
}

// OpenBook works out which runs some agents are to make.
func OpenBook(ctx context.Context, plan *Plan, agents []agent.Identity, progress Progress) (*Book, error) {
	each, err := plan.RunsEach()
	if err != nil {
		return nil, err
	}
	b := &Book{Series: make([][]Series, len(agents)), plan: plan, pool: pool.New(plan.Suites...), progress: progress}
	names := map[string]string{}
	for i, who := range agents {
		if other, twice := names[who.Fingerprint]; twice {
			return nil, fmt.Errorf("%s and %s are the same agent; name it once", other, who.Name)
		}
		names[who.Fingerprint] = who.Name
		for _, s := range plan.Scenarios {
			planned, _ := plan.runsOf(s) // RunsEach has checked it
			b.Series[i] = append(b.Series[i], Series{s, b.pool.Expect(who, s, planned), planned})
		}
	}
	if plan.Resume {
		if err := b.loadEarlier(ctx); err != nil {
			return nil, fmt.Errorf("cannot resume: %w\nGive the command that wrote the folder, or start afresh without --resume", err)
		}
	}
	done := 0
	for _, all := range b.Series {
		for i := range all {
			made, _ := b.pool.Runs(all[i].subject)
			made = min(made, all[i].remaining)
			all[i].remaining, done = all[i].remaining-made, done+made
		}
	}
	progress.Began(done, each*len(agents))
	if err := os.MkdirAll(plan.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; choose another folder with --out", err)
	}
	return b, report.SetAside(plan.Dir)
}

func (b *Book) loadEarlier(ctx context.Context) error {
	if err := b.pool.Load(ctx, b.plan.Dir); err != nil && !errors.Is(err, pool.ErrNoRecords) {
		return err
	}
	return b.pool.CheckResumable(b.plan.ImageOverride)
}

// Seeds gives one for each run that a series lacks.
func (b *Book) Seeds(s *Series) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for n, seed := 0, b.plan.Seed; n < s.remaining; seed++ {
			if !b.pool.HasSeed(s.subject, seed) {
				if n++; !yield(seed) {
					return
				}
			}
		}
	}
}

// HasStopped reports whether a failure has made the rest of a series pointless.
func (b *Book) HasStopped(s *Series) bool {
	_, failed := b.pool.Runs(s.subject)
	return b.plan.StopEarly && failed > 0
}

// DirOf returns the folder of a run.
func (b *Book) DirOf(s *scenario.Scenario, id scenario.RunID) string {
	return filepath.Join(b.plan.Dir, s.ID, string(id))
}

// Enter scores a run, writes it into the folder that holds its ledger, and moves that into place.
func (b *Book) Enter(working string, r *record.Run) (score.Score, error) {
	result, dir := score.Of(r), b.DirOf(r.Scenario, r.ID)
	if err := report.WriteRun(working, r, result); err != nil {
		return result, err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return result, err
	}
	if err := os.Rename(working, dir); err != nil {
		return result, err
	}
	b.pool.Add(dir, r, result)
	return result, nil
}

// Tell passes news to whoever watches.
func (b *Book) Tell(news func(Progress)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	news(b.progress)
}

// An Ending is what a campaign comes to, apart from its runs.
type Ending struct {
	Problems         []string
	InventoryChanges []string
	Taints           []string // reasons to trust none of the runs
	LostWorkers      int
	Began, Ended     time.Time
}

// Close writes the summary and the reports.
func (b *Book) Close(e Ending) (*pool.Summary, error) {
	s := b.pool.Summary(e.Taints...)
	if s.LostWorkers = e.LostWorkers; e.LostWorkers > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("attempts that were lost with their workers, and do not count: %d; any labs of a killed worker stay until it starts again, or thymus clean is run there", e.LostWorkers))
	}
	if s.Problems = append(s.Problems, e.Problems...); slices.ContainsFunc(s.Scenarios, b.isUnfinished) {
		s.Notes = append(s.Notes, "to make the missing runs, give the same command with --resume "+b.plan.Dir)
	}
	s.InventoryChanges, s.Dir, s.Started, s.Seconds = e.InventoryChanges, b.plan.Dir, e.Began.UTC(), e.Ended.Sub(e.Began).Seconds()
	return s, errors.Join(pool.Distrust(b.plan.Dir, e.Taints), report.WriteCampaign(s))
}

func (b *Book) isUnfinished(v score.Verdict) bool {
	return v.Runs < v.Planned && (!b.plan.StopEarly || v.Passed == v.Runs)
}
