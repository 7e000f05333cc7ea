package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/outside"
	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
)

// agentFlags say who patrols.
type agentFlags struct {
	names, env     []string
	network, model string
	models         modelFlags
}

func (f *agentFlags) add(cmd *cobra.Command, what string) {
	cmd.Flags().StringArrayVar(&f.names, "agent", []string{"rules"}, "who patrols: rules, idle, restart-everything, PROVIDER:MODEL, exec:COMMAND or image:REF; repeat for several")
	f.addSetup(cmd)
	f.models.add(cmd, what)
}

func (f *agentFlags) addSetup(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.env, "agent-env", nil, "pass NAME or NAME=VALUE to exec: and image: agents, which get no other variable; repeat for several")
	flags.StringVar(&f.network, "agent-network", "", "a Docker network for image: agents, such as bridge (default none)")
	flags.StringVar(&f.model, "agent-model", "", "a PROVIDER:MODEL for exec: and image: agents to use through Thymus, which then measures and caps their spending")
}

func showEnvFlag(cmd *cobra.Command, into *[]string) {
	cmd.Flags().StringSliceVar(into, "show-env", nil, "let agents read the values of these variables of containers; secrets are still masked")
}

func (f *agentFlags) has(prefix string) bool {
	return slices.ContainsFunc(f.names, func(name string) bool { return strings.HasPrefix(name, prefix) })
}

var builtInAgents = map[string]agent.Agent{"rules": agent.Rules{}, "idle": agent.Idle{}, "restart-everything": agent.RestartEverything{}}

func isModel(name string) bool {
	return strings.Contains(name, ":") && !strings.HasPrefix(name, "exec:") && !strings.HasPrefix(name, "image:")
}

func (f *agentFlags) modelNames() ([]string, error) {
	names := slices.DeleteFunc(slices.Clone(f.names), func(name string) bool { return !isModel(name) })
	switch {
	case f.network != "" && !f.has("image:"):
		return nil, errors.New("--agent-network is for an --agent that is image:REF")
	case (len(f.env) > 0 || f.model != "") && !f.has("image:") && !f.has("exec:"):
		return nil, errors.New("--agent-env and --agent-model are for an --agent that is exec:COMMAND or image:REF")
	case f.model != "":
		names = append(names, f.model)
	}
	return names, nil
}

// entrants checks the agents, and reaches nothing.
func (f *agentFlags) entrants(cmd *cobra.Command) (all []campaign.Entrant, err error) {
	names, err := f.modelNames()
	if err != nil {
		return nil, err
	}
	models, errModels := f.models.open(cmd, names)
	setup, errSetup := outside.NewSetup(f.env, models[f.model])
	if err := errors.Join(errModels, errSetup); err != nil {
		return nil, err
	}
	for _, name := range f.names {
		e, model := campaign.Entrant{AtOnce: f.models.limit(false)}, models[f.model]
		switch kind, rest, _ := strings.Cut(name, ":"); {
		case builtInAgents[name] != nil:
			e, model = campaign.Entrant{Agent: builtInAgents[name]}, nil
		case isModel(name):
			e.Agent, model = agent.Model{Model: models[name]}, models[name]
		case kind == "exec":
			e.Agent, err = outside.NewProcess(rest, setup)
		case kind == "image":
			e.Agent = &outside.Container{Image: rest, Network: f.network, Setup: setup}
		default:
			err = fmt.Errorf("unknown agent %q; give rules, idle, restart-everything, PROVIDER:MODEL, exec:COMMAND or image:REF, and repeat --agent for several", name)
		}
		if err != nil {
			return nil, err
		}
		if model != nil {
			e.AtOnce, e.Model = f.models.limit(model.Local), model
		}
		all = append(all, e)
	}
	return all, nil
}

// typicalUse is of some runs of a remediation scenario: a little over what Patrol does, or a guess at a loop over tools.
func typicalUse(who agent.Identity, runs int) llm.Tokens {
	if who.Confinement != "" {
		return llm.Tokens{Input: runs * 50_000, Output: runs * 2000}
	}
	return llm.Tokens{Input: runs * 1500, Output: runs * 400}
}

func describeConfinement(cmd *cobra.Command, who agent.Identity, metered bool) {
	if who.Confinement == "" {
		return
	}
	line := fmt.Sprintf("Agent: %s, %s.", who.Name, who.Confinement)
	if !metered {
		line += " Without --agent-model its spending is unknown, so it can pass but not qualify."
	}
	cmd.PrintErrln(plain.Line(line))
}

// introduce says what each agent will cost or may do, before anyone consents.
func introduce(cmd *cobra.Command, entrants []campaign.Entrant, runs int) {
	for _, e := range entrants {
		who := e.Agent.Identity()
		if describeConfinement(cmd, who, e.Model != nil); e.Model != nil {
			printEstimate(cmd, e.Model.Name, e.Model.Tariff, typicalUse(who, runs))
		}
	}
}
