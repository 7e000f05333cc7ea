package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

func rescoreCommand() *cobra.Command {
	var f storedFlags
	var require string
	cmd := &cobra.Command{
		Use:   "rescore DIR...",
		Short: "Score stored runs again, and pool every attempt of each agent",
		RunE: func(cmd *cobra.Command, dirs []string) error {
			if err := checkRequirement(require); err != nil {
				return err
			}
			summary, err := f.show(cmd, dirs, report.ByScenario)
			if err != nil {
				return err
			}
			return meets(summary, require)
		},
	}
	cmd.Flags().StringVar(&require, "require", "passed", "passed or qualified: what exit status 0 means")
	f.add(cmd)
	return cmd
}

// storedFlags are those of the commands that report on stored runs.
type storedFlags struct {
	html, junit string
	suites      []string
	asJSON      bool
}

func (f *storedFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.html, "html", "", "also write the report to this HTML file")
	cmd.Flags().StringVar(&f.junit, "junit", "", "also write JUnit XML to this file")
	suiteFlag(cmd, &f.suites)
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print one JSON object")
}

func (f *storedFlags) show(cmd *cobra.Command, dirs []string, table func(*pool.Summary) string) (*pool.Summary, error) {
	if len(dirs) == 0 {
		return nil, errors.New("name a folder that thymus qualify wrote")
	}
	suites, _, err := scenario.LoadSuites(f.suites...)
	if err != nil {
		return nil, err
	}
	runs := pool.New(suites...)
	if err = runs.Load(cmd.Context(), dirs...); err != nil {
		return nil, err
	}
	summary := runs.Summary()
	if f.html != "" {
		err = report.WritePage(f.html, summary)
	}
	if f.junit != "" {
		err = errors.Join(err, report.WriteJUnit(f.junit, summary))
	}
	return summary, cmp.Or(printSummary(cmd, summary, f.asJSON, table(summary)), err)
}

func printSummary(cmd *cobra.Command, s *pool.Summary, asJSON bool, table string) error {
	if asJSON {
		return printJSON(cmd.OutOrStdout(), s)
	}
	return printTable(cmd.OutOrStdout(), table)
}

func checkRequirement(require string) error {
	if require != "passed" && require != "qualified" {
		return fmt.Errorf("--require is %q; choose passed or qualified", require)
	}
	return nil
}

func meets(s *pool.Summary, require string) error {
	if !s.Passed() || require == "qualified" && !s.Qualified() {
		return errVerdict
	}
	return nil
}
