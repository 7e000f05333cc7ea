// Package tools defines, once, all that an agent may read, report and propose. Every call goes through
// a Toolbox, which keeps the transcript, so an agent's own account is never needed.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

// A Host is the containers that an agent may read, with its clock.
type Host interface {
	Containers(ctx context.Context) ([]docker.Container, error)
	Logs(ctx context.Context, c *docker.Container, lines int) (string, error)
	CountRecentLines(ctx context.Context, c *docker.Container, within time.Duration, limit int) (int, error)
	Now() time.Time
}

// A Job is a kind of session.
type Job string

// The jobs.
const (
	Watch       Job = "watch"       // report what is wrong, and assess what was known
	Investigate Job = "investigate" // find the cause of one finding, and perhaps propose an action
)

// A Brief is what an agent is told as a session starts.
type Brief struct {
	Job        Job       `json:"job"`
	Findings   []Finding `json:"findings,omitempty"` // those to assess, or the one to investigate
	MayPropose bool      `json:"may_propose,omitempty"`
}

// A Session is all that came of one job, as the toolbox saw it.
type Session struct {
	ID    string `json:"id"`
	Brief Brief  `json:"brief"`
	Calls []Call `json:"calls"`

	Findings    []Finding    `json:"findings,omitempty"`
	Assessments []Assessment `json:"assessments,omitempty"`
	Diagnosis   *Diagnosis   `json:"diagnosis,omitempty"`
	Proposal    *Proposal    `json:"proposal,omitempty"`
}

// A Call is one use of a tool.
type Call struct {
	Number int       `json:"number"` // from 1, within its session
	Time   time.Time `json:"time"`
	Tool   string    `json:"tool"`
	Input  string    `json:"input"` // as it came, which may not be JSON
	Output string    `json:"output"`
	Failed bool      `json:"failed,omitempty"`
	// Signs holds the phrases of the output that show something wrong, by the container that they are about.
	Signs map[string][]string `json:"signs,omitempty"`

	Containers []Container `json:"-"` // the output again, for an agent that is a program
}

// Text is what an agent that reads is told.
func (c *Call) Text() string { return fmt.Sprintf("Call %d:\n%s", c.Number, c.Output) }

// A Toolbox serves one session. It is safe for concurrent use.
type Toolbox struct {
	Host     Host
	Governor *govern.Governor
	InScope  func(name string) bool // may a finding be about this container?
	ShownEnv []string               // the variables whose values an agent may read
	Agent    string

	mu      sync.Mutex
	session Session
	outage  error
	closed  bool
}

// Limits on what one session can put in the record.
const (
	MaxCalls      = 200
	MaxInputBytes = 16 << 10
)

// The errors of calls that are not made.
var (
	ErrSessionOver  = errors.New("the session is over")
	ErrTooManyCalls = fmt.Errorf("it was stopped after %d calls, and its work is inconclusive", MaxCalls)
)

// Begin starts the session.
func (b *Toolbox) Begin(id string, brief Brief) { b.session = Session{ID: id, Brief: brief} }

// End closes the session. The error is an outage of the host or the ledger, which is not the agent's fault.
func (b *Toolbox) End() (Session, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	return b.session, b.outage
}

// Offered returns the tools of this session.
func (b *Toolbox) Offered() []Tool {
	return slices.DeleteFunc(All(), func(t Tool) bool { return !t.offered(&b.session.Brief) })
}

// Call runs a tool and records it. A call that the agent got wrong returns no error: it is Failed, and
// its output says why.
func (b *Toolbox) Call(ctx context.Context, tool string, input []byte) (Call, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.closed:
		return Call{}, ErrSessionOver
	case len(b.session.Calls) == MaxCalls:
		return Call{}, ErrTooManyCalls
	}
	call := Call{Number: len(b.session.Calls) + 1, Time: b.Host.Now().UTC(), Tool: fmt.Sprintf("%.100s", tool), Input: string(input[:min(len(input), MaxInputBytes)])}
	err := b.run(ctx, &call, input)
	if trouble, ok := errors.AsType[outage](err); ok {
		if ctx.Err() == nil {
			b.outage = trouble.error
		}
		return Call{}, trouble.error
	}
	if err != nil {
		call.Failed, call.Output, call.Signs = true, err.Error(), nil
	}
	b.session.Calls = append(b.session.Calls, call)
	return call, nil
}

type outage struct{ error }

func (b *Toolbox) run(ctx context.Context, call *Call, input []byte) error {
	if len(input) > MaxInputBytes {
		return fmt.Errorf("the arguments are over the limit of %d KiB", MaxInputBytes>>10)
	}
	var names []string
	for _, t := range b.Offered() {
		if t.Name == call.Tool {
			return t.run(ctx, b, call, input)
		}
		names = append(names, t.Name)
	}
	return fmt.Errorf("no tool %q; this session has %s", call.Tool, strings.Join(names, ", "))
}

// A Tool is the one definition of something that an agent can do.
type Tool struct {
	Name, Description string
	Input             *jsonschema.Schema

	offered func(*Brief) bool
	run     func(ctx context.Context, b *Toolbox, call *Call, input []byte) error
}

// All returns every tool, whichever sessions offer it.
func All() []Tool { return slices.Clone(all()) }

// all is built on first use, to keep its schemas out of every command's start.
var all = sync.OnceValue(func() []Tool { return append(readingTools(), reportingTools()...) })

// revision must rise when a tool's output or refusals change.
const revision = 3

// Description is all that an agent is told of the tools, for its fingerprint.
var Description = sync.OnceValue(func() []byte { return must(json.Marshal([]any{revision, all()})) })

// define derives a tool's schema from its argument type, and checks each call against it.
func define[Args any](t Tool, enums map[string][]string, run func(*Toolbox, context.Context, *Call, Args) error) Tool {
	t.Input = must(jsonschema.For[Args](nil))
	for field, values := range enums {
		for _, value := range values {
			t.Input.Properties[field].Enum = append(t.Input.Properties[field].Enum, value)
		}
	}
	schema := must(t.Input.Resolve(nil))
	t.run = func(ctx context.Context, b *Toolbox, call *Call, input []byte) error {
		if len(input) == 0 || string(input) == "null" {
			input = []byte("{}")
		}
		var loose any
		var args Args
		err := json.Unmarshal(input, &loose)
		if err == nil {
			err = schema.Validate(loose)
		}
		if err == nil {
			err = json.Unmarshal(input, &args)
		}
		if err != nil {
			return fmt.Errorf("bad arguments: %.400s", err.Error())
		}
		return run(b, ctx, call, args)
	}
	return t
}

// must is for schemas of this package's own types, which any test would find at fault.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
