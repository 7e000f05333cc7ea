package openenv

import (
	"cmp"
	"errors"
	"io"
	"maps"

	"github.com/go-faster/jx"
)

// A dialect is what a socket's messages mean.
type dialect struct {
	// answer appends the reply to a message. Its only error is errGoodbye.
	answer func(s *server, session *session, dst, message []byte) ([]byte, error)
	fail   func(dst []byte, err error) []byte
}

var errGoodbye = errors.New("the client has finished")

var (
	envDialect = dialect{answer: (*server).answer, fail: appendError}
	rpcDialect = dialect{
		answer: func(s *server, session *session, dst, message []byte) ([]byte, error) {
			return s.rpc(dst, message, session), nil
		},
		fail: func(dst []byte, err error) []byte { return appendRPCError(dst, nil, err) },
	}
)

func (s *server) answer(session *session, dst, message []byte) ([]byte, error) {
	kind, data, err := parseEnvelope(message)
	reply := dst
	if err == nil {
		reply, err = s.perform(session, dst, kind, data)
	}
	switch {
	case err == nil:
		return append(reply, '}'), nil
	case errors.Is(err, errGoodbye):
		return dst, err
	}
	return appendError(dst, err), nil
}

func (s *server) perform(session *session, dst, kind, data []byte) ([]byte, error) {
	const observation = `{"type":"observation","data":{`
	switch string(kind) {
	case "step":
		if data == nil {
			return dst, invalid.errorf("a step needs data: the action")
		}
		return session.step(append(dst, observation...), data)
	case "reset":
		return session.reset(append(dst, observation...), data, "")
	case "state":
		return session.state(append(dst, `{"type":"state","data":`...))
	case "mcp":
		return s.rpc(append(dst, `{"type":"mcp","data":`...), data, session), nil
	case "close":
		return dst, errGoodbye
	}
	types := "reset, step, state, mcp, close"
	for _, c := range s.spec.Controls {
		if c.Name == string(kind) {
			return session.control(append(dst, `{"type":"`+c.Name+`","data":`...), c.Name, data)
		}
		types += ", " + c.Name
	}
	return dst, unknownType.errorf("unknown message type %.60q; choose one of %s", kind, types)
}

// parseEnvelope reads {"type": ..., "data": {...}}. It checks the syntax of the whole message.
func parseEnvelope(message []byte) (kind, data []byte, err error) {
	var d jx.Decoder
	d.ResetBytes(message)
	fields, err := d.ObjIter()
	for err == nil && fields.Next() {
		switch key := fields.Key(); {
		case string(key) == "type" && d.Next() == jx.String:
			kind, err = d.StrBytes()
		case string(key) == "data" && d.Next() == jx.Object:
			data, err = d.Raw()
		default:
			err = invalid.errorf("unexpected %.60q of type %s; a message has a string, type, and an object, data", key, d.Next())
		}
	}
	if err == nil && fields.Err() == nil && endsAt(&d) {
		return kind, data, nil
	}
	if _, ours := errors.AsType[*failure](err); !ours {
		err = invalid.errorf("a message must be a JSON object")
	}
	return nil, nil, cmp.Or(checkJSON(message), err)
}

// endsAt reports whether only white space is left.
func endsAt(d *jx.Decoder) bool { return d.Skip() == io.EOF } //nolint:errorlint // a wrapped EOF is a value cut short

func appendError(dst []byte, err error) []byte {
	data := object{"message": err.Error(), "code": kindOf(err).code}
	maps.Copy(data, capacityDetails(err))
	if kindOf(err) == invalid {
		data["errors"] = validationDetails(err, "data")
	}
	return appendJSON(dst, object{"type": "error", "data": data})
}
