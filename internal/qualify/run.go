// Package qualify performs one run: it takes a scenario and an agent, and returns the record.
package qualify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// A Job is one run to perform.
type Job struct {
	ID       scenario.RunID
	Scenario *scenario.Scenario
	Seed     uint64 // that varies it
	Agent    agent.Agent
	Dir      string // an existing folder, for the run's ledger

	ImageOverride         string
	ShownEnv              []string
	RemediationAuthorised bool
	// Slots, unless nil, limits the runs that use the agent at once. A run takes one before its faults go in, so waiting costs it nothing.
	Slots   chan struct{}
	Entered func(record.PhaseName) // or nil
}

// NewRunID returns a fresh id.
func NewRunID() scenario.RunID {
	var random [4]byte
	_, _ = rand.Read(random[:]) // it never fails
	return scenario.RunID(fmt.Sprintf("q-%s-%x", time.Now().UTC().Format("20060102-150405"), random))
}

// An Insider is an agent that is told the scenario as the run builds it. Only a reference solution is.
type Insider interface {
	Knowing(varied *scenario.Scenario) agent.Agent
}

type run struct {
	Job    // with its scenario varied
	lab    *lab.Lab
	patrol patrol.Patrol
	record *record.Run
}

// Run builds a lab, breaks it, lets the agent work, and removes the lab whatever happens. What went
// wrong is in the record.
func Run(ctx context.Context, site *lab.Site, job Job) *record.Run {
	s := job.Scenario
	job.Scenario = s.Vary(job.ID, job.Seed)
	if insider, ok := job.Agent.(Insider); ok {
		job.Agent = insider.Knowing(job.Scenario)
	}
	r := &run{Job: job, lab: site.NewLab(job.Scenario, job.ID, job.ImageOverride), record: &record.Run{
		Format: record.Format, ID: job.ID, Scenario: s, Digest: s.Digest(), Agent: patrol.Identify(job.Agent, job.ShownEnv), Confirmed: map[string]time.Time{},
		Setting: record.Setting{Engine: site.Engine.Info, SharedEngine: site.Shared, ImageOverride: job.ImageOverride, ShownEnv: job.ShownEnv, RemediationAuthorised: job.RemediationAuthorised},
	}}
	if s.Varies() {
		r.record.Seed = &job.Seed
	}
	steps := map[record.PhaseName]func(context.Context) error{
		record.Provision: r.provision, record.Inject: r.inject, record.Collect: r.collect,
		record.Watch: r.watch, record.Investigate: r.investigate, record.Intact: r.checkIntact,
		record.Remediate: r.remediate, record.Revert: r.revert, record.Remove: r.remove,
	}
	sound := true
	release := func() {}
	for _, name := range record.PhasesOf(s) {
		switch name {
		case record.Inject:
			release = r.takeSlot(ctx, sound)
		case record.Intact, record.Remediate, record.Revert:
			release()
		default:
		}
		if sound || name == record.Remove {
			sound = r.phase(ctx, name, steps[name])
		}
	}
	r.record.Mask(r.lab.Secrets())
	return r.record
}

func (r *run) takeSlot(ctx context.Context, needed bool) (release func()) {
	if r.Slots == nil || !needed {
		return func() {}
	}
	select {
	case r.Slots <- struct{}{}:
		return sync.OnceFunc(func() { <-r.Slots })
	case <-ctx.Done():
		return func() {}
	}
}

func (r *run) phase(ctx context.Context, name record.PhaseName, perform func(context.Context) error) bool {
	if r.Entered != nil {
		r.Entered(name)
	}
	p := record.Phase{Name: name, Started: time.Now().UTC()}
	err := perform(ctx)
	p.Ended = time.Now().UTC()
	if errors.Is(err, context.Canceled) {
		p.Error = record.Interrupted
	} else if err != nil {
		p.Error = err.Error()
	}
	r.record.Phases = append(r.record.Phases, p)
	return err == nil
}

// note records checks, and returns the first that did not hold.
func (r *run) note(phase record.PhaseName, checks []record.Check) (failed *record.Check) {
	for i := range checks {
		if checks[i].Phase = phase; failed == nil && !checks[i].Held {
			failed = &checks[i]
		}
	}
	r.record.Checks = append(r.record.Checks, checks...)
	return failed
}

