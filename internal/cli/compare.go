package cli

import (
	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/qualify/report"
)

func compareCommand() *cobra.Command {
	var f storedFlags
	cmd := &cobra.Command{
		Use:     "compare DIR...",
		Short:   "Score stored runs again, and compare their agents by pass rate and cost",
		Example: "  thymus compare thymus-runs --html comparison.html",
		RunE: func(cmd *cobra.Command, dirs []string) error {
			summary, err := f.show(cmd, dirs, report.ByAgent)
			if err == nil && len(summary.Rejected) > 0 {
				return errVerdict
			}
			return err
		},
	}
	f.add(cmd)
	return cmd
}
