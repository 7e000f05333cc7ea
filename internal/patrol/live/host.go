// Package live is a real Docker host as Patrol sees it: kept current by events, and checked by sweeps.
package live

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/internal/docker"
)

// A Host serves Patrol's tools and governor. Only one goroutine may call Refresh.
type Host struct {
	*docker.Engine
	Scope Scope

	view       atomic.Pointer[View]
	known      map[string]*sighting // by id
	vanished   []string
	incomplete bool // some of those are unread
	woken      chan struct{}

	mu        sync.Mutex
	touched   map[string]bool
	endings   map[string]ending
	signalled map[string]time.Time
	crashed   map[string]string // exit codes
	behind    bool              // events may have been missed
	deaf      error             // why none are coming
}

type sighting struct {
	docker.Container
	ending ending
	unread bool
}

// NewHost reads nothing yet.
func NewHost(engine *docker.Engine, scope Scope) *Host {
	h := &Host{Engine: engine, Scope: scope, woken: make(chan struct{}, 1), touched: map[string]bool{}, endings: map[string]ending{}, crashed: map[string]string{}, signalled: map[string]time.Time{}, behind: true}
	h.view.Store(new(View))
	return h
}

// telling are the events that can change a judgement. Leaving out the healthchecks' own keeps a quiet host free.
var telling = []string{"create", "start", "kill", "stop", "die", "oom", "destroy", "pause", "unpause", "rename", "update", "health_status", "connect", "disconnect"}

// Woken receives when there is something for Refresh to read.
func (h *Host) Woken() <-chan struct{} { return h.woken }

func (h *Host) note(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
	select {
	case h.woken <- struct{}{}:
	default:
	}
}

// Doubt makes the next Refresh a sweep, for a change that no event may have told of.
func (h *Host) Doubt() { h.note(func() { h.behind = true }) }

// Listen follows the engine's events until ctx is done. A sweep follows each subscription, so a gap loses nothing that lasts.
func (h *Host) Listen(ctx context.Context) {
	for ctx.Err() == nil {
		subscription, cancel := context.WithCancel(ctx)
		next := h.Events(subscription, telling...)
		h.note(func() { h.behind, h.deaf = true, nil })
		event, err := next()
		for ; err == nil; event, err = next() {
			h.note(func() { h.hear(&event) })
		}
		cancel()
		h.note(func() {
			h.deaf = err
			// A container may be stopped and started unheard, so only what is already known still holds.
			clear(h.endings)
		})
		_ = h.Await(ctx, time.Second)
	}
}

// diesWithin is how long a signal explains an exit. A container may survive one, and crash days later.
const diesWithin = 2 * time.Minute

func (h *Host) hear(e *docker.Event) {
	id := e.ID
	if e.Kind == docker.KindNetwork {
		id = e.Attributes["container"]
	}
	if id == "" {
		return
	}
	h.touched[id] = true
	isReload := slices.Contains([]string{"1", "10", "12", "28"}, e.Attributes["signal"]) // HUP, USR1, USR2 and WINCH
	switch {
	case e.Action == "start" || e.Action == "destroy":
		delete(h.endings, id)
		delete(h.signalled, id)
	case e.Action == "kill" && !isReload:
		h.signalled[id] = e.Time
	case e.Action == "stop" || e.Action == "die" && e.Time.Sub(h.signalled[id]) < diesWithin:
		h.endings[id] = asked
	case e.Action == "die" && h.endings[id] != asked:
		if h.endings[id] = unasked; e.Attributes["exitCode"] != "0" {
			h.crashed[id] = e.Attributes["exitCode"]
		}
	}
}

// rereadWithin is how soon a sweep follows one in which the engine did not answer for some container.
const rereadWithin = 30 * time.Second

// due returns the containers to read, and whether they are all that there are.
func (h *Host) due(ctx context.Context, every time.Duration, ids []string) (wanted []docker.Container, isSweep bool, err error) {
	if h.incomplete {
		every = min(every, rereadWithin)
	}
	h.mu.Lock()
	deaf, isSweep := h.deaf, h.behind || time.Since(h.View().Swept) >= every
	ids, h.behind = slices.AppendSeq(ids, maps.Keys(h.touched)), false
	clear(h.touched)
	h.mu.Unlock()
	if deaf != nil {
		return nil, false, fmt.Errorf("its event stream has broken: %w", deaf) // a sweep follows its return
	}
	if !isSweep {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			wanted = append(wanted, docker.Container{ID: id})
		}
		return wanted, false, nil
	}
	limited, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	if wanted, err = h.List(limited, ""); err != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.behind = true
		return nil, false, fmt.Errorf("list its containers: %w", err)
	}
	return wanted, true, nil
}

