package lab

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/redact"
)

// A Lab is one run's network, volumes and containers.
type Lab struct {
	site     *Site
	engine   *docker.Engine
	scenario *scenario.Scenario
	run      scenario.RunID
	image    string // that overrides the scenario's, or empty
	journal  *journal

	before     Inventory
	networked  bool
	containers []record.Container
	asCreated  []docker.Container // for their secrets
	helpers    int
	injected   time.Time // when the last fault was in, on the engine's clock
}

const networkPrefix = "backend-"

func tokenOfNetwork(name string) string { return strings.TrimPrefix(name, networkPrefix) }

// NewLab names a lab for a scenario that has been varied, and creates nothing yet. The caller must Remove it.
func (s *Site) NewLab(sc *scenario.Scenario, run scenario.RunID, imageOverride string) *Lab {
	return &Lab{site: s, engine: s.Engine, scenario: sc, run: run, image: imageOverride, journal: s.openJournal(run.Token())}
}

func (l *Lab) owner() string { return labLabel + "=" + l.run.Token() }

func (l *Lab) labels() map[string]string {
	return map[string]string{campaignLabel: l.site.id, labLabel: l.run.Token()}
}

func (l *Lab) network() string { return networkOf(l.run) }

func networkOf(run scenario.RunID) string { return networkPrefix + run.Token() }

// built returns the container of an alias, which validation and Build have made sure of.
func (l *Lab) built(alias string) record.Container {
	return (&record.Run{Containers: l.containers}).Container(alias)
}

// Secrets masks those of the lab's containers.
func (l *Lab) Secrets() redact.Masker { return redact.For(l.asCreated) }

// Build creates the network, and starts the containers in their listed order. One that waits for others
// starts once their baseline is proven.
func (l *Lab) Build(ctx context.Context, prove func([]scenario.Predicate) error) (_ []record.Container, err error) {
	if l.before, err = TakeInventory(ctx, l.engine); err != nil {
		return nil, fmt.Errorf("take the inventory: %w", err)
	}
	if err := l.createNetwork(ctx); err != nil {
		return nil, fmt.Errorf("create the network: %w", err)
	}
	for i := range l.scenario.Resources {
		r := &l.scenario.Resources[i]
		if err = prove(l.scenario.BaselineOf(r.Setup.After...)); err == nil {
			err = l.startResource(ctx, r)
		}
		if err != nil {
			return l.containers, err
		}
	}
	return l.containers, nil
}

// createNetwork takes a small subnet from the range reserved for benchmarks. The engine's own pools
// hold about 30 networks, and belong to its other users.
func (l *Lab) createNetwork(ctx context.Context) (err error) {
	ctx, cancel := docker.Uninterrupted(ctx)
	defer cancel()
	for range 50 {
		slot := rand.IntN(1024)
		subnet := netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 19, byte(slot / 4), byte(slot % 4 * 64)}), 26)
		if err = l.engine.CreateNetwork(ctx, l.network(), subnet, l.labels()); !errors.Is(err, docker.ErrSubnetTaken) {
			break
		}
	}
	if l.networked = err == nil; !l.networked {
		return err
	}
	return l.journal.expect("the network's creation", func() bool { return l.journal.opened })
}

func (l *Lab) create(ctx context.Context, spec docker.Spec) (id string, err error) {
	err = l.journal.act(ctx, record.Act{Verb: "create", Container: spec.Name}, func(ctx context.Context) (err error) {
		id, err = l.engine.Create(ctx, spec)
		return err
	})
	return id, err
}

// do makes one of the harness's own changes to a container.
func (l *Lab) do(ctx context.Context, verb string, c record.Container, change func(ctx context.Context, id string) error) error {
	return l.journal.act(ctx, record.Act{Verb: verb, Container: c.Name}, func(ctx context.Context) error { return change(ctx, c.ID) })
}

// Remove tears the lab down, even if ctx is done, and completes the record.
func (l *Lab) Remove(ctx context.Context, r *record.Run) error {
	ctx, cancel := docker.Uninterrupted(ctx)
	defer cancel()
	from, _ := l.journal.now()
	_, err := sweep(ctx, l.engine, l.owner())
	again, errAgain := sweep(ctx, l.engine, l.owner())
	for _, o := range again {
		r.Teardown.SecondPass = append(r.Teardown.SecondPass, describe(o))
	}
	if err = errors.Join(err, errAgain); err == nil && l.networked {
		err = l.journal.expect("the network's removal", func() bool { return l.journal.closed })
	}
	if l.networked {
		after, errAfter := TakeInventory(ctx, l.engine)
		if err = errors.Join(err, errAfter); errAfter == nil {
			r.Teardown.Inventory = after.Since(l.before)
		}
	}
	for _, p := range l.scenario.Teardown.Predicates {
		// The other probes have nothing left to look at.
		if err == nil && l.networked && (p.Probe == scenario.ProbeExists || p.Probe == scenario.ProbeInventory) {
			var check record.Check
			check, err = l.check(ctx, p)
			check.Phase = record.Remove
			r.Checks = append(r.Checks, check)
		}
	}
	r.Journal = l.site.closeJournal(l.run.Token())
	r.Journal.Acts = append(r.Journal.Acts, record.Act{Verb: "destroy", From: from, To: len(r.Journal.Events)})
	return err
}
