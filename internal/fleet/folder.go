package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// What a campaign's folder holds until all its runs are in.
const (
	uncollectedFile = "uncollected"
	lockFile        = ".collecting"
	incomingDir     = ".incoming"
)

// A folder is one client's, since two would each count only the runs that it wrote.
type folder struct {
	dir  string
	lock *flock.Flock
}

var errClaimed = errors.New("another thymus is collecting runs there; end it, or choose another folder with --out")

func claim(dir, id string) (*folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; choose another folder with --out", err)
	}
	f := &folder{dir: dir}
	f.lock = flock.New(f.path(lockFile))
	locked, err := f.lock.TryLock()
	switch {
	case err != nil:
		return nil, err
	case !locked:
		return nil, fmt.Errorf("%s: %w", dir, errClaimed)
	case awaitedIn(dir) != id:
		if err = CheckCollected(dir); err == nil {
			err = os.WriteFile(f.path(uncollectedFile), []byte(id+"\n"), 0o600)
		}
	}
	if err = errors.Join(err, os.RemoveAll(f.path(incomingDir))); err != nil {
		return nil, errors.Join(err, f.lock.Close())
	}
	return f, nil
}

func (f *folder) path(names ...string) string { return filepath.Join(f.dir, filepath.Join(names...)) }

// finish leaves it as a campaign on one machine would.
func (f *folder) finish() error {
	return errors.Join(os.RemoveAll(f.path(incomingDir)), os.Remove(f.path(uncollectedFile)), f.lock.Close(), os.Remove(f.path(lockFile)))
}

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
