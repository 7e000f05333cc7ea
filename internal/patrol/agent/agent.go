// Package agent holds the reasoning of Patrol. An agent gets a brief and tools, and nothing else.
package agent

import (
	"context"

	"github.com/thymus-ops/thymus/internal/llm"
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

// An Identity says what is being judged.
type Identity struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Model   string `json:"model,omitempty"` // the real model that makes its judgements, if one does
}

// A Result is how a session ended. What the agent found is in the toolbox's transcript.
type Result struct {
	Analysis string `json:"analysis,omitempty"` // its closing words, which count for nothing
	Usage    *Usage `json:"usage,omitempty"`    // nil unless Thymus itself measured it
}

// Usage is what a session spent on a model.
type Usage struct {
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd"` // nil if the price is unknown
}

// An Outage is a failure of what an agent depends on, and so no miss of its own.
type Outage struct{ error }

func (o Outage) Unwrap() error { return o.error }

// Find returns rules, or the agent of the model PROVIDER:MODEL.
func Find(name string, options llm.Options) (Agent, error) {
	if name == "rules" {
		return Rules{}, nil
	}
	model, err := llm.Open(name, options)
	if err != nil {
		return nil, err
	}
	return Model{model}, nil
}
