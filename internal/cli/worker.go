package cli

import (
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/fleet"
	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
)

type workerFlags struct {
	temporalFlags
	labs   labFlags
	agents agentFlags
}

func workerCommand() *cobra.Command {
	var f workerFlags
	cmd := &cobra.Command{
		Use:   "worker --temporal ADDR",
		Short: "Do the work that qualify and eval hand to a fleet",
		Long: "Do the work that qualify and eval hand to a fleet. Without --authorize-live-faults it needs no Docker, and takes only rehearsals and episodes.\n" +
			"Whoever submits can use the built-in agents and those that --agent names here, and no others.",
		Example: `  thymus worker --temporal 127.0.0.1:7233 --authorize-live-faults --authorize-remediation
  thymus worker --temporal 127.0.0.1:7233 --agent openai:MODEL --price 0.25,2 --agent 'exec:python3 agent.py'`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	f.add(cmd, "take work from")
	f.labs.addEngine(cmd)
	cmd.Flags().StringArrayVar(&f.agents.names, "agent", nil, "offer PROVIDER:MODEL, exec:COMMAND or image:REF to those who submit; repeat for several")
	f.agents.addSetup(cmd)
	f.agents.models.addServers(cmd)
	return cmd
}

func (f *workerFlags) offer(cmd *cobra.Command, limit llm.Spend) (map[string]campaign.Entrant, error) {
	agents := f.agents
	agents.names = slices.Concat(agents.names, slices.Collect(maps.Keys(builtInAgents)))
	agents.models.MaxDollars, agents.models.MaxTokens = limit.Dollars, limit.Tokens
	entrants, err := agents.entrants(cmd)
	offered := map[string]campaign.Entrant{}
	for i, e := range entrants {
		offered[agents.names[i]] = e
	}
	return offered, err
}

func (f *workerFlags) run(cmd *cobra.Command) (err error) {
	host := fleet.Host{
		Consent: f.labs.Consent, Parallel: f.labs.Parallel,
		Agents: func(limit llm.Spend) (map[string]campaign.Entrant, error) { return f.offer(cmd, limit) },
	}
	_, errAgents := host.Agents(llm.Spend{})
	if err := errors.Join(errAgents, checkParallel(host.Parallel, campaign.MaxParallel)); err != nil {
		return err
	}
	if host.Consent.Faults {
		if host.Engine, err = f.labs.connect(cmd); err != nil {
			return err
		}
		defer host.Engine.Close()
	} else if flags := given(cmd, among("authorize-remediation", "allow-shared-host", "context")); flags != "" {
		return errors.New(flags + ": this is for a worker that builds labs; add --authorize-live-faults")
	}
	workers, err := f.dial(cmd, sayTo(cmd))
	if err != nil {
		return err
	}
	defer workers.Close()
	return workers.Work(cmd.Context(), host)
}
