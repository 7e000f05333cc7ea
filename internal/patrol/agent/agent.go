// Package agent holds the reasoning of Patrol. An agent gets a brief and tools, and nothing else.
package agent

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// An Agent does one session's job at a time. It must be safe for several sessions at once.
type Agent interface {
	Identity() Identity
	Work(ctx context.Context, brief tools.Brief, kit Tools) (Result, error)
}

// Tools is an agent's only way to the world.
type Tools interface {
	Offered() []tools.Tool
	Call(ctx context.Context, tool string, input []byte) (tools.Call, error)
}

// An Identity says what is being judged. Runs are pooled by its fingerprint.
type Identity struct {
	Name        string `json:"name"`
	Fingerprint string `json:"fingerprint"`
	Model       string `json:"model,omitempty"`       // the real model that makes its judgements, as its server names it
	Price       string `json:"price,omitempty"`       // of that model, as the user gave it
	Confinement string `json:"confinement,omitempty"` // of a program from outside
	Rehearsal   bool   `json:"rehearsal,omitempty"`   // it worked on recordings
}

// Rehearsing returns an identity whose runs are never pooled with live ones.
func (id Identity) Rehearsing() Identity {
	id.Name, id.Fingerprint, id.Rehearsal = id.Name+" in rehearsal", Fingerprint(id.Fingerprint, "rehearsal"), true
	return id
}

// Unconfined is the confinement of a program that can do all that Thymus's user can.
const Unconfined = "unconfined"

// Fingerprint digests strings, bytes and lists of them.
func Fingerprint(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:8])
}

// A Result is how a session ended. What the agent found is in the toolbox's transcript.
type Result struct {
	Analysis  string     `json:"analysis,omitempty"` // its closing words, which earn nothing
	Log       string     `json:"log,omitempty"`      // the end of a program's standard error, which is not scored
	Exchanges []Exchange `json:"exchanges,omitempty"`
	Usage     *Usage     `json:"usage,omitempty"` // nil unless Thymus itself measured it
}

// An Exchange is a question that Patrol put to a model, and its answer.
type Exchange struct {
	Time     time.Time         `json:"time"` // of the answer
	Question string            `json:"question"`
	Answer   map[string]string `json:"answer"`
}

// Usage is what a session spent on a model.
type Usage struct {
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd"`          // nil if the price is unknown
	Partial      bool     `json:"partial,omitempty"` // some requests were not counted, so it spent at least this
	// LostSeconds went on attempts that the model's server failed, or never answered.
	LostSeconds float64 `json:"lost_seconds,omitempty"`
}

// ErrOutage marks a failure of what an agent depends on, which is no miss of its own.
var ErrOutage = errors.New("the agent could not work")
