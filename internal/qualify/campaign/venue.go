package campaign

import (
	"context"
	"fmt"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/outside"
	"github.com/thymus-ops/thymus/internal/qualify"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
	"github.com/thymus-ops/thymus/internal/qualify/record"
)

// A Venue is where a plan's runs are made: on one engine, or on recordings.
type Venue struct {
	plan   *Plan
	site   *lab.Site // or nil in a rehearsal
	before lab.Inventory
}

// LabsAtOnce is how many an engine can hold. They mostly wait, so that is many for each core.
func LabsAtOnce(engine *docker.Engine) int { return min(64, 12*max(1, engine.Info.CPUs)) }

// OpenVenue takes a survey that the plan has passed. A rehearsal needs neither that nor an engine.
func OpenVenue(ctx context.Context, engine *docker.Engine, plan *Plan, survey *Survey, say func(string)) (v *Venue, err error) {
	if v = (&Venue{plan: plan}); plan.Rehearsal {
		return v, nil
	}
	for _, image := range survey.Pulls {
		say("Pulling " + image)
		if err := engine.Pull(ctx, image); err != nil {
			return nil, fmt.Errorf("pull %s: %w\nRun: docker pull %[1]s, or choose an image that the engine has with --image", image, err)
		}
	}
	Clean(ctx, engine, say)
	if v.before, err = lab.TakeInventory(ctx, engine); err != nil {
		return nil, err
	}
	if v.site, err = lab.Open(ctx, engine, survey.Images, len(survey.Others) > 0); err != nil {
		return nil, err
	}
	for _, e := range plan.Entrants {
		if guest, ok := e.Agent.(*outside.Container); ok {
			guest.Labels = v.site.Labels()
		}
	}
	return v, nil
}

// Clean removes what dead campaigns left on an engine, and says what it did.
func Clean(ctx context.Context, engine *docker.Engine, say func(string)) {
	cleaning, err := lab.Clean(ctx, engine)
	if err != nil {
		say(fmt.Sprintf("Some of what a dead campaign left could not be removed: %v", err))
	}
	if n := len(cleaning.Removed); n > 0 {
		say(fmt.Sprintf("Removed %d objects that a dead campaign left", n))
	}
}

// Scratch makes a folder for a live run whose files go elsewhere.
func (v *Venue) Scratch() (string, error) { return v.site.Scratch() }

// Perform makes a run, with the plan's settings.
func (v *Venue) Perform(ctx context.Context, job qualify.Job) *record.Run {
	job.ImageOverride, job.ShownEnv, job.RemediationAuthorised = v.plan.ImageOverride, v.plan.ShownEnv, v.plan.Consent.Remediation
	if v.site == nil {
		return qualify.Rehearse(ctx, job)
	}
	return qualify.Run(ctx, v.site, job)
}

// Close removes all that the campaign has on the engine, even if ctx is done, and says what else has changed there.
func (v *Venue) Close(ctx context.Context) (e Ending) {
	if v.site == nil {
		return e
	}
	if err := v.site.Close(ctx); err != nil {
		e.Problems = []string{err.Error()}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	after, err := lab.TakeInventory(ctx, v.site.Engine)
	if err != nil {
		e.Taints = []string{fmt.Sprintf("take the last inventory: %v; once the engine answers, run: thymus clean", err)}
	} else if e.InventoryChanges = after.Since(v.before); len(e.InventoryChanges) > 0 && !v.site.Shared {
		e.Taints = []string{"the inventory of a dedicated engine changed"}
	}
	return e
}