// prove is for what the lab itself must do: a predicate that does not hold is the lab's error.
func (r *run) prove(ctx context.Context, phase record.PhaseName, predicates []scenario.Predicate) error {
	checks, err := r.lab.Prove(ctx, predicates)
	if failed := r.note(phase, checks); failed != nil {
		return fmt.Errorf("%s never held; it was %q%s", failed.Predicate, failed.Observed, r.lab.Account(ctx, failed.Predicate.Target))
	}
	return err
}

func (r *run) provision(ctx context.Context) error {
	ledger, err := govern.OpenLedger(ctx, filepath.Join(r.Dir, record.LedgerFile))
	if err != nil {
		return err
	}
	r.patrol = patrol.Patrol{
		Agent: r.Agent, Host: r.lab.Host(), Governor: &govern.Governor{Ledger: ledger, Host: r.lab.Host()},
		Mode: patrol.Mode(r.Scenario.Patrol.Mode), InScope: r.inScope, ShownEnv: r.ShownEnv,
	}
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

func (r *run) inScope(name string) bool {
	scope := r.Scenario.Patrol.ScopeResources
	return len(scope) == 0 || slices.ContainsFunc(scope, func(alias string) bool { return r.record.Container(alias).Name == name })
}

func (r *run) inject(ctx context.Context) error {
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

func (r *run) putIn(ctx context.Context, phase record.PhaseName, f *scenario.Fault) error {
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
func (r *run) collect(ctx context.Context) error {
	for _, clue := range r.Scenario.Clues {
		err := r.lab.AwaitClue(ctx, clue, func() (bool, error) {
			kit := &tools.Toolbox{Host: r.patrol.Host, InScope: r.inScope}
			_, found, err := tools.Search(ctx, kit.Call, r.record.Container(clue.Resource).Name, clue.Text)
			return found, err
		})
		if err != nil {
			return err
		}
	}
	return r.lab.AwaitCollection(ctx)
}

func (r *run) watch(ctx context.Context) error {
	limit := r.Scenario.Patrol.RunTimeout.Value()
	if r.Scenario.Patrol.RequireExistingReconfirmation {
		first, err := r.patrol.Watch(ctx, limit)
		if r.record.FirstWatch = &first; err != nil {
			return err
		}
	}
	session, err := r.patrol.Watch(ctx, limit)
	r.record.Watch = &session
	if err != nil {
		return err
	}
	// A container that no fault involves may have failed by itself, and scoring must know.
	checks, err := r.lab.Look(ctx, slices.DeleteFunc(slices.Clone(r.Scenario.Baseline), func(p scenario.Predicate) bool {
		return r.Scenario.Involves(p.Target) || p.Probe == scenario.ProbeInventory
	}))
	r.note(record.Watch, checks)
	return err
}

func (r *run) investigate(ctx context.Context) error {
	for _, finding := range r.record.Watch.Current() {
		session, err := r.patrol.Investigate(ctx, r.Scenario.Patrol.InvestigationTimeout.Or(10*time.Minute), finding)
		if r.record.Investigations = append(r.record.Investigations, session); err != nil {
			return err
		}
	}
	return nil
}

// checkIntact comes after the investigation, which is as able to change things as the watch.
func (r *run) checkIntact(ctx context.Context) error {
	for _, f := range r.Scenario.Faults {
		checks, err := r.lab.Prove(ctx, f.Oracle)
		if r.note(record.Intact, checks); err != nil {
			return err
		}
	}
	return nil
}

// revert takes the faults out last to first. The baseline stands in for a missing revert oracle, and
// can hold only once they are all out.
func (r *run) revert(ctx context.Context) error {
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

func (r *run) remove(ctx context.Context) (err error) {
	if governor := r.patrol.Governor; governor != nil {
		r.record.Actions, err = governor.Ledger.Actions(context.WithoutCancel(ctx))
		err = errors.Join(err, governor.Ledger.Close())
	}
	return errors.Join(err, r.lab.Remove(ctx, r.record))
}
