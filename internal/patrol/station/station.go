// Package station is Patrol on duty. One loop compares the host with the casebook, and starts whatever
// is due. It remembers nothing that matters, so starting after a crash is just the next turn of the loop.
package station

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/live"
)

// Config is how a station works.
type Config struct {
	Agent    agent.Agent
	Sessions int // of the agent at once
	ShownEnv []string
	Mode     patrol.Mode
	Autonomy Autonomy
	Sweep    time.Duration
	Log      *slog.Logger
	Alert    func(casebook.Event) // hears of Patrol's own troubles, which cannot rely on the ledger; or nil
}

// A Station is used once: Begin, and then Run or Once. Only Status is for other goroutines.
type Station struct {
	Config
	book     *casebook.Book
	host     *live.Host
	governor *govern.Governor
	identity agent.Identity
	began    time.Time
	status   atomic.Pointer[Status]

	jobs     sync.WaitGroup
	finished chan func() // what the loop must do as each job ends
	busy     map[string]bool
	sessions int                 // at work
	begun    int                 // ever
	watches  map[string]*attempt // by situation
	stalled  map[string]*attempt // the investigations that could not be finished, by finding
	troubles map[string]*Trouble
	absent   map[string]time.Time // since when, by finding
	actAgain time.Time
	lasting  bool // it is not a single look

	logged     govern.Head
	blindSpots string
}

// Begin records the start of a shift. Its caller must have the book's duty.
func Begin(ctx context.Context, book *casebook.Book, host *live.Host, config Config) (*Station, error) {
	s := &Station{
		Config: config, book: book, host: host, governor: book.Governor(host), identity: patrol.Identify(config.Agent, config.ShownEnv), began: time.Now(),
		finished: make(chan func()), busy: map[string]bool{}, watches: map[string]*attempt{}, stalled: map[string]*attempt{}, troubles: map[string]*Trouble{},
	}
	s.status.Store(&Status{View: host.View()})
	state, err := book.State(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkEngine(ctx, state, host); err != nil {
		return nil, err
	}
	s.logged = state.Head
	shift := casebook.Shift{Mode: s.Mode, Agent: s.identity, Engine: host.Info.Host, Scope: host.Scope.String(), Earned: s.Autonomy.Earned, Unearned: s.Autonomy.Unearned}
	entries := []govern.Entry{casebook.Entry(casebook.Started, "", casebook.Own("%s", shift.Describe()), shift)}
	lost := slices.DeleteFunc(slices.Clone(state.Earned), func(capability string) bool { return slices.Contains(shift.Earned, capability) })
	if s.Mode == patrol.Autonomous && len(lost) > 0 {
		said := casebook.Own("Autonomy is withdrawn for %s: %s", strings.Join(lost, ", "), shift.Unearned[lost[0]])
		entries = append(entries, casebook.Entry(casebook.AutonomyWithdrawn, "", said, nil))
	}
	if err := book.Write(ctx, entries...); err != nil {
		return nil, fmt.Errorf("write to the ledger: %w", err)
	}
	return s, nil
}

// checkEngine keeps another engine from closing this one's findings, as if their containers were gone.
func checkEngine(ctx context.Context, state *casebook.State, host *live.Host) error {
	open := state.OpenFindings()
	if state.Shift.Engine == host.Info.Host || len(open) == 0 || slices.ContainsFunc(open, func(f *casebook.Finding) bool {
		_, err := host.Inspect(ctx, f.ResourceID)
		return err == nil // the same engine, by another address
	}) {
		return nil
	}
	return fmt.Errorf("this folder has open findings on the engine at %s; give each engine its own --data", state.Shift.Engine)
}

const (
	// tick is how soon another process's entry in the ledger is noticed.
	tick = 500 * time.Millisecond
	// gather lets the events of one change arrive together.
	gather = 100 * time.Millisecond
)

// Run patrols until ctx is done. An execution that has begun is then let finish.
func (s *Station) Run(ctx context.Context) {
	s.lasting = true
	s.jobs.Go(func() { s.host.Listen(ctx) })
	s.loop(ctx, func(*turn) bool { return false })
	ctx = context.WithoutCancel(ctx)
	s.record(ctx, casebook.Entry(casebook.Stopped, "", casebook.Own("Patrol has stopped"), nil))
	if state, err := s.book.State(ctx); err == nil {
		s.log(ctx, state)
	}
}

// Once does all that is due, and fails if anything kept it from looking.
func (s *Station) Once(ctx context.Context) (err error) {
	const patience = 10 * time.Second // for a container that has just become well
	s.loop(ctx, func(t *turn) bool {
		return len(s.busy) == 0 && (t == nil || !t.recovering || time.Since(s.began) > patience)
	})
	for _, trouble := range s.Status().Troubles {
		err = errors.Join(err, errors.New(trouble.Text))
	}
	return errors.Join(ctx.Err(), err)
}

func (s *Station) loop(ctx context.Context, isOver func(*turn) bool) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for ctx.Err() == nil {
		t := s.takeTurn(ctx)
		if t != nil && t.wrote {
			continue // more may follow from that at once
		}
		if isOver(t) {
			break
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		case <-s.host.Woken():
			_ = s.host.Await(ctx, gather)
		case settle := <-s.finished:
			settle()
		}
	}
	for len(s.busy) > 0 {
		(<-s.finished)()
	}
	s.jobs.Wait()
}

