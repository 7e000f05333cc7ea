package campaign

import (
	"context"
	"fmt"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/outside"
)

// An Entrant is an agent, with the limits on its use.
type Entrant struct {
	Agent  agent.Agent
	AtOnce int        // runs that may use it at once, or 0 for no limit
	Model  *llm.Model // that it uses through Thymus, or nil
}

// Locate finds the image of each agent that has one.
func (p *Plan) Locate(ctx context.Context, engine *docker.Engine) error {
	for _, e := range p.Entrants {
		guest, ok := e.Agent.(*outside.Container)
		if ok && p.Rehearsal {
			return fmt.Errorf("a rehearsal has no Docker to run the image %s in; give the agent as exec:COMMAND", guest.Image)
		}
		if ok {
			if err := guest.Locate(ctx, engine); err != nil {
				return err
			}
		}
	}
	return nil
}

// Preflight asks each model one question.
func (p *Plan) Preflight(ctx context.Context) error {
	for _, e := range p.Entrants {
		if e.Model != nil {
			if err := e.Model.Preflight(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// Identities are those that the entrants' records will have. They are whole after Locate and Preflight.
func (p *Plan) Identities() (all []agent.Identity) {
	for _, e := range p.Entrants {
		who := patrol.Identify(e.Agent, p.ShownEnv)
		if p.Rehearsal {
			who = who.Rehearsing()
		}
		all = append(all, who)
	}
	return all
}
