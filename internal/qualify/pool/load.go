package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// ErrNoRecords means that a folder holds no run.
var ErrNoRecords = errors.New("it holds no run's record; name a folder that thymus qualify wrote")

// Load scores every record below some folders, and holds only a few in memory at a time. No stored verdict is read.
func (p *Pool) Load(ctx context.Context, roots ...string) error {
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	var problems error
	for _, root := range roots {
		// An empty name would become the root of the file system below.
		if _, err := os.Stat(root); err != nil {
			problems = errors.Join(problems, err)
			continue
		}
		last := ""
		// The separator makes it follow a root that is a link.
		err := filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == distrustFile {
				p.reject(filepath.Dir(path), "its campaign saw a reason to trust none of its runs, which is in the file "+distrustFile)
			}
			// The ledger also marks a run's folder, so that taking the record out does not hide it.
			if err == nil && (entry.Name() == record.File || entry.Name() == record.LedgerFile) {
				if dir := filepath.Dir(path); dir != last {
					last = dir
					readers.Go(func() error {
						p.load(dir)
						return nil
					})
				}
			}
			return cmp.Or(err, ctx.Err())
		})
		if err == nil && last == "" {
			err = fmt.Errorf("%s: %w", root, ErrNoRecords)
		}
		problems = errors.Join(problems, err)
	}
	return errors.Join(problems, readers.Wait())
}

func (p *Pool) load(dir string) {
	r, s, err := Read(dir)
	if err == nil {
		p.Add(dir, r, s)
		return
	}
	if !strings.HasSuffix(dir, record.Unfinished) || !errors.Is(err, fs.ErrNotExist) {
		p.reject(dir, err.Error())
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unfinished++
}

func (p *Pool) reject(dir, reason string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rejected = append(p.rejected, Rejection{dir, reason})
}

const distrustFile = "distrusted"

// Distrust keeps any taints in a campaign's folder, since no record holds them, and loading the runs must not clear them.
func Distrust(dir string, taints []string) error {
	if len(taints) == 0 {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, distrustFile), []byte(strings.Join(taints, "\n")+"\n"), 0o600)
}

// Read opens a stored run, and scores it.
func Read(dir string) (r *record.Run, s score.Score, err error) {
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
