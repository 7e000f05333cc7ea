package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/thymus-ops/thymus/internal/fleet"
	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/plain"
)

// temporalFlags say which fleet.
type temporalFlags struct{ address, queue string }

func (f *temporalFlags) add(cmd *cobra.Command, purpose string) {
	cmd.Flags().StringVar(&f.address, "temporal", "", purpose+" the Temporal server at this HOST:PORT")
	cmd.Flags().StringVar(&f.queue, "queue", "thymus", "the task queue, which tells one fleet on that server from another")
}

func (f *temporalFlags) dial(cmd *cobra.Command, say func(string)) (*fleet.Fleet, error) {
	if f.address == "" || f.queue == "" {
		return nil, errors.New("--temporal needs the server's address, such as 127.0.0.1:7233, and --queue a name")
	}
	return fleet.Dial(cmd.Context(), f.address, f.queue, say)
}

// fleetFlags are those of the commands that can hand their work to a fleet.
type fleetFlags struct {
	temporalFlags
	attach, cancel string
	lostAfter      time.Duration

	id string // of the campaign, once it is known
}

func (f *fleetFlags) add(cmd *cobra.Command) {
	f.temporalFlags.add(cmd, "run on the workers of")
	flags := cmd.Flags()
	flags.StringVar(&f.attach, "attach", "", "follow the fleet's campaign with this id, and collect its results")
	flags.StringVar(&f.cancel, "cancel", "", "end the fleet's campaign with this id, and collect the results that it has")
	flags.DurationVar(&f.lostAfter, "lost-after", time.Minute, "how long a worker may be silent before its jobs go to another")
	cmd.MarkFlagsMutuallyExclusive("attach", "cancel")
}

func given(cmd *cobra.Command, holds func(name string) bool) string {
	var names []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if holds(flag.Name) {
			names = append(names, "--"+flag.Name)
		}
	})
	return strings.Join(names, ", ")
}

func among(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

// check refuses the flags that would have no effect, and reports whether a fleet is to be used.
func (f *fleetFlags) check(cmd *cobra.Command, args []string, models *modelFlags) (used bool, err error) {
	if !cmd.Flags().Changed("temporal") {
		if flags := given(cmd, among("queue", "attach", "cancel", "lost-after")); flags != "" {
			return false, fmt.Errorf("%s: this is for a fleet; add --temporal ADDR", flags)
		}
		return false, nil
	}
	if flag := given(cmd, among("attach", "cancel")); flag != "" {
		allowed := among("attach", "cancel", "temporal", "queue", "out", "json")
		if f.id = strings.TrimSpace(f.attach + f.cancel); f.id == "" || len(args) > 0 || given(cmd, func(name string) bool { return !allowed(name) }) != "" {
			return false, fmt.Errorf("%s takes the id of a campaign, which is as it was submitted; besides --temporal, give only --json or --out", flag)
		}
	}
	if flags := given(cmd, among("base-url", "price", "agent-env", "agent-network", "agent-model", "context")); flags != "" {
		return false, fmt.Errorf("%s: in a fleet, give this to each thymus worker", flags)
	}
	if flags := given(cmd, among("authorize-live-faults", "authorize-remediation", "allow-shared-host")); flags != "" {
		cmd.PrintErrln("Only each worker's consent counts, so this has no effect:", flags)
	}
	if f.lostAfter < time.Second {
		return false, errors.New("--lost-after must be at least 1s")
	}
	_, err = models.open(cmd, nil) // it checks the limits
	return true, err
}

// join also cancels the campaign, if that was asked.
func (f *fleetFlags) join(cmd *cobra.Command, say func(string)) (*fleet.Fleet, error) {
	workers, err := f.dial(cmd, say)
	if err != nil || f.cancel == "" {
		return workers, err
	}
	if err := workers.Cancel(cmd.Context(), f.id, fleet.Kind(cmd.Name())); err != nil {
		workers.Close()
		return nil, err
	}
	say("Waiting for the workers to stop. One must be running for the campaign to end.")
	return workers, nil
}

// options takes what each agent's model is likely to use.
func (f *fleetFlags) options(cmd *cobra.Command, agents []string, models *modelFlags, say func(string), use func(fleet.Hire) llm.Tokens) fleet.Options {
	return fleet.Options{
		Agents: agents, Cap: llm.Spend{Dollars: models.MaxDollars, Tokens: models.MaxTokens}, ModelRuns: models.atOnce, LostAfter: f.lostAfter,
		Approve: func(hires []fleet.Hire) error {
			for _, h := range hires {
				if describeConfinement(cmd, h.Identity, h.Tariff != nil); h.Tariff != nil {
					if err := checkBounded(cmd, h.ModelName, *h.Tariff); err != nil {
						return err
					}
					printEstimate(cmd, h.ModelName, *h.Tariff, use(h))
				}
			}
			return nil
		},
		Started: func(id string) {
			f.id = id
			say(fmt.Sprintf("Campaign: %s. It goes on if this command ends; --attach follows it again, and --cancel ends it.", id))
		},
	}
}

// explain says how to get back to a campaign that an error has left running.
func (f *fleetFlags) explain(cmd *cobra.Command, err error) error {
	if errors.Is(err, context.Canceled) && f.id != "" {
		cmd.PrintErrln(plain.Lines(fmt.Sprintf("The campaign goes on. To follow it, or to end it:\n  %s --temporal %s --attach %s\n  %[1]s --temporal %[2]s --cancel %[3]s", cmd.CommandPath(), f.address, f.id)))
	}
	return err
}

func sayTo(cmd *cobra.Command) func(string) {
	return func(message string) { cmd.PrintErrln(plain.Line(message)) }
}
