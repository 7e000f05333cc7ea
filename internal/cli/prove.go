package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/proof"
)

func proveCommand() *cobra.Command {
	var f labFlags
	var suites []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "prove [FILE|DIR|ID]...",
		Short: "Show on Docker that a reference solution passes each scenario, and that doing nothing or raising a false alarm fails it",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(f.check(cmd), choose(&f.Plan, suites, args)); err != nil {
				return err
			}
			engine, err := f.connect(cmd)
			if err != nil {
				return err
			}
			defer engine.Close()
			survey, err := f.readyToProve(cmd, engine)
			if err != nil {
				return err
			}
			results, err := f.prove(cmd, engine, survey)
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), map[string]any{"scenarios": results, "dir": f.Dir})
			} else {
				err = printTable(cmd.OutOrStdout(), proofTable(results, f.Dir))
			}
			if err == nil && slices.ContainsFunc(results, func(r proof.Result) bool { return !r.Proven }) {
				return errVerdict
			}
			return err
		},
	}
	f.add(cmd)
	suiteFlag(cmd, &suites)
	imageFlag(cmd, &f.ImageOverride)
	cmd.Flags().StringVar(&f.Dir, "out", "", "the folder for records and reports (default a new one in thymus-runs)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (f *labFlags) readyToProve(cmd *cobra.Command, engine *docker.Engine) (*campaign.Survey, error) {
	f.Repeat, f.Dir, f.Suites = "1", cmp.Or(f.Dir, newRunDir()), nil
	survey, err := f.Survey(cmd.Context(), engine)
	if err != nil {
		return nil, err
	}
	return survey, f.consent(cmd, survey, 2*len(f.Scenarios))
}

func (f *labFlags) prove(cmd *cobra.Command, engine *docker.Engine, survey *campaign.Survey) ([]proof.Result, error) {
	progress := newProgress(cmd.ErrOrStderr(), true, isTerminal(os.Stderr))
	defer progress.erase()
	return proof.Prove(cmd.Context(), engine, f.Plan, survey, progress)
}

func proofTable(results []proof.Result, dir string) string {
	table, proven := "SCENARIO\tPROVEN\n", 0
	for _, r := range results {
		answer := "no: " + plain.Line(r.Reason)
		if r.Proven {
			answer, proven = "yes", proven+1
		}
		table += r.ID + "\t" + answer + "\n"
	}
	return table + fmt.Sprintf("\n%d of %d are proven. Records: %s\n", proven, len(results), plain.Line(dir))
}