// A turn is the casebook and the host at one moment.
type turn struct {
	*casebook.State
	view *live.View
	open map[string]*casebook.Finding // by the container's name

	wrote      bool // so the state is already out of date
	recovering bool // something will be due soon, with no event
}

// takeTurn returns nil if the ledger or the engine could not be read.
func (s *Station) takeTurn(ctx context.Context) (t *turn) {
	defer func() { s.publish(ctx, t) }()
	state, err := s.book.State(ctx)
	if s.noteTrouble(ctx, "reading", "Patrol has stopped working", err); err != nil {
		return nil
	}
	if trouble := s.troubles["writing"]; trouble != nil {
		s.record(ctx, casebook.Entry(casebook.Writable, "", casebook.Own("The ledger can be written, after failing at %s", trouble.Since.Format(time.RFC3339)), nil))
	}
	s.log(ctx, state)
	t = &turn{State: state, open: map[string]*casebook.Finding{}}
	for _, f := range state.OpenFindings() {
		t.open[f.Resource] = f
	}
	t.view, err = s.host.Refresh(ctx, s.Sweep, s.awaited(t)...)
	if s.noteTrouble(ctx, "engine", "Patrol cannot see the engine", err); err != nil {
		return nil
	}
	s.noteTrouble(ctx, "containers", "Patrol cannot see some containers", t.view.Unread())
	s.tendActions(ctx, t)
	if t.Pause.Holds() {
		s.host.Vanished() // a deploy's
		return t
	}
	s.noteTrouble(ctx, "scope", "Patrol is watching nothing", s.host.Scope.Unmatched(t.view))
	s.tendFindings(ctx, t)
	if s.troubles["writing"] == nil { // or the agent's work would be lost
		s.watch(ctx, t)
		s.investigate(ctx, t)
	}
	return t
}

// start runs a job beside the loop, and holds some names until the loop has heard how it went.
func (s *Station) start(holds []string, job func() (settle func())) {
	for _, name := range holds {
		s.busy[name] = true
	}
	s.jobs.Go(func() {
		settle := job()
		s.finished <- func() {
			for _, name := range holds {
				delete(s.busy, name)
			}
			settle()
		}
	})
}

func (s *Station) record(ctx context.Context, entries ...govern.Entry) bool {
	return s.wrote(ctx, s.book.Write(ctx, entries...))
}

// wrote notes how a write to the ledger went. A refusal shows nothing about the ledger.
func (s *Station) wrote(ctx context.Context, err error) bool {
	if !errors.Is(err, govern.ErrRefused) {
		s.noteTrouble(ctx, "writing", "Patrol cannot write its ledger, so it will do nothing", err)
	}
	return err == nil
}
