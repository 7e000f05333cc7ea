package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// A Pool is what some records come to when they are scored again. No stored verdict is read.
type Pool struct {
	Scenarios []score.Verdict `json:"scenarios"` // one for each agent and version of a scenario
	Rejected  []Rejection     `json:"rejected"`
}

// A Rejection is a record that does not count.
type Rejection struct {
	Dir    string `json:"dir"`
	Reason string `json:"reason"`
}

// A subject is what attempts are pooled by.
type subject struct {
	agent  agent.Identity
	digest string
}

type pooling struct {
	mu       sync.Mutex
	tallies  map[subject]*score.Tally
	seen     map[string]bool // the ids of runs and of their containers, which no two runs share
	rejected []Rejection
}

// Rescore scores every record below some folders, and holds only a few in memory at a time.
func Rescore(ctx context.Context, dirs ...string) (*Pool, error) {
	p := &pooling{tallies: map[subject]*score.Tally{}, seen: map[string]bool{}}
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	var problems error
	for _, dir := range dirs {
		found := false
		err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
			// Checksums without their record mean that a run has been taken out.
			if err == nil && (entry.Name() == record.File || entry.Name() == record.ChecksumFile && isOrphan(filepath.Join(dir, path))) {
				found = true
				readers.Go(func() error {
					p.add(filepath.Dir(filepath.Join(dir, path)))
					return nil
				})
			}
			return cmp.Or(err, ctx.Err())
		})
		if err == nil && !found {
			err = errors.New("it holds no run's record; name a folder that thymus qualify wrote")
		}
		if err != nil {
			problems = errors.Join(problems, fmt.Errorf("%s: %w", dir, err))
		}
	}
	if err := errors.Join(problems, readers.Wait()); err != nil {
		return nil, err
	}
	return p.pool(), nil
}

func isOrphan(checksums string) bool {
	_, errRecord := os.Stat(filepath.Join(filepath.Dir(checksums), record.File))
	_, errLedger := os.Stat(filepath.Join(filepath.Dir(checksums), record.LedgerFile))
	return errRecord != nil && errLedger == nil
}

func readAndScore(dir string) (r *record.Run, s score.Score, err error) {
	// Scoring trusts a record to have the shape that the harness gives it.
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("it is not a record that Thymus wrote: %v", problem)
		}
	}()
	if r, err = record.Read(dir); err == nil {
		s = score.Of(r)
	}
	return r, s, err
}

func (p *pooling) add(dir string) {
	r, s, err := readAndScore(dir)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil && !p.isNew(r) {
		err = errors.New("it is a copy of another run")
	}
	if err != nil {
		p.rejected = append(p.rejected, Rejection{dir, err.Error()})
		return
	}
	key := subject{r.Agent, r.Digest}
	if p.tallies[key] == nil {
		p.tallies[key] = &score.Tally{Scenario: r.Scenario, Agent: r.Agent}
	}
	if p.tallies[key].Add(s); s.Outcome != score.LabError {
		p.tallies[key].Planned++
	}
}

func (p *pooling) isNew(r *record.Run) bool {
	ids := []string{string(r.ID)}
	for _, c := range r.Containers {
		ids = append(ids, c.ID)
	}
	isNew := !slices.ContainsFunc(ids, func(id string) bool { return p.seen[id] })
	for _, id := range ids {
		p.seen[id] = true
	}
	return isNew
}

func (p *pooling) pool() *Pool {
	pool := &Pool{Scenarios: []score.Verdict{}, Rejected: append([]Rejection{}, p.rejected...)}
	slices.SortFunc(pool.Rejected, func(a, b Rejection) int { return cmp.Compare(a.Dir, b.Dir) })
	for _, key := range slices.SortedFunc(maps.Keys(p.tallies), func(a, b subject) int {
		return cmp.Or(cmp.Compare(fmt.Sprint(a.agent), fmt.Sprint(b.agent)), cmp.Compare(p.tallies[a].Scenario.ID, p.tallies[b].Scenario.ID), cmp.Compare(a.digest, b.digest))
	}) {
		v := p.tallies[key].Verdict()
		v.Digest = key.digest
		// A record that cannot be read may have been a failure.
		if len(pool.Rejected) > 0 {
			v.Qualified, v.Reasons = false, append(v.Reasons, "some records were rejected")
		}
		pool.Scenarios = append(pool.Scenarios, v)
	}
	return pool
}
