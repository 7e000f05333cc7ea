package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/fleet"
	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/stats"
	"github.com/thymus-ops/thymus/internal/train/arena"
	"github.com/thymus-ops/thymus/internal/train/worlds"
)

type evalFlags struct {
	selection
	split    string
	episodes int
	agents   []string
	seed     uint64
	asJSON   bool
	models   modelFlags
	fleet    fleetFlags
}

func evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Play ImmunoOrg with the built-in agents or a language model, and print their metrics",
		Example: `  thymus eval
  thymus eval --level 4 --agent expert --episodes 10000 --json
  thymus eval --level 1 --agent ollama:MODEL --agent expert
  thymus eval --family all --world company.yaml`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			results, err := f.evaluate(cmd)
			// Results may have been paid for, so they are printed whatever came after them.
			switch {
			case len(results) == 0:
				return err
			case f.asJSON:
				return cmp.Or(err, printJSON(cmd.OutOrStdout(), map[string]any{"rules_version": immunoorg.RulesVersion, "results": results}))
			}
			return cmp.Or(err, printTable(cmd.OutOrStdout(), f.table(results)))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.task, "task", "", immunoorg.SingleAttackTask+" or "+immunoorg.CurriculumTask+" (default both)")
	flags.IntVar(&f.level, "level", 0, "play this level only, 1 to 4 (default all of the task's)")
	flags.StringSliceVar(&f.agents, "agent", arena.AgentNames, "who plays: idle, random, expert or PROVIDER:MODEL; repeat for several")
	flags.IntVar(&f.episodes, "episodes", 1000, "episodes for each agent and level; with a model, the default is 5")
	flags.StringVar(&f.split, "split", "test", "play the first seeds of train, validation or test")
	flags.Uint64Var(&f.seed, "seed", 0, "play consecutive seeds from this one, instead of a split")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object")
	flags.StringSliceVar(&f.families, "family", nil, "standard, containment, insider, silo, board_conflict, stealth, no_attack or all; repeat for several (default standard)")
	worldFlag(cmd, &f.worlds)
	f.models.add(cmd, "episodes")
	f.fleet.add(cmd)
	return cmd
}

// modelEpisodes is few, since each step of each is a request.
const modelEpisodes = 5

func (f *evalFlags) plan(cmd *cobra.Command) (all []arena.Series, modelNames []string, err error) {
	if len(f.agents) == 0 {
		return nil, nil, fmt.Errorf("--agent is empty; choose from %s", strings.Join(arena.AgentNames, ", "))
	}
	for _, agent := range f.agents {
		if isModel(agent) {
			modelNames = append(modelNames, agent)
		} else if _, unknown := arena.FindAgent(agent); unknown != nil {
			err = errors.Join(err, fmt.Errorf("%w, or PROVIDER:MODEL", unknown))
		}
	}
	if len(modelNames) > 0 && !cmd.Flags().Changed("episodes") {
		f.episodes = modelEpisodes
	}
	configs, errConfigs := f.configs(cmd)
	first, errSeed := f.firstSeed(cmd.Flags().Changed)
	for _, config := range configs {
		config.Seed = first
		all = append(all, arena.Series{First: config, Episodes: f.episodes})
	}
	return all, modelNames, errors.Join(err, errConfigs, errSeed, atLeast(1, "episodes", f.episodes))
}

func estimateTokens(all []arena.Series) (use llm.Tokens) {
	for _, series := range all {
		use.Add(arena.EstimateTokens(series))
	}
	return use
}

// evaluate returns the results so far with any error.
func (f *evalFlags) evaluate(cmd *cobra.Command) ([]arena.Result, error) {
	switch onFleet, err := f.fleet.check(cmd, nil, &f.models); {
	case err != nil:
		return nil, err
	case onFleet:
		results, err := f.onFleet(cmd)
		return results, f.fleet.explain(cmd, err)
	}
	return f.here(cmd)
}

