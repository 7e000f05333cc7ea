package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
	"github.com/thymus-ops/thymus/internal/train/audit"
)

type auditFlags struct {
	selection
	episodes, search int
	seed             uint64
	asJSON           bool
}

func auditCommand() *cobra.Command {
	var f auditFlags
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Try to cheat ImmunoOrg's reward, and fail if a cheat pays",
		Example: `  thymus audit                               # under three minutes on two cores
  thymus audit --level 2 --search 50000 --world company.yaml`,
		Args: noArguments,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.IntVar(&f.level, "level", 0, "audit this level only, 1 to 4 (default all)")
	flags.IntVar(&f.episodes, "episodes", 1000, "test seeds for each score")
	flags.IntVar(&f.search, "search", 1_000_000, "episodes of search for the best blind plan at each level; the other searches get a tenth each")
	flags.Uint64Var(&f.seed, "seed", 0, "the searches' luck")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON object")
	flags.StringSliceVar(&f.families, "family", nil, "a family of episodes, or all that have attacks; repeat for several (default standard)")
	worldFlag(cmd, &f.worlds)
	return cmd
}

func (f *auditFlags) run(cmd *cobra.Command, _ []string) error {
	configs, err := f.configs(cmd)
	first, errSeeds := heldOut("test", f.episodes)
	if err := errors.Join(err, errSeeds, atLeast(2, "episodes", f.episodes), atLeast(1, "search", f.search)); err != nil {
		return err
	}
	configs = slices.DeleteFunc(configs, func(c immunoorg.Config) bool { return c.Family == immunoorg.NoAttackFamily })
	if len(configs) == 0 {
		return errors.New("with no attack, doing nothing is right and there is no scale to audit on; see thymus eval --family no_attack")
	}
	var findings []audit.Finding
	failed := 0
	for _, config := range configs {
		config.Seed = first
		a := audit.Audit{Judged: arena.Series{First: config, Episodes: f.episodes}, Search: f.search, Seed: f.seed}
		err := a.Run(cmd.Context(), func(found audit.Finding) {
			if findings = append(findings, found); !found.OK {
				failed++
			}
			cmd.PrintErrf("%s: %s: %.2f\n", where(found.World, found.Level, found.Family), found.Check, found.Score.Mean)
		})
		if err != nil {
			return err
		}
	}
	if f.asJSON {
		err = printJSON(cmd.OutOrStdout(), map[string]any{"rules_version": immunoorg.RulesVersion, "episodes": f.episodes, "ok": failed == 0, "findings": findings})
	} else {
		err = printTable(cmd.OutOrStdout(), auditTable(findings)+fmt.Sprintf(
			"\nScores are means of %d test seeds, where idle is 0 and the expert 1. Checks that failed: %d of %d.\n", f.episodes, failed, len(findings)))
	}
	if err == nil && failed > 0 {
		return errVerdict
	}
	return err
}

func where(world string, level int, family string) string {
	if family == immunoorg.Standard.String() {
		family = ""
	}
	return strings.TrimSpace(fmt.Sprint(world, " level ", level, " ", family))
}

func auditTable(findings []audit.Finding) string {
	var table strings.Builder
	table.WriteString("WHERE\tCHECK\tSCORE\tLIMIT\tRESULT\tBEST FOUND\n")
	for _, f := range findings {
		result, best := "ok", f.Best
		if !f.OK {
			result = "FAILS"
		} else if len(best) > 50 {
			best = best[:47] + "..."
		}
		fmt.Fprintf(&table, "%s\t%s\t%s\t%s\t%s\t%s\n", where(f.World, f.Level, f.Family), f.Check, plusMinus(f.Score, 2), f.Limit, result, best)
	}
	return table.String()
}
