package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/stats"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

type evalFlags struct {
	selection
	split    string
	episodes int
	agents   []string
	seed     uint64
	asJSON   bool
}

func evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Play ImmunoOrg with the built-in agents and print their metrics",
		Example: `  thymus eval
  thymus eval --level 4 --agent expert --episodes 10000 --json
  thymus eval --family all --world company.yaml`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			results, err := f.evaluate(cmd)
			if err != nil {
				return err
			}
			if f.asJSON {
				return printJSON(cmd.OutOrStdout(), map[string]any{"rules_version": immunoorg.RulesVersion, "results": results})
			}
			return printTable(cmd.OutOrStdout(), f.table(results))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.task, "task", "", immunoorg.SingleAttackTask+" or "+immunoorg.CurriculumTask+" (default both)")
	flags.IntVar(&f.level, "level", 0, "play this level only, 1 to 4 (default all of the task's)")
	flags.StringSliceVar(&f.agents, "agent", arena.AgentNames, "who plays; repeat for several")
	flags.IntVar(&f.episodes, "episodes", 1000, "episodes for each agent and level")
	flags.StringVar(&f.split, "split", "test", "play the first seeds of train, validation or test")
	flags.Uint64Var(&f.seed, "seed", 0, "play consecutive seeds from this one, instead of a split")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object")
	flags.StringSliceVar(&f.families, "family", nil, "standard, containment, insider, silo, board_conflict, stealth, no_attack or all; repeat for several (default standard)")
	worldFlag(cmd, &f.worlds)
	return cmd
}

func (f *evalFlags) evaluate(cmd *cobra.Command) (results []arena.Result, err error) {
	configs, err := f.configs(cmd)
	first, errSeed := f.firstSeed(cmd.Flags().Changed)
	err = errors.Join(err, errSeed, atLeast(1, "episodes", f.episodes))
	if len(f.agents) == 0 {
		err = fmt.Errorf("--agent is empty; choose from %s", strings.Join(arena.AgentNames, ", "))
	}
	for _, agent := range f.agents {
		_, unknown := arena.FindAgent(agent)
		err = errors.Join(err, unknown)
	}
	if err != nil {
		return nil, err
	}
	for _, config := range configs {
		config.Seed = first
		for _, agent := range f.agents {
			result, err := arena.Evaluate(cmd.Context(), arena.Series{First: config, Episodes: f.episodes}, agent)
			if err != nil {
				return nil, err
			}
			result.Task = cmp.Or(f.task, result.Task)
			results = append(results, result)
		}
	}
	return results, nil
}

func (f *evalFlags) firstSeed(given func(flag string) bool) (uint64, error) {
	switch {
	case given("seed") && given("split"):
		return 0, errors.New("give --seed or --split, but not both")
	case given("seed"):
		return f.seed, nil
	}
	first, err := heldOut(f.split, f.episodes)
	if err != nil {
		return 0, fmt.Errorf("%w, or choose seeds with --seed", err)
	}
	return first, nil
}

func (f *evalFlags) table(results []arena.Result) string {
	var table strings.Builder
	row := func(world, level, family string, rest ...string) {
		cells := []string{level}
		if len(f.worlds) > 0 {
			cells = []string{world, level}
		}
		if len(f.families) > 0 {
			cells = append(cells, family)
		}
		table.WriteString(strings.Join(append(cells, rest...), "\t") + "\n")
	}
	row("WORLD", "LEVEL", "FAMILY", "AGENT", "REWARD", "CONTAINED", "TIME TO CONTAIN", "ORG EFFICIENCY", "DOWNTIME")
	for _, r := range results {
		m := r.Metrics
		row(r.World, fmt.Sprint(r.Level), r.Family, r.Agent, plusMinus(m.TotalReward, 3),
			plusMinus(m.ThreatsContainedRatio, 3), plusMinus(m.TimeToContainment, 1), plusMinus(m.OrgEfficiency, 3), plusMinus(m.Downtime, 1))
	}
	fmt.Fprintf(&table, "\nMeans of %d episodes from seed %d, with 95%% confidence intervals.\n", results[0].Episodes, results[0].FirstSeed)
	return table.String()
}

func plusMinus(i stats.Interval, decimals int) string {
	return fmt.Sprintf("%.*f ±%.*f", decimals, i.Mean, decimals, math.Max(i.High-i.Mean, i.Mean-i.Low))
}
