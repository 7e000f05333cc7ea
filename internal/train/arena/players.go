// Package arena holds the built-in players of the simulator, and the experiments that measure them.
package arena

import (
	"fmt"

	"github.com/thymus-ops/thymus/immunoorg"
)

// A Player plays one episode, and sees observations only.
type Player interface {
	Act(o *immunoorg.Observation) immunoorg.Action
}

// An Agent makes a player for each episode. The number varies its luck, and is not the world's seed.
type Agent func(number int) Player

// The built-in agents.
var (
	IdleAgent   Agent = func(int) Player { return idle{} }
	RandomAgent Agent = func(number int) Player { return random{immunoorg.NewSampler(uint64(number))} }
	ExpertAgent Agent = func(int) Player { return new(Expert) }
)

// AgentNames lists the built-in agents, weakest idea first.
var AgentNames = []string{"idle", "random", "expert"}

// FindAgent returns the built-in agent with the given name.
func FindAgent(name string) (Agent, error) {
	switch name {
	case "idle":
		return IdleAgent, nil
	case "random":
		return RandomAgent, nil
	case "expert":
		return ExpertAgent, nil
	}
	return nil, fmt.Errorf("unknown agent %q; choose idle, random or expert", name)
}

type idle struct{}

func (idle) Act(*immunoorg.Observation) immunoorg.Action { return immunoorg.Action{} }

type random struct{ sampler *immunoorg.Sampler }

func (r random) Act(o *immunoorg.Observation) immunoorg.Action { return r.sampler.Draw(o) }
