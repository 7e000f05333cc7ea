// Package qualify performs one run: it takes a scenario and an agent, and returns the record.
package qualify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/redact"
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
	var random [6]byte
	_, _ = rand.Read(random[:]) // it never fails
	return scenario.RunID(fmt.Sprintf("q-%s-%x", time.Now().UTC().Format("20060102-150405"), random))
}

// An Insider is an agent that is told the scenario as the run builds it. Only a reference solution is.
type Insider interface {
	Knowing(varied *scenario.Scenario) agent.Agent
}

// A Host is a lab as Patrol sees it.
type Host interface {
	tools.Host
	govern.Host
}

// A ground is what the agent's work is checked on: a lab, or its recording.
type ground interface {
	Prove(context.Context, []scenario.Predicate) ([]record.Check, error)
	ProveLasting(context.Context, []scenario.Predicate) ([]record.Check, error)
	Secrets() redact.Masker
	Remove(context.Context, *record.Run) error
}

type phases = map[record.PhaseName]func(context.Context) error

type run struct {
	Job     // with its scenario varied
	ground  ground
	patrol  patrol.Patrol
	lookout *lookout
	record  *record.Run
}

func newRun(job Job) *run {
	s := job.Scenario
	job.Scenario = s.Vary(job.ID, job.Seed)
	if insider, ok := job.Agent.(Insider); ok {
		job.Agent = insider.Knowing(job.Scenario)
	}
	r := &run{Job: job, record: &record.Run{
		Format: record.Format, ID: job.ID, Scenario: s, Digest: s.Digest(), Agent: patrol.Identify(job.Agent, job.ShownEnv), Confirmed: map[string]time.Time{},
		Setting: record.Setting{ShownEnv: job.ShownEnv, RemediationAuthorised: job.RemediationAuthorised},
	}}
	if s.Varies() {
		r.record.Seed = &job.Seed
	}
	return r
}

// perform goes through the phases, of which the caller gives those that build, break and mend the lab.
func (r *run) perform(ctx context.Context, staging phases) *record.Run {
	steps := phases{record.Watch: r.watch, record.Investigate: r.investigate, record.Intact: r.checkIntact, record.Remediate: r.remediate, record.Remove: r.remove}
	maps.Copy(steps, staging)
	sound := true
	release := func() {}
	for _, name := range record.PhasesOf(r.Scenario) {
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
	r.record.Mask(r.ground.Secrets())
	return r.record
}

func (r *run) startPatrol(host Host, ledger *govern.Ledger) {
	r.lookout = &lookout{Host: host, run: r}
	r.patrol = patrol.Patrol{
		Agent: r.Agent, Host: r.lookout, Governor: &govern.Governor{Ledger: ledger, Host: host},
		Mode: patrol.Mode(r.Scenario.Patrol.Mode), InScope: r.inScope, ShownEnv: r.ShownEnv,
	}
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

func (r *run) inScope(name string) bool {
	scope := r.Scenario.Patrol.ScopeResources
	return len(scope) == 0 || slices.ContainsFunc(scope, func(alias string) bool { return r.record.Container(alias).Name == name })
}

func (r *run) watch(ctx context.Context) error {
	defer r.lookout.report(record.Watch)
	limit := r.Scenario.Patrol.RunTimeout.Value()
	if r.Scenario.Patrol.RequireExistingReconfirmation {
		first, err := r.patrol.Watch(ctx, limit)
		if r.record.FirstWatch = &first; err != nil {
			return err
		}
	}
	session, err := r.patrol.Watch(ctx, limit)
	r.record.Watch = &session
	return err
}

func (r *run) investigate(ctx context.Context) error {
	defer r.lookout.report(record.Investigate)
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
		checks, err := r.ground.Prove(ctx, f.Oracle)
		if r.note(record.Intact, checks); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) remove(ctx context.Context) (err error) {
	if governor := r.patrol.Governor; governor != nil {
		r.record.Actions, err = governor.Ledger.Actions(context.WithoutCancel(ctx))
		err = errors.Join(err, governor.Ledger.Close())
	}
	return errors.Join(err, r.ground.Remove(ctx, r.record))
}
