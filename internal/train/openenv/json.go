package openenv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
)

// Decode reads a JSON object into a struct, and refuses unknown fields. Its errors are Invalid, and
// speak of JSON rather than Go. Empty data is an empty object.
func Decode(data []byte, into any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	err := d.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return invalid.errorf("expected a JSON object, not %s", wrong.Value)
		}
		return invalid.errorf("%s must be %s, not %.40s", wrong.Field, jsonTypes[wrong.Type.Kind().String()], wrong.Value)
	}
	if err != nil {
		return invalid.errorf("%.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

var jsonTypes = map[string]string{
	"int": "a whole number", "uint64": "a whole number from 0", "float64": "a number",
	"string": "a string", "slice": "an array", "map": "an object", "struct": "an object",
}

// checkJSON names what is wrong with data that is not one JSON value.
func checkJSON(data []byte) error {
	if json.Valid(data) {
		return nil
	}
	return invalidJSON.errorf("invalid JSON: %w", json.Unmarshal(data, new(json.RawMessage)))
}

// appendJSON encodes values that this package or an environment built, which cannot fail unless one has a bug.
func appendJSON(dst []byte, v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Errorf("encode a reply: %w", err))
	}
	return append(dst, data...)
}

// appendResult finishes a reply after its observation. A reset has no reward.
func appendResult(dst []byte, r Result, rewarded bool) []byte {
	dst = append(dst, `,"reward":`...)
	if rewarded {
		dst = strconv.AppendFloat(dst, r.Reward, 'f', -1, 64)
	} else {
		dst = append(dst, "null"...)
	}
	return append(strconv.AppendBool(append(dst, `,"done":`...), r.Done), '}')
}

type object = map[string]any

// A scratch holds one message and its reply. Idle connections hold none.
type scratch struct {
	in  bytes.Buffer
	out []byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func borrow() *scratch { return scratches.Get().(*scratch) }

func (s *scratch) release() {
	const keep = 64 << 10
	if s.in.Cap() <= keep && cap(s.out) <= keep {
		s.in.Reset()
		s.out = s.out[:0]
		scratches.Put(s)
	}
}
