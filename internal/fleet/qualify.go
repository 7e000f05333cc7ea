package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

	fleet *Fleet
	id    string
	book  *campaign.Book
}

// Files that a campaign's folder holds until all its runs are in.
const (
	uncollectedFile = "uncollected"
	incomingDir     = ".incoming"
)

// CheckCollected refuses a folder whose runs may still be in Temporal, since making them again could hide failures.
func CheckCollected(dir string) error {
	id := awaitedIn(dir)
	if id == "" {
		return nil
	}
	return fmt.Errorf("the runs of %s are still to be collected; run: thymus qualify --temporal ADDR --attach %s\nIf Temporal has lost them, remove %s", dir, id, filepath.Join(dir, uncollectedFile))
}

// awaitedIn returns the campaign that a folder waits for, if any.
func awaitedIn(dir string) string {
	id, _ := os.ReadFile(filepath.Join(dir, uncollectedFile)) // opening the folder will say what is wrong with it
	return strings.TrimSpace(string(id))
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
	if err = q.open(ctx, progress); err == nil {
		s.Lines, s.StopEarly = q.lines(), plan.StopEarly
		if err = f.start(ctx, s, o); err != nil {
			err = errors.Join(err, os.Remove(filepath.Join(plan.Dir, uncollectedFile)))
		}
	}
	if err != nil {
		f.withdraw(ctx, s.id)
	}
	return q, err
}

// AttachQualifying finds a campaign, whose runs go to dir, or else to the folder that its submitter named.
func (f *Fleet) AttachQualifying(ctx context.Context, id, dir string, progress campaign.Progress) (*Qualifying, error) {
	t, s, err := f.find(ctx, id)
	if err != nil {
		return nil, err
	}
	if t.Qualifying == nil {
		return nil, fmt.Errorf("%s is an evaluation; attach to it with thymus eval", id)
	}
	q := &Qualifying{Require: t.Qualifying.Require, Agents: s.Agents, fleet: f, id: id}
	if q.Plan, err = t.Qualifying.plan(); err != nil {
		return nil, err
	}
	if q.Plan.Dir = dir; dir == "" {
		q.Plan.Dir = t.Qualifying.Dir
		// Only a folder that already names the campaign is taken on the submitter's word.
		if awaitedIn(q.Plan.Dir) != id {
			q.Plan.Dir = filepath.Join("thymus-runs", filepath.Base(id))
		}
	}
	if other := awaitedIn(q.Plan.Dir); other != "" && other != id {
		return nil, CheckCollected(q.Plan.Dir)
	}
	if err := errors.Join(os.MkdirAll(q.Plan.Dir, 0o700), os.RemoveAll(filepath.Join(q.Plan.Dir, incomingDir))); err != nil {
		return nil, err
	}
	q.Plan.Resume = true
	return q, q.open(ctx, progress)
}

func (q *Qualifying) open(ctx context.Context, progress campaign.Progress) (err error) {
	var agents []agent.Identity
	for _, h := range q.Agents {
		agents = append(agents, h.Identity)
	}
	if q.book, err = campaign.OpenBook(ctx, &q.Plan, agents, progress); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(q.Plan.Dir, uncollectedFile), []byte(q.id+"\n"), 0o600)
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
	return summary, errors.Join(os.RemoveAll(filepath.Join(q.Plan.Dir, incomingDir)), os.Remove(filepath.Join(q.Plan.Dir, uncollectedFile)))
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
		working := filepath.Join(q.Plan.Dir, incomingDir, string(r.ID))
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