func (f *evalFlags) here(cmd *cobra.Command) (results []arena.Result, err error) {
	all, modelNames, err := f.plan(cmd)
	models, errModels := f.models.open(cmd, modelNames)
	if err := errors.Join(err, errModels); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(models)) {
		printEstimate(cmd, models[name].Name, models[name].Tariff, estimateTokens(all))
		if err := models[name].Preflight(cmd.Context()); err != nil {
			return nil, err
		}
	}
	for _, series := range all {
		for _, agent := range f.agents {
			who := arena.Entrant{Name: agent}
			if m := models[agent]; m != nil {
				cmd.PrintErrln(plain.Line(fmt.Sprintf("%s is playing %d episodes of level %d", m.Name, f.episodes, series.First.Level)))
				who = arena.Entrant{Name: m.Name, Model: m, AtOnce: f.models.limit(m.Local)}
			}
			result, err := arena.Evaluate(cmd.Context(), series, who)
			if err != nil {
				return results, err
			}
			result.Task = cmp.Or(f.task, result.Task)
			results = append(results, result)
		}
	}
	return results, nil
}

func (f *evalFlags) onFleet(cmd *cobra.Command) (_ []arena.Result, err error) {
	var all []arena.Series
	if f.fleet.id == "" {
		if all, _, err = f.plan(cmd); err != nil {
			return nil, err
		}
	}
	workers, err := f.fleet.join(cmd, sayTo(cmd))
	if err != nil {
		return nil, err
	}
	defer workers.Close()
	if f.fleet.id == "" {
		files, err := worlds.Files(f.worlds...)
		if err == nil {
			options := f.fleet.options(cmd, f.agents, &f.models, sayTo(cmd), func(fleet.Hire) llm.Tokens { return estimateTokens(all) })
			err = workers.Evaluate(cmd.Context(), all, files, f.task, options)
		}
		if err != nil {
			return nil, err
		}
	}
	return workers.Results(cmd.Context(), f.fleet.id)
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
	namesFamilies := len(f.families) > 0 || slices.ContainsFunc(results, func(r arena.Result) bool { return r.Family != immunoorg.Standard.String() })
	row := func(world, level, family string, rest ...string) {
		cells := []string{level}
		if results[0].World != "" {
			cells = []string{world, level}
		}
		if namesFamilies {
			cells = append(cells, family)
		}
		table.WriteString(strings.Join(append(cells, rest...), "\t") + "\n")
	}
	row("WORLD", "LEVEL", "FAMILY", "AGENT", "REWARD", "CONTAINED", "TIME TO CONTAIN", "ORG EFFICIENCY", "DOWNTIME")
	for _, r := range results {
		m := r.Metrics
		row(r.World, fmt.Sprint(r.Level), r.Family, plain.Line(r.Agent), plusMinus(m.TotalReward, 3),
			plusMinus(m.ThreatsContainedRatio, 3), plusMinus(m.TimeToContainment, 1), plusMinus(m.OrgEfficiency, 3), plusMinus(m.Downtime, 1))
	}
	fmt.Fprintf(&table, "\nMeans of %d episodes from seed %d, with 95%% confidence intervals.\n", results[0].Episodes, results[0].FirstSeed)
	for _, r := range results {
		if u := r.Usage; u != nil {
			fmt.Fprintf(&table, "%s at level %d: tokens in/out %s, cost %s; %d of its %d actions were malformed.\n",
				plain.Line(r.Agent), r.Level, report.Tokens(u.InputTokens, u.OutputTokens), report.Dollars(u.CostUSD), u.Malformed, r.Steps)
		}
	}
	return table.String()
}

func plusMinus(i stats.Interval, decimals int) string {
	return fmt.Sprintf("%.*f ±%.*f", decimals, i.Mean, decimals, math.Max(i.High-i.Mean, i.Mean-i.Low))
}