// Refresh reads again the containers that events have named and those with the given ids, or all if the last sweep is older than every.
func (h *Host) Refresh(ctx context.Context, every time.Duration, ids ...string) (*View, error) {
	wanted, isSweep, err := h.due(ctx, every, ids)
	if err != nil {
		return nil, err
	}
	h.noteVanished()
	known, swept, changed := h.known, h.View().Swept, isSweep
	if isSweep {
		known, swept, h.incomplete = map[string]*sighting{}, time.Now(), false
	}
	for i, seen := range h.look(ctx, wanted) {
		id := wanted[i].ID
		changed, h.incomplete = changed || !reflect.DeepEqual(seen, known[id]), h.incomplete || seen != nil && seen.unread
		if known[id] = seen; seen == nil || seen.Name == "" {
			delete(known, id)
		}
	}
	if h.known = known; changed {
		h.view.Store(newView(known, h.Scope, swept))
	}
	return h.View(), ctx.Err()
}

// noteVanished catches a service that was run with --rm, of which a crash leaves nothing to inspect.
func (h *Host) noteVanished() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, code := range h.crashed {
		if c := h.known[id]; c != nil && c.AutoRemove && (c.Healthcheck != nil || time.Since(c.StartedAt) > 10*time.Minute) {
			if s := h.View().Find(c.Name); s != nil && s.InScope {
				h.vanished = append(h.vanished, fmt.Sprintf("%s exited with code %s, and the engine has removed it", c.Name, code))
			}
		}
	}
	clear(h.crashed)
}

// Vanished says what has become of such services since it was last asked. It is for Refresh's goroutine.
func (h *Host) Vanished() (news []string) {
	news, h.vanished = h.vanished, nil
	return news
}

// look returns nil for each container that is gone.
func (h *Host) look(ctx context.Context, wanted []docker.Container) []*sighting {
	all := make([]*sighting, len(wanted))
	var lookers errgroup.Group
	lookers.SetLimit(4)
	for i := range wanted {
		lookers.Go(func() error {
			c, err := h.Inspect(ctx, wanted[i].ID)
			switch before := h.known[wanted[i].ID]; {
			case err == nil:
				all[i] = &sighting{Container: c, ending: h.endingOf(&c, before)}
			case docker.IsNotFound(err):
			case before != nil:
				all[i] = &sighting{before.Container, before.ending, true}
			default:
				all[i] = &sighting{Container: wanted[i], unread: true}
			}
			return nil
		})
	}
	_ = lookers.Wait() // none fails
	return all
}

func (h *Host) endingOf(c *docker.Container, before *sighting) ending {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.endings[c.ID] == unseen && before != nil && !before.Running && before.FinishedAt.Equal(c.FinishedAt) {
		return before.ending
	}
	return h.endings[c.ID]
}

// View returns what Refresh last read.
func (h *Host) View() *View { return h.view.Load() }

// Containers returns those in view.
func (h *Host) Containers(context.Context) ([]docker.Container, error) {
	return h.View().containers, nil
}

// answerWithin keeps one wedged container from stopping the watch over the rest.
const answerWithin = 8 * time.Second

// Inspect asks the engine, and not the view.
func (h *Host) Inspect(ctx context.Context, id string) (docker.Container, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	return h.Engine.Inspect(ctx, id)
}

// Logs gives the engine's refusal as the output, since a container that keeps none must still be judged.
func (h *Host) Logs(ctx context.Context, c *docker.Container, lines int) (string, error) {
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	text, err := h.Engine.Logs(limited, c, lines)
	if err != nil {
		return "(its output is not available: " + err.Error() + ")", ctx.Err()
	}
	return text, nil
}

// Now returns the time.
func (*Host) Now() time.Time { return time.Now() }

// Await waits.
func (*Host) Await(ctx context.Context, longest time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(longest):
		return nil
	}
}
