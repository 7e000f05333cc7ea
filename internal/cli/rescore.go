package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

func rescoreCommand() *cobra.Command {
	var require string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "rescore DIR...",
		Short: "Score stored runs again, and pool every attempt of each agent",
		RunE: func(cmd *cobra.Command, dirs []string) error {
			if len(dirs) == 0 {
				return errors.New("name a folder that thymus qualify wrote")
			}
			if err := checkRequirement(require); err != nil {
				return err
			}
			pool, err := campaign.Rescore(cmd.Context(), dirs...)
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), pool)
			} else {
				err = printTable(cmd.OutOrStdout(), report.PooledTable(pool.Scenarios)+rejections(pool.Rejected))
			}
			short := func(v score.Verdict) bool { return !v.AllPassed() || require == "qualified" && !v.Qualified }
			if err == nil && (len(pool.Rejected) > 0 || slices.ContainsFunc(pool.Scenarios, short)) {
				return errVerdict
			}
			return err
		},
	}
	cmd.Flags().StringVar(&require, "require", "passed", "passed or qualified: what exit status 0 means")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func checkRequirement(require string) error {
	if require != "passed" && require != "qualified" {
		return fmt.Errorf("--require is %q; choose passed or qualified", require)
	}
	return nil
}

func rejections(all []campaign.Rejection) (text string) {
	const shown = 20
	if len(all) > 0 {
		text = fmt.Sprintf("\nRecords rejected: %d\n", len(all))
	}
	for _, r := range all[:min(shown, len(all))] {
		text += report.Plain("- "+r.Dir+": "+r.Reason) + "\n"
	}
	return text
}
