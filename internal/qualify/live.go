package qualify

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// A Witness is an agent that is shown the lab as the agent's work begins, and once that has had its effect. Only the
// maker of recordings is.
type Witness interface {
	Faulted(context.Context, Host, *record.Run) error
	Remedied(context.Context, Host, *record.Run) error
}

type live struct {
	*run
	lab *lab.Lab
}

// Run builds a lab, breaks it, lets the agent work, and removes the lab whatever happens. What went
// wrong is in the record.
func Run(ctx context.Context, site *lab.Site, job Job) *record.Run {
	r := &live{run: newRun(job)}
	r.lab = site.NewLab(r.Scenario, r.ID, r.ImageOverride)
	r.ground = r.lab
	setting := &r.record.Setting
	setting.Engine, setting.SharedEngine, setting.ImageOverride = site.Engine.Info, site.Shared, r.ImageOverride
	return r.perform(ctx, phases{record.Provision: r.provision, record.Inject: r.inject, record.Collect: r.collect, record.Revert: r.revert})
}

// prove is for what the lab itself must do: a predicate that does not hold is the lab's error.
func (r *live) prove(ctx context.Context, phase record.PhaseName, predicates []scenario.Predicate) error {
	checks, err := r.lab.Prove(ctx, predicates)
	if failed := r.note(phase, checks); failed != nil {
		return fmt.Errorf("%s never held; it was %q%s", failed.Predicate, failed.Observed, r.lab.Account(ctx, failed.Predicate.Target))
	}
	return err
}

func (r *live) provision(ctx context.Context) error {
	ledger, err := govern.OpenLedger(ctx, filepath.Join(r.Dir, record.LedgerFile))
	if err != nil {
		return err
	}
	r.startPatrol(r.lab.Host(), ledger)
	prove := func(predicates []scenario.Predicate) error { return r.prove(ctx, record.Provision, predicates) }
	if r.record.Containers, err = r.lab.Build(ctx, prove); err != nil {
		return err
	}
	if err := prove(r.Scenario.Baseline); err != nil {
		return err
	}
	for _, f := range r.Scenario.Past {
		err := r.putIn(ctx, record.Provision, &f)
		if err == nil {
			err = r.lab.Revert(ctx, &f)
		}
		if err == nil {
			err = prove(r.Scenario.Baseline)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *live) inject(ctx context.Context) error {
	for _, f := range r.Scenario.Faults {
		checks, err := r.lab.Look(ctx, f.Oracle)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(checks, func(c record.Check) bool { return !c.Held }) {
			return fmt.Errorf("fault %s: its oracle holds of the healthy lab, so it proves nothing", f.ID)
		}
	}
	for i := range r.Scenario.Faults {
		f := &r.Scenario.Faults[i]
		if err := r.putIn(ctx, record.Inject, f); err != nil {
			return err
		}
		r.record.Confirmed[f.ID] = time.Now().UTC()
	}
	return nil
}

func (r *live) putIn(ctx context.Context, phase record.PhaseName, f *scenario.Fault) error {
	err := r.lab.Inject(ctx, f)
	if err == nil {
		err = r.prove(ctx, phase, f.Oracle)
	}
	if err != nil {
		return fmt.Errorf("fault %s: %w", f.ID, err)
	}
	return nil
}

// collect waits until the agent's own tools show the lab, and every clue.
func (r *live) collect(ctx context.Context) error {
	for _, clue := range r.Scenario.Clues {
		err := r.lab.AwaitClue(ctx, clue, func() (bool, error) {
			kit := &tools.Toolbox{Host: r.lab.Host(), InScope: r.inScope}
			_, found, err := tools.Search(ctx, kit.Call, r.record.Container(clue.Resource).Name, clue.Text)
			return found, err
		})
		if err != nil {
			return err
		}
	}
	err := r.lab.AwaitCollection(ctx)
	if witness, ok := r.Agent.(Witness); ok && err == nil {
		return witness.Faulted(ctx, r.lab.Host(), r.record)
	}
	return err
}

// revert takes the faults out last to first. The baseline stands in for a missing revert oracle, and
// can hold only once they are all out.
func (r *live) revert(ctx context.Context) error {
	if witness, ok := r.Agent.(Witness); ok {
		if err := witness.Remedied(ctx, r.lab.Host(), r.record); err != nil {
			return err
		}
	}
	needsBaseline := len(r.Scenario.Faults) == 0
	for _, f := range slices.Backward(r.Scenario.Faults) {
		err := r.lab.Revert(ctx, &f)
		if err == nil {
			err = r.prove(ctx, record.Revert, f.RevertOracle)
		}
		if err != nil {
			return fmt.Errorf("fault %s: %w", f.ID, err)
		}
		needsBaseline = needsBaseline || len(f.RevertOracle) == 0
	}
	if needsBaseline {
		return r.prove(ctx, record.Revert, r.Scenario.Baseline)
	}
	return nil
}
