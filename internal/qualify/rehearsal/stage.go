package rehearsal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/redact"
)

// A Stage stands in for one run's lab. It shows the faulted frame until the remedy has been carried out.
type Stage struct {
	varied *scenario.Scenario
	run    scenario.RunID
	tape   *Tape
	parts  []*part // in order of name

	mu         sync.Mutex
	containers []docker.Container // of each part
	changes    []string
	skipped    time.Duration
}

// NewStage returns an empty one, for a scenario that has been varied.
func NewStage(varied *scenario.Scenario, run scenario.RunID) *Stage {
	return &Stage{varied: varied, run: run}
}

// Set fills the stage from the tape of a record's scenario, and notes its containers there.
func (s *Stage) Set(r *record.Run) (err error) {
	if s.tape, err = find(s.varied.ID, r.Digest); err != nil {
		return err
	}
	r.Setting.Engine = docker.Info{Version: s.tape.Engine, Host: "no host", FoundBy: "a recording"}
	for i := range s.varied.Resources {
		resource := &s.varied.Resources[i]
		tape, recorded := s.tape, resource.Alias
		if decoy, is := s.varied.Drawn.Decoys[recorded]; is {
			if tape, err = load(scenario.DecoysID); err != nil {
				return err
			}
			recorded = decoy
		}
		p := newPart(tape, recorded, s.varied, resource, s.run)
		s.parts, r.Containers = append(s.parts, p), append(r.Containers, record.Container{Alias: resource.Alias, Name: resource.Name, ID: p.id})
	}
	slices.SortFunc(s.parts, func(a, b *part) int { return cmp.Compare(a.resource.Name, b.resource.Name) })
	for _, p := range s.parts {
		s.containers = append(s.containers, p.container(&p.tape.Faulted, time.Now()))
	}
	return nil
}

// Containers returns them all.
func (s *Stage) Containers(context.Context) ([]docker.Container, error) { return s.shown(), nil }

func (s *Stage) shown() []docker.Container {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.containers)
}

// place is that of an id that the stage itself gave out.
func (s *Stage) place(id string) int {
	return slices.IndexFunc(s.parts, func(p *part) bool { return p.id == id })
}

// Inspect returns one.
func (s *Stage) Inspect(_ context.Context, id string) (docker.Container, error) {
	return s.shown()[s.place(id)], nil
}

// Logs returns the end of a container's output.
func (s *Stage) Logs(_ context.Context, c *docker.Container, lines int) (string, error) {
	log := s.parts[s.place(c.ID)].log()
	return strings.Join(log[max(0, len(log)-lines):], "\n"), nil
}

// CountRecentLines gives the count that was recorded.
func (s *Stage) CountRecentLines(_ context.Context, c *docker.Container, _ time.Duration, limit int) (int, error) {
	p := s.parts[s.place(c.ID)]
	return min(limit, p.tape.Logs[p.recorded].Recent), nil
}

// Now runs as the real clock does, but for the waits that were skipped.
func (s *Stage) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Add(s.skipped)
}

// Await skips the wait, since nothing changes by itself.
func (s *Stage) Await(ctx context.Context, longest time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.skipped += longest
	return ctx.Err()
}

// Restart plays a restart.
func (s *Stage) Restart(_ context.Context, id string) error { return s.change("restart", id) }

// Start plays a start.
func (s *Stage) Start(_ context.Context, id string) error { return s.change("start", id) }

// Stop plays a stop.
func (s *Stage) Stop(_ context.Context, id string) error { return s.change("stop", id) }

// Unpause plays an unpause.
func (s *Stage) Unpause(_ context.Context, id string) error { return s.change("unpause", id) }

// Attach plays a reconnection.
func (s *Stage) Attach(_ context.Context, _, id string, _ ...string) error {
	return s.change("connect", id)
}

// SetLimits plays a change of limits.
func (s *Stage) SetLimits(_ context.Context, id string, _ docker.Limits) error {
	return s.change("update", id)
}

func (s *Stage) change(verb, id string) error {
	now := s.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	target, remedy, made := s.parts[s.place(id)].resource, govern.FindCapability(s.tape.Remedy), len(s.changes)
	if remedy == nil || made == len(remedy.Changes) || verb != remedy.Changes[made] || target.Alias != s.varied.Remediation.ActionTarget {
		return fmt.Errorf("the recording has no %s of %s", verb, target.Name)
	}
	if s.changes = append(s.changes, verb); len(s.changes) == len(remedy.Changes) {
		for i, p := range s.parts {
			if p.tape == s.tape {
				s.containers[i] = p.container(&s.tape.Remedied, now)
			}
		}
	}
	return nil
}

// Prove observes each predicate once, since waiting would change nothing.
func (s *Stage) Prove(_ context.Context, predicates []scenario.Predicate) (checks []record.Check, _ error) {
	shown := s.shown()
	for _, predicate := range predicates {
		i := slices.IndexFunc(s.parts, func(p *part) bool { return p.resource.Alias == predicate.Target })
		checks = append(checks, lab.Observe(predicate, &shown[i], s.run))
	}
	return checks, nil
}

// ProveLasting is Prove: the remedied frame is from after the fix had lasted.
func (s *Stage) ProveLasting(ctx context.Context, predicates []scenario.Predicate) ([]record.Check, error) {
	return s.Prove(ctx, predicates)
}

// Secrets masks those of the containers.
func (s *Stage) Secrets() redact.Masker { return redact.For(s.shown()) }

// Remove has nothing to remove.
func (*Stage) Remove(context.Context, *record.Run) error { return nil }
