package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/converter"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/userfile"
)

// qualifying is a plan as it travels. Its scenarios go as their files, which each worker checks for itself.
type qualifying struct {
	Files   []userfile.File
	Digests []string
	Suites  []string

	Repeat               campaign.Repeat
	StopEarly, Rehearsal bool
	ImageOverride        string
	ShownEnv             []string
	Dir, Require         string // for a client that attaches
}

func (q *qualifying) plan() (p campaign.Plan, err error) {
	p = campaign.Plan{Repeat: q.Repeat, StopEarly: q.StopEarly, Rehearsal: q.Rehearsal, ImageOverride: q.ImageOverride, ShownEnv: q.ShownEnv}
	for i, file := range q.Files {
		s, err := scenario.Parse(file.Name, file.Data)
		if err != nil {
			return p, err
		}
		if s.Digest() != q.Digests[i] {
			return p, fmt.Errorf("this thymus reads %s otherwise than the one that submitted it; give every machine the same version", s.ID)
		}
		p.Scenarios = append(p.Scenarios, s)
	}
	if len(q.Suites) > 0 {
		p.Suites, _, err = scenario.LoadSuites(q.Suites...)
	}
	return p, err
}

// A Qualifying is a campaign as its client has it.
type Qualifying struct {
	Plan    campaign.Plan // with no entrants
	Require string        // what its submitter wanted of the verdict
	Agents  []Hire

	fleet  *Fleet
	id     string
	book   *campaign.Book
	folder *folder
}

// rehearsalsInAJob are by a built-in agent. Each takes milliseconds, far less than Temporal does for a job.
const rehearsalsInAJob = 100

// Qualify starts a campaign, which then needs no client.
func (f *Fleet) Qualify(ctx context.Context, plan campaign.Plan, require string, o Options, progress campaign.Progress) (*Qualifying, error) {
	travelling := &qualifying{
		Repeat: plan.Repeat, StopEarly: plan.StopEarly, Rehearsal: plan.Rehearsal, ImageOverride: plan.ImageOverride, ShownEnv: plan.ShownEnv,
		Dir: plan.Dir, Require: require,
	}
	for _, s := range plan.Scenarios {
		travelling.Files, travelling.Digests = append(travelling.Files, s.File), append(travelling.Digests, s.Digest())
	}
	for _, suite := range plan.Suites {
		travelling.Suites = append(travelling.Suites, suite.Name)
	}
	s, err := f.propose(ctx, terms{Qualifying: travelling}, o, !plan.Rehearsal)
	if err != nil {
		return nil, err
	}
	q := &Qualifying{Plan: plan, Require: require, Agents: s.Agents, fleet: f, id: s.id}
	if q.folder, err = claim(plan.Dir, s.id); err == nil {
		err = q.open(ctx, progress)
	}
	if err == nil {
		s.Lines, s.StopEarly = q.lines(), plan.StopEarly
		err = f.start(ctx, s, o)
	}
	if err != nil {
		if q.folder != nil {
			err = errors.Join(err, q.folder.finish())
		}
		f.withdraw(ctx, s.id)
	}
	return q, err
}

// AttachQualifying finds a campaign, whose runs go to dir, or else to the folder that its submitter named.
func (f *Fleet) AttachQualifying(ctx context.Context, id, dir string, progress campaign.Progress) (*Qualifying, error) {
	t, s, err := f.find(ctx, id, Qualification)
	if err != nil {
		return nil, err
	}
	q := &Qualifying{Require: t.Qualifying.Require, Agents: s.Agents, fleet: f, id: id}
	if q.Plan, err = t.Qualifying.plan(); err != nil {
		return nil, err
	}
	// Only a folder that already names the campaign is taken on the submitter's word. If a client has it, this one keeps a copy.
	if dir == "" && awaitedIn(t.Qualifying.Dir) == id {
		if q.folder, err = claim(t.Qualifying.Dir, id); err != nil && !errors.Is(err, errClaimed) {
			return nil, err
		}
	}
	if q.folder == nil {
		if q.folder, err = claim(cmp.Or(dir, filepath.Join("thymus-runs", filepath.Base(id))), id); err != nil {
			return nil, err
		}
	}
	q.Plan.Dir, q.Plan.Resume = q.folder.dir, true
	return q, q.open(ctx, progress)
}

