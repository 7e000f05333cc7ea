package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify/record"
)

// A journal gathers one lab's events, and wakes whoever waits for a change.
type journal struct {
	mu sync.Mutex
	record.Journal
	opened, closed bool          // the network's creation and removal have been seen, which bracket all else
	changed        chan struct{} // closed and replaced at each event
}

// A resident is a container of one of the site's labs.
type resident struct {
	journal *journal
	name    string
}

const (
	maxEvents  = 100_000
	maxOutside = 50
)

func (j *journal) update(change func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change()
	close(j.changed)
	j.changed = make(chan struct{})
}

func (j *journal) add(e record.Event) {
	j.update(func() {
		if len(j.Events) == maxEvents {
			j.Gap = fmt.Sprintf("the lab raised over %d events", maxEvents)
		} else {
			j.Events = append(j.Events, e)
		}
	})
}

// now returns the number of events so far, and a channel that closes at the next.
func (j *journal) now() (int, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.Events), j.changed
}

// latest returns the time of the last event, of which a lab that was built has some.
func (j *journal) latest() time.Time {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.Events[len(j.Events)-1].Time
}

// lastExitCode is empty for a container that has not ended. The engine forgets the code at each restart.
func (j *journal) lastExitCode(container string) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range slices.Backward(j.Events) {
		if e.Container == container && e.Action == "die" {
			return e.Detail
		}
	}
	return ""
}

// eventDelay is how long an event that is certain to come may take.
const eventDelay = 20 * time.Second

// expect waits until seen is true. If it never is, an event was lost.
func (j *journal) expect(what string, seen func() bool) error {
	timeout := time.After(eventDelay)
	for {
		j.mu.Lock()
		done, gap, changed := seen(), j.Gap, j.changed
		j.mu.Unlock()
		if done {
			return nil
		}
		if gap != "" {
			return errors.New(gap)
		}
		select {
		case <-changed:
		case <-timeout:
			j.update(func() { j.Gap = "the engine sent no event for " + what })
		}
	}
}

// act makes a change, and notes which stretch of events it caused. The stretch ends at the event
// named by the verb, so no clock is compared with the engine's.
func (j *journal) act(ctx context.Context, a record.Act, change func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := docker.Uninterrupted(ctx)
	defer cancel()
	a.From, _ = j.now()
	err := change(ctx)
	if err == nil {
		err = j.expect(a.Verb+" of "+a.Container, func() bool {
			return slices.ContainsFunc(j.Events[a.From:], func(e record.Event) bool {
				return e.Container == a.Container && e.Action == a.Verb && (a.Detail == "" || e.Detail == a.Detail)
			})
		})
	}
	j.update(func() {
		a.To = len(j.Events)
		j.Acts = append(j.Acts, a)
	})
	if err != nil {
		return fmt.Errorf("%s %s: %w", a.Verb, a.Container, err)
	}
	return nil
}

// watch hands each event to its lab. A break in the stream spoils the labs that are open, and no later ones.
func (s *Site) watch(ctx context.Context, next func() (docker.Event, error)) {
	for {
		e, err := next()
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			s.dispatch(e)
			continue
		}
		time.Sleep(200 * time.Millisecond)
		next = s.Engine.Events(ctx)
		s.mu.Lock()
		for _, j := range s.journals {
			j.update(func() { j.Gap = fmt.Sprintf("the engine's event stream broke: %v", err) })
		}
		s.mu.Unlock()
	}
}

func (s *Site) dispatch(e docker.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.Kind == docker.KindNetwork {
		s.dispatchNetwork(e)
		return
	}
	event := record.Event{Time: e.Time, Action: e.Action, Detail: e.Detail}
	switch e.Action {
	case "exec_start", "exec_die":
		return // exec_create says all that matters
	case "exec_create":
		event.Action = "exec"
	case "die":
		event.Detail = e.Attributes["exitCode"]
	}
	if j := s.journals[e.Attributes[labLabel]]; j != nil && e.Action == "create" {
		s.residents[e.ID] = resident{j, e.Attributes["name"]}
	}
	if r, ours := s.residents[e.ID]; ours {
		event.Container = r.name
		r.journal.add(event)
		return
	}
	// Others' healthchecks look like any exec, so only changes of state are kept.
	if e.Attributes[campaignLabel] == "" && event.Action != "exec" && record.Mutates(event.Action) {
		event.Container = e.Attributes["name"]
		for _, j := range s.journals {
			j.update(func() { j.Outside = append(j.Outside, event)[:min(len(j.Outside)+1, maxOutside)] })
		}
	}
}

func (s *Site) dispatchNetwork(e docker.Event) {
	network, container := e.Attributes["name"], e.Attributes["container"]
	event := record.Event{Time: e.Time, Container: container, Action: e.Action, Detail: network}
	if r, ours := s.residents[container]; ours {
		event.Container = r.name
		r.journal.add(event)
		return
	}
	j := s.journals[tokenOfNetwork(network)]
	switch {
	case j == nil:
	case container != "":
		j.add(event) // a stranger has joined the lab
	default:
		j.update(func() { j.opened, j.closed = j.opened || e.Action == "create", j.closed || e.Action == "destroy" })
	}
}

func (s *Site) openJournal(token string) *journal {
	j := &journal{Journal: record.Journal{Network: networkPrefix + token}, changed: make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.journals[token] = j
	return j
}

func (s *Site) closeJournal(token string) record.Journal {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := s.journals[token]
	delete(s.journals, token)
	for id, r := range s.residents {
		if r.journal == j {
			delete(s.residents, id)
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.Journal
}
