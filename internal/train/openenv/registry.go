package openenv

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
)

// A registry holds the open sessions within their limits of number and idle time.
type registry struct {
	spec     *Spec
	capacity int
	idle     time.Duration

	// clock counts sweeps. Reading it is cheaper than asking the time at every message.
	clock atomic.Int64

	mu       sync.Mutex
	sessions map[string]*session
}

// A session ends in the first sweep after it has been idle for this many.
const sweepsPerIdleLimit = 20

func (r *registry) touch(s *session) { s.lastUsed.Store(r.clock.Load()) }

// A capacityError refuses a new session.
type capacityError struct{ capacity int }

func (e capacityError) Error() string {
	return fmt.Sprintf("the server is at capacity, with %d sessions open; close one, reuse one by resetting it, or raise --max-sessions", e.capacity)
}

// create opens a session, under a new id if id is empty.
func (r *registry) create(id string) (*session, error) {
	s := &session{id: id, issued: id == "", spec: r.spec, env: r.spec.New()}
	if s.issued {
		s.id = uuid.NewString()
	}
	r.touch(s)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sessions[s.id] != nil {
		return nil, errTaken(id)
	}
	if len(r.sessions) >= r.capacity && !r.evictFinished() {
		return nil, &failure{atCapacity, capacityError{r.capacity}}
	}
	r.sessions[s.id] = s
	return s, nil
}

func errTaken(id string) error {
	return inUse.errorf("episode %.80q is still being played; choose another episode_id, leave it out, or POST /close first", id)
}

// evictFinished drops an old session whose episode has ended and that no socket holds. It settles
// for the oldest of the first few, so that a server full of them stays quick.
func (r *registry) evictFinished() bool {
	var oldest *session
	candidates := 0
	for _, s := range r.sessions {
		if s.hangUp != nil || !s.done.Load() {
			continue
		}
		if oldest == nil || s.lastUsed.Load() < oldest.lastUsed.Load() {
			oldest = s
		}
		if candidates++; candidates == 64 {
			break
		}
	}
	if oldest != nil {
		delete(r.sessions, oldest.id)
	}
	return oldest != nil
}

func (r *registry) find(id string) (*session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.findLocked(id)
}

func (r *registry) findLocked(id string) (*session, error) {
	s := r.sessions[id]
	if s == nil {
		return nil, notFound.errorf("no session %.80q: it was never opened, was closed, finished and made room for another, "+
			"was idle for over %s, or is a socket's episode, which only that socket plays", id, r.idle)
	}
	r.touch(s)
	return s, nil
}

// findEpisode also finds a socket's session by the id of the episode that it is playing.
func (r *registry) findEpisode(id string) (*session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	found, err := r.findLocked(id)
	if err == nil && found.issued {
		return found, nil
	}
	for _, s := range r.sessions {
		if episode := s.episode.Load(); s == found || episode == nil || *episode != id {
			continue
		}
		if found != nil {
			return nil, inUse.errorf("several clients are playing an episode %.80q; reset each with an episode_id of its own", id)
		}
		found, err = s, nil
	}
	return found, err
}

// attach gives a session to a socket. With owns, the session ends when the socket does.
func (r *registry) attach(id string, owns bool, hangUp func()) (*session, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, err := r.findLocked(id)
	if err != nil {
		return nil, err
	}
	if s.hangUp != nil {
		return nil, inUse.errorf("session %.80q already has a socket", id)
	}
	s.hangUp, s.closing = hangUp, owns
	return s, nil
}

func (r *registry) detach(s *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.hangUp = nil; s.closing && r.sessions[s.id] == s {
		delete(r.sessions, s.id)
	}
}

// close ends a session, and reports false if that has to wait for its socket.
func (r *registry) close(id string) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, err := r.findLocked(id)
	if err != nil {
		return false, err
	}
	if s.closing = true; s.hangUp == nil {
		delete(r.sessions, id)
	}
	return s.hangUp == nil, nil
}

// sweepUntil ends idle sessions until ctx is done, and then all of them.
func (r *registry) sweepUntil(ctx context.Context) {
	ticker := time.NewTicker(r.idle / sweepsPerIdleLimit)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			r.endUsedBefore(r.clock.Add(1) - sweepsPerIdleLimit)
		case <-ctx.Done():
			r.endUsedBefore(r.clock.Load() + 1)
			return
		}
	}
}

func (r *registry) endUsedBefore(clock int64) {
	var hangUps sync.WaitGroup
	r.mu.Lock()
	for id, s := range r.sessions {
		if s.lastUsed.Load() < clock {
			delete(r.sessions, id)
			if s.hangUp != nil {
				hangUps.Go(s.hangUp)
			}
		}
	}
	r.mu.Unlock()
	hangUps.Wait()
}
