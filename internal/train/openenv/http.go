package openenv

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/go-faster/jx"
)

// Over HTTP an episode id is a session id, so two clients share an episode only on purpose.

const singleEpisodeID = "single"

// takeField splits one field from a JSON object. An empty body is an empty object.
func takeField(body []byte, name string) (value jx.Raw, rest []byte, err error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, []byte("{}"), nil
	}
	d := jx.DecodeBytes(body)
	if d.Validate() != nil {
		return nil, nil, cmp.Or(checkJSON(body), invalidJSON.errorf("invalid JSON"))
	}
	if d.ResetBytes(body); d.Next() != jx.Object {
		return nil, nil, invalid.errorf("the body must be a JSON object, not %s", d.Next())
	}
	var others jx.Encoder
	others.ObjStart()
	err = d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		raw, err := d.Raw()
		if string(key) == name {
			value = raw
		} else {
			others.FieldStart(string(key))
			others.Raw(raw)
		}
		return err
	})
	others.ObjEnd()
	return value, others.Bytes(), err
}

// takeID returns the episode id from the body or the query, and the rest of the body.
func takeID(r *http.Request, body []byte) (id string, rest []byte, err error) {
	raw, rest, err := takeField(body, "episode_id")
	if err != nil {
		return "", nil, err
	}
	if raw != nil && json.Unmarshal(raw, &id) != nil {
		return "", nil, invalid.errorf("episode_id must be a string, not %s", raw.Type())
	}
	if id == "" && r.URL.RawQuery != "" {
		id = r.URL.Query().Get("episode_id")
	}
	return id, rest, nil
}

// named returns the session that a request means, by find.
func (s *server) named(id string, find func(string) (*session, error)) (*session, error) {
	switch {
	case id != "":
		return find(id)
	case !s.options.SingleEpisode:
		return nil, invalid.errorf("episode_id is required; POST /reset returns one. For a client that cannot send it, use serve --single-episode")
	}
	for {
		if session, err := find(singleEpisodeID); err == nil {
			return session, nil
		}
		if session, err := s.sessions.create(singleEpisodeID); kindOf(err) != inUse {
			return session, err
		}
	}
}

func (s *server) httpReset(dst []byte, r *http.Request, body []byte) ([]byte, error) {
	id, args, err := takeID(r, body)
	if err != nil {
		return dst, err
	}
	session, undo, err := s.sessionToReset(id)
	if err != nil {
		return dst, err
	}
	dst = append(appendJSON(append(dst, `{"episode_id":`...), session.id), ',')
	if dst, err = session.reset(dst, args, session.id); err != nil {
		undo()
	}
	return dst, err
}

// sessionToReset claims a session, and returns what gives it up if the reset fails. It refuses an id
// that a client chose while its episode runs, since another client may have chosen the same.
func (s *server) sessionToReset(id string) (found *session, undo func(), err error) {
	if id == "" && s.options.SingleEpisode {
		found, err = s.named("", s.sessions.find)
		return found, func() {}, err
	}
	if found, err = s.sessions.find(id); err != nil {
		found, err = s.sessions.create(id)
		return found, func() { _, _ = s.sessions.close(found.id) }, err
	}
	if found.issued || s.options.SingleEpisode {
		return found, func() {}, nil
	}
	if !found.done.CompareAndSwap(true, false) {
		return nil, nil, errTaken(id)
	}
	return found, func() { found.done.Store(true) }, nil
}

func (s *server) httpStep(dst []byte, r *http.Request, body []byte) ([]byte, error) {
	id, rest, err := takeID(r, body)
	if err != nil {
		return dst, err
	}
	action, rest, err := takeField(rest, "action")
	if err != nil {
		return dst, err
	}
	if action == nil {
		return dst, invalid.errorf(`action is required, as in {"episode_id": "...", "action": {...}}`)
	}
	if len(rest) > len("{}") {
		// A step never takes long enough to time out.
		var ignored struct {
			Timeout   float64 `json:"timeout_s"`
			RequestID string  `json:"request_id"`
		}
		if err := Decode(rest, &ignored); err != nil {
			return dst, err
		}
	}
	session, err := s.named(id, s.sessions.find)
	if err != nil {
		return dst, err
	}
	return session.step(append(dst, '{'), action)
}

func (s *server) httpState(dst []byte, r *http.Request, _ []byte) ([]byte, error) {
	session, err := s.named(r.URL.Query().Get("episode_id"), s.sessions.find)
	if err != nil {
		return dst, err
	}
	return session.state(dst)
}

func (s *server) httpClose(dst []byte, r *http.Request, body []byte) ([]byte, error) {
	id, _, err := takeID(r, body)
	if err != nil {
		return dst, err
	}
	session, err := s.named(id, s.sessions.find)
	if err != nil {
		return dst, err
	}
	closed, err := s.sessions.close(session.id)
	return appendJSON(dst, object{"episode_id": session.id, "closed": closed}), err
}

func (s *server) httpControl(name string) endpoint {
	return func(dst []byte, r *http.Request, body []byte) ([]byte, error) {
		id, args, err := takeID(r, body)
		if err != nil {
			return dst, err
		}
		session, err := s.named(id, s.sessions.findEpisode)
		if err != nil {
			return dst, err
		}
		return session.control(dst, name, args)
	}
}

func (s *server) httpRPC(dst []byte, _ *http.Request, body []byte) ([]byte, error) {
	return s.rpc(dst, body, nil), nil
}
