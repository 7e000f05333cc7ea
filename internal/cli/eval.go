package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/stats"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

type evalFlags struct {
	task, split     string
	level, episodes int
	agents          []string
	seed            uint64
	asJSON          bool
}

func evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Play ImmunoOrg with the built-in agents and print their metrics",
		Example: `  thymus eval
  thymus eval --level 4 --agent expert --episodes 10000 --json`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			trials, err := f.trials(cmd.Flags().Changed)
			if err != nil {
				return err
			}
			results := make([]arena.Result, len(trials))
			for i, trial := range trials {
				if results[i], err = arena.Evaluate(cmd.Context(), trial); err != nil {
					return err
				}
			}
			if f.asJSON {
				return printJSON(cmd.OutOrStdout(), map[string]any{"rules_version": immunoorg.RulesVersion, "results": results})
			}
			return printResults(cmd.OutOrStdout(), results)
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
	return cmd
}

func (f *evalFlags) trials(given func(flag string) bool) ([]arena.Trial, error) {
	if given("level") && f.level == 0 {
		return nil, fmt.Errorf("level 0 does not exist; choose 1 to %d", immunoorg.Levels)
	}
	levels, err := immunoorg.TaskLevels(cmp.Or(f.task, immunoorg.CurriculumTask), f.level)
	if err != nil {
		return nil, err
	}
	first, err := f.firstSeed(given)
	if err != nil {
		return nil, err
	}
	if len(f.agents) == 0 {
		return nil, fmt.Errorf("--agent is empty; choose from %s", strings.Join(arena.AgentNames, ", "))
	}
	var trials []arena.Trial
	for _, level := range levels {
		for _, agent := range f.agents {
			if _, err := arena.FindAgent(agent); err != nil {
				return nil, err
			}
			task := cmp.Or(f.task, immunoorg.TaskAt(level))
			trials = append(trials, arena.Trial{Task: task, Level: level, Agent: agent, Episodes: f.episodes, FirstSeed: first})
		}
	}
	return trials, nil
}

func (f *evalFlags) firstSeed(given func(flag string) bool) (uint64, error) {
	switch {
	case f.episodes < 1:
		return 0, fmt.Errorf("--episodes is %d; it must be at least 1", f.episodes)
	case given("seed") && given("split"):
		return 0, errors.New("give --seed or --split, but not both")
	case given("seed"):
		return f.seed, nil
	}
	split, err := immunoorg.FindSplit(f.split)
	if err == nil && f.episodes > split.Size {
		err = fmt.Errorf("the %s split has %d seeds; lower --episodes, or choose seeds with --seed", split.Name, split.Size)
	}
	return split.First, err
}

func printResults(w io.Writer, results []arena.Result) error {
	var table strings.Builder
	table.WriteString("LEVEL\tAGENT\tREWARD\tCONTAINED\tTIME TO CONTAIN\tORG EFFICIENCY\tDOWNTIME\n")
	for _, r := range results {
		m := r.Metrics
		fmt.Fprintf(&table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\n", r.Level, r.Agent, plusMinus(m.TotalReward, 3),
			plusMinus(m.ThreatsContainedRatio, 3), plusMinus(m.TimeToContainment, 1), plusMinus(m.OrgEfficiency, 3), plusMinus(m.Downtime, 1))
	}
	fmt.Fprintf(&table, "\nMeans of %d episodes from seed %d, with 95%% confidence intervals.\n", results[0].Episodes, results[0].FirstSeed)
	return printTable(w, table.String())
}

func plusMinus(i stats.Interval, decimals int) string {
	return fmt.Sprintf("%.*f ±%.*f", decimals, i.Mean, decimals, math.Max(i.High-i.Mean, i.Mean-i.Low))
}
