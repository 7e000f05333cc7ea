// Package openenv serves an environment over the OpenEnv protocol: WebSocket, HTTP and OpenEnv's
// dialect of MCP. It knows no particular environment.
package openenv

import (
	"errors"
	"fmt"
)

// An Environment plays one client's episodes, one after another. The server calls it from one
// goroutine at a time, and reuses the bytes that it passes. A call that fails must change nothing.
type Environment interface {
	// Reset starts an episode from a JSON object. If that names no episode_id, the episode takes
	// fallbackID, or one of the environment's own if that is empty too.
	Reset(args []byte, fallbackID string) (Result, error)
	Step(action []byte) (Result, error)
	// AppendObservation appends a JSON object. It follows a successful Reset or Step.
	AppendObservation(dst []byte) []byte
	// Call runs one of the Spec's tools, and returns the text that a model reads.
	Call(tool string, args []byte) (string, Result, error)
	// Control runs one of the Spec's controls, and returns a value for encoding/json.
	Control(name string, args []byte) (any, error)
	// State returns a value for encoding/json, with episode_id and step_count.
	State() any
	EpisodeID() string
}

// A Result is what the protocol carries beside an observation.
type Result struct {
	Reward float64
	Done   bool
}

// A Schema is a JSON Schema.
type Schema = map[string]any

// A Spec describes an environment and makes its instances.
type Spec struct {
	Name, Description, Version, Readme string
	Manifest                           []byte // openenv.yaml

	Reset, Action, Observation, State Schema

	Tools    []Tool
	AnyTool  bool // a call of a tool that is not listed reaches the environment too
	Controls []Control
	Splits   []Split
	New      func() Environment
}

// A Tool is something that an agent may call.
type Tool struct {
	Name, Description string
	Input             Schema
}

// A Control is something that a trainer may do to an episode, as POST /NAME or a socket message of that type.
type Control struct {
	Name, Description string
	Input             Schema // of each argument, by name
}

// A Split is a set of tasks, each started by a reset with its split and index.
type Split struct {
	Name string
	Size int
}

// A failure is an error as each transport reports it.
type failure struct {
	kind failureKind
	err  error
}

type failureKind struct {
	code    string // on a socket
	status  int    // over HTTP
	rpcCode int
}

var (
	invalidJSON = failureKind{"INVALID_JSON", 400, -32700}
	unknownType = failureKind{"UNKNOWN_TYPE", 404, -32601}
	badRequest  = failureKind{"VALIDATION_ERROR", 400, -32600}
	invalid     = failureKind{"VALIDATION_ERROR", 422, -32602}
	tooLarge    = failureKind{"VALIDATION_ERROR", 413, -32600}
	refused     = failureKind{"EXECUTION_ERROR", 409, -32603}
	crashed     = failureKind{"EXECUTION_ERROR", 500, -32603}
	notFound    = failureKind{"SESSION_ERROR", 404, -32602}
	inUse       = failureKind{"SESSION_ERROR", 409, -32602}
	atCapacity  = failureKind{"CAPACITY_REACHED", 503, -32000}
)

func (f *failure) Error() string { return f.err.Error() }
func (f *failure) Unwrap() error { return f.err }

func (k failureKind) errorf(format string, args ...any) error {
	return &failure{k, fmt.Errorf(format, args...)}
}

// Invalid marks an error as a fault in the form of the client's message. An environment's other
// errors mean that a well-formed message came at the wrong time.
func Invalid(err error) error { return &failure{invalid, err} }

func kindOf(err error) failureKind {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.kind
	}
	return refused
}