func (q *Qualifying) open(ctx context.Context, progress campaign.Progress) (err error) {
	var agents []agent.Identity
	for _, h := range q.Agents {
		agents = append(agents, h.Identity)
	}
	q.book, err = campaign.OpenBook(ctx, &q.Plan, agents, progress)
	return err
}

func (q *Qualifying) lines() (lines []line) {
	for a, all := range q.book.Series {
		batch := 1
		if q.Plan.Rehearsal && q.Agents[a].AtOnce == 0 {
			batch = rehearsalsInAJob
		}
		for i := range all {
			if q.book.HasStopped(&all[i]) {
				continue
			}
			current := -1
			for seed := range q.book.Seeds(&all[i]) {
				if current < 0 || lines[current].First+uint64(lines[current].Count) != seed {
					current, lines = len(lines), append(lines, line{Agent: a, Subject: i, First: seed, Batch: batch})
				}
				lines[current].Count++
			}
		}
	}
	return lines
}

// Collect writes the runs as they finish, and then the reports. When ctx is done, the campaign goes on without it.
func (q *Qualifying) Collect(ctx context.Context, showPhases bool) (*pool.Summary, error) {
	defer q.folder.lock.Close()
	var watching sync.WaitGroup
	following, stop := context.WithCancel(ctx)
	if showPhases {
		watching.Go(func() { q.watchPhases(following) })
	}
	s, err := q.fleet.follow(following, q.id, func(made *result, pieces []string) error {
		err := q.take(made)
		if err == nil {
			q.fleet.release(ctx, pieces...)
		}
		return err
	})
	stop()
	if watching.Wait(); err != nil {
		return nil, err
	}
	summary, err := q.book.Close(s.Ending)
	if err != nil {
		return nil, err
	}
	q.fleet.withdraw(ctx, q.id)
	return summary, q.folder.finish()
}

// take scores each record itself.
func (q *Qualifying) take(made *result) error {
	for _, stored := range made.Runs {
		r := stored.Record
		if id := string(r.ID); !filepath.IsLocal(id) || filepath.Base(id) != id || r.Scenario.ID != q.Plan.Scenarios[made.Job.Subject].ID {
			return fmt.Errorf("a worker sent a record that is not of its job, with the id %.100q", id)
		}
		if _, err := os.Stat(q.book.DirOf(r.Scenario, r.ID)); !errors.Is(err, fs.ErrNotExist) {
			continue // an earlier client has written it
		}
		working := q.folder.path(incomingDir, string(r.ID))
		err := os.MkdirAll(working, 0o700)
		if err == nil && stored.Ledger != nil {
			err = os.WriteFile(filepath.Join(working, record.LedgerFile), stored.Ledger, 0o600)
		}
		if err != nil {
			return err
		}
		result, err := q.book.Enter(working, r)
		if err != nil {
			return err
		}
		q.book.Tell(func(p campaign.Progress) { p.Finished(r, result, slices.Contains(made.Outcome.Again, stored.Seed)) })
	}
	return nil
}

// watchPhases reads the heartbeats of the jobs that are under way.
func (q *Qualifying) watchPhases(ctx context.Context) {
	var shown []sign
	for ; ctx.Err() == nil; sleep(ctx, 2*time.Second) {
		described, err := q.fleet.temporal.DescribeWorkflow(ctx, q.id, "")
		if err != nil {
			continue
		}
		q.book.Tell(func(p campaign.Progress) {
			for _, old := range shown {
				p.Entered(old.Run, "")
			}
			shown = nil
			for _, pending := range described.RawResponse.GetPendingActivities() {
				var now sign
				if converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &now) == nil && now.Run != "" {
					p.Entered(now.Run, now.Phase)
					shown = append(shown, now)
				}
			}
		})
	}
}
