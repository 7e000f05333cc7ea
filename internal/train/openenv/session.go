package openenv

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// A session is one client's environment, whichever transports reach it.
type session struct {
	id       string
	issued   bool                   // the server chose the id, so whoever knows it is its client
	lastUsed atomic.Int64           // on the registry's clock
	done     atomic.Bool            // its episode has ended
	episode  atomic.Pointer[string] // the id of that episode

	// The registry's lock guards these.
	hangUp  func() // ends the attached socket, or nil if there is none
	closing bool   // it ends when that socket does

	mu   sync.Mutex // guards env
	env  Environment
	spec *Spec
}

// use runs f alone on the environment. A bug there costs this session its episode, and nobody else anything.
func (s *session) use(f func(Environment) error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if problem := recover(); problem != nil {
			slog.Error("the environment failed", "problem", problem, "stack", string(debug.Stack()))
			s.env, err = s.spec.New(), crashed.errorf("the environment failed, and the episode is lost: %v", problem)
		}
	}()
	return f(s.env)
}

// reset and step append what follows the opening brace of a result.

func (s *session) reset(dst, args []byte, fallbackID string) ([]byte, error) {
	err := s.use(func(env Environment) error {
		result, err := env.Reset(args, fallbackID)
		if err != nil {
			return err
		}
		s.episode.Store(new(env.EpisodeID()))
		s.done.Store(result.Done)
		dst = appendResult(env.AppendObservation(append(dst, `"observation":`...)), result, false)
		return nil
	})
	return dst, err
}

func (s *session) step(dst, action []byte) ([]byte, error) {
	dst = append(dst, `"observation":`...)
	if isToolAction(action) {
		return s.stepByTool(dst, action)
	}
	err := s.use(func(env Environment) error {
		result, err := env.Step(action)
		if err != nil {
			return err
		}
		if result.Done {
			s.done.Store(true)
		}
		dst = appendResult(env.AppendObservation(dst), result, true)
		return nil
	})
	return dst, err
}

// isToolAction reports whether an action has a field named type. The search spares most a second parse.
func isToolAction(action []byte) bool {
	if !bytes.Contains(action, []byte(`"type"`)) {
		return false
	}
	var probe struct{ Type json.RawMessage }
	return json.Unmarshal(action, &probe) == nil && probe.Type != nil
}

func (s *session) state(dst []byte) ([]byte, error) {
	err := s.use(func(env Environment) error {
		dst = appendJSON(dst, env.State())
		return nil
	})
	return dst, err
}

func (s *session) control(dst []byte, name string, args []byte) ([]byte, error) {
	err := s.use(func(env Environment) error {
		reply, err := env.Control(name, args)
		dst = appendJSON(dst, reply)
		return err
	})
	return dst, err
}
