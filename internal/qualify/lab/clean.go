package lab

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/internal/docker"
)

// sweep removes every object with a label, and returns those that it found.
func sweep(ctx context.Context, engine *docker.Engine, label string) ([]docker.Object, error) {
	objects, err := engine.Objects(ctx, label)
	for _, containers := range []bool{true, false} {
		// Docker 20.10 can deadlock for good when two containers leave one network at once, so each lab's go in turn.
		byLab := map[string][]docker.Object{}
		for _, o := range objects {
			if (o.Kind == docker.KindContainer) == containers {
				byLab[o.Labels[labLabel]] = append(byLab[o.Labels[labLabel]], o)
			}
		}
		var removals errgroup.Group
		removals.SetLimit(8)
		for _, ofLab := range byLab {
			removals.Go(func() (err error) {
				for _, o := range ofLab {
					err = errors.Join(err, remove(ctx, engine, o))
				}
				return err
			})
		}
		err = errors.Join(err, removals.Wait())
	}
	return objects, err
}

// remove tries again for a while, since a dead process's last call or another cleaner may hold the object.
func remove(ctx context.Context, engine *docker.Engine, o docker.Object) (err error) {
	for range 20 {
		if err = engine.Remove(ctx, o); err == nil || ctx.Err() != nil {
			break
		}
		time.Sleep(250 * time.Millisecond)
	}
	return err
}

// A Cleaning is what Clean did.
type Cleaning struct {
	Removed []docker.Object
	Live    int // campaigns that were left alone
}

// Clean removes what dead campaigns left. It touches only objects with Thymus's label, and none of a live campaign.
func Clean(ctx context.Context, engine *docker.Engine) (done Cleaning, err error) {
	for pass := range 5 {
		before := len(done.Removed)
		if err := cleanOnce(ctx, engine, &done); err != nil {
			return done, err
		}
		// Look again after a moment: a campaign that was killed just now may still seem alive, or have calls in flight.
		if len(done.Removed) == before && (done.Live == 0 || pass > 0) {
			break
		}
		select {
		case <-ctx.Done():
			return done, ctx.Err()
		case <-time.After(time.Second):
		}
	}
	return done, nil
}

func cleanOnce(ctx context.Context, engine *docker.Engine, done *Cleaning) error {
	ids, err := campaignIDs(ctx, engine)
	if err != nil {
		return err
	}
	done.Live = 0
	for _, id := range ids {
		// The engine refuses to remove a running lease, which settles without a race whether its campaign lives.
		lease := docker.Object{Kind: docker.KindContainer, Name: leaseName(id)}
		switch err := engine.RemoveIfStopped(ctx, lease.Name); {
		case docker.IsConflict(err):
			done.Live++
			continue
		case err == nil:
			done.Removed = append(done.Removed, lease)
		case !docker.IsNotFound(err):
			return err
		}
		removeScratch(id)
		removed, err := sweep(ctx, engine, campaignLabel+"="+id)
		if done.Removed = append(done.Removed, removed...); err != nil {
			return err
		}
	}
	return nil
}

// removeScratch does what it can, since the folders may be another user's, or on another machine.
func removeScratch(campaign string) {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), leaseName(campaign)+"-") {
			_ = os.RemoveAll(filepath.Join(os.TempDir(), entry.Name()))
		}
	}
}

func leaseName(campaign string) string { return "thymus-campaign-" + campaign }

// Campaigns counts the campaigns that have objects on the engine, and changes nothing.
func Campaigns(ctx context.Context, engine *docker.Engine) (live, dead int, err error) {
	ids, err := campaignIDs(ctx, engine)
	for _, id := range ids {
		switch lease, err := engine.Inspect(ctx, leaseName(id)); {
		case err != nil && !docker.IsNotFound(err):
			return 0, 0, err
		case lease.Running:
			live++
		default:
			dead++
		}
	}
	return live, dead, err
}

func campaignIDs(ctx context.Context, engine *docker.Engine) ([]string, error) {
	objects, err := engine.Objects(ctx, campaignLabel)
	ids := map[string]bool{}
	for _, o := range objects {
		ids[o.Labels[campaignLabel]] = true
	}
	return slices.Sorted(maps.Keys(ids)), err
}
