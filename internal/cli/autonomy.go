package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/station"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// autonomyFlags join qualification to Patrol, which may not import it.
type autonomyFlags struct {
	station.Autonomy
	records []string
}

func (f *autonomyFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.records, "qualified", nil, "a folder that thymus qualify wrote, from which autonomy is earned; repeat for several")
	flags.DurationVar(&f.Cooldown, "cooldown", time.Hour, "after any action on a container, ask before the next for this long")
	flags.IntVar(&f.PerHour, "max-actions", 5, "the most actions taken alone in an hour")
}

func (f *autonomyFlags) check(cmd *cobra.Command, mode patrol.Mode) error {
	switch {
	case mode != patrol.Autonomous && slices.ContainsFunc([]string{"qualified", "cooldown", "max-actions"}, cmd.Flags().Changed):
		return errors.New("--qualified, --cooldown and --max-actions are for --mode autonomous")
	case f.Cooldown < time.Minute || f.Cooldown > casebook.Memory:
		return fmt.Errorf("--cooldown is %s; it must be from 1m to 24h", f.Cooldown)
	}
	return atLeast(1, "max-actions", f.PerHour)
}

// earned scores the records afresh, against this binary's suites. No stored verdict is trusted.
func (f *autonomyFlags) earned(ctx context.Context, who agent.Identity) (station.Autonomy, error) {
	a := f.Autonomy
	a.Unearned = map[string]string{}
	summary := new(pool.Summary)
	if len(f.records) > 0 {
		suites, _, err := scenario.LoadSuites(govern.CapabilityNames()...) // each has the suite of its name
		runs := pool.New(suites...)
		if err == nil {
			err = runs.Load(ctx, f.records...)
		}
		if err != nil {
			return a, fmt.Errorf("--qualified: %w", err)
		}
		summary = runs.Summary()
	}
	for _, capability := range govern.CapabilityNames() {
		if why := whyUnearned(summary, who, capability); why != "" {
			a.Unearned[capability] = why
		} else {
			a.Earned = append(a.Earned, capability)
		}
	}
	return a, nil
}

func whyUnearned(s *pool.Summary, who agent.Identity, capability string) string {
	for _, v := range s.Suites {
		switch {
		case v.Action != capability || v.Fingerprint != who.Fingerprint:
		case v.Qualified:
			return ""
		default:
			return fmt.Sprintf("%s has not qualified on the suite %s: %s", who.Name, v.Name, v.Reasons[0])
		}
	}
	if len(s.Agents) == 0 {
		return "no record of its qualification is named; run thymus qualify --suite " + capability + " --repeat qualification, and give its folder to --qualified"
	}
	return fmt.Sprintf("the records are of %s with the fingerprint %s, and this is %s with %s; a change of model, prompt, tools or version must qualify again",
		s.Agents[0].Name, s.Agents[0].Fingerprint, who.Name, who.Fingerprint)
}
