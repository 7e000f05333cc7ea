package agent

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// work is one session. After an error its calls do nothing.
type work struct {
	kit     Tools
	scene   scene
	listing int // the call that showed the scene
	err     error
}

func startWork(ctx context.Context, kit Tools) *work {
	w := &work{kit: kit}
	listing := w.call(ctx, tools.ListContainers, struct{}{})
	w.listing, w.scene = listing.Number, listing.Containers
	return w
}

func (w *work) call(ctx context.Context, tool string, args any) (call tools.Call) {
	var input []byte
	if w.err == nil {
		input, w.err = json.Marshal(args)
	}
	if w.err == nil {
		call, w.err = w.kit.Call(ctx, tool, input)
	}
	return call
}

func (w *work) cite(containers ...*tools.Container) (evidence []tools.Citation) {
	for _, c := range slices.Compact(containers) {
		evidence = append(evidence, tools.Citation{Call: w.listing, Quote: c.Line})
	}
	return evidence
}

// free is the usage of an agent that calls no model.
func free() *Usage { return &Usage{CostUSD: new(0.0)} }
