package openenv

import "net/http"

// Answerer returns a function that gives /ws's reply to a message, in an episode just begun, or nil for a goodbye.
func Answerer(spec Spec) func(message string) []byte {
	s := newServer(spec, Options{MaxSessions: 1})
	return func(message string) []byte {
		session := &session{spec: &s.spec, env: spec.New()}
		if _, err := session.reset(nil, []byte(`{"seed":1,"difficulty":2}`), ""); err != nil {
			panic(err)
		}
		reply, _ := s.answer(session, nil, []byte(message))
		return reply
	}
}

// Handler returns a server that listens nowhere.
func Handler(spec Spec) http.Handler {
	return newServer(spec, Options{MaxSessions: 4, IdleTimeout: DefaultIdleTimeout, SingleEpisode: true})
}
