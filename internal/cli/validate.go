package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/train/envs"
)

func validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE|DIR...",
		Short: "Check scenarios, or an openenv.yaml, and list every fault with its line",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a file or folder to check")
			}
			var lines, scenarioNames []string
			var problems error
			for _, name := range args {
				if extension := strings.ToLower(filepath.Ext(name)); extension != ".yaml" && extension != ".yml" {
					scenarioNames = append(scenarioNames, name)
				} else if err := checkManifest(name); err != nil {
					problems = errors.Join(problems, err)
				} else {
					lines = append(lines, "ok "+report.Plain(name))
				}
			}
			scenarios, err := scenario.Load(scenarioNames...)
			for _, s := range scenarios {
				lines = append(lines, fmt.Sprintf("ok %s %s", s.ID, s.Digest()))
			}
			printWarnings(cmd, scenarios)
			if problems = errors.Join(problems, err); problems != nil {
				lines = append(lines, plainLines(problems))
			}
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(lines, "\n")); err != nil || problems == nil {
				return err
			}
			return errVerdict
		},
	}
}

func printWarnings(cmd *cobra.Command, scenarios []*scenario.Scenario) {
	for _, s := range scenarios {
		for _, warning := range s.Warnings() {
			cmd.PrintErrf("warning: %s: %s\n", s.ID, warning)
		}
	}
}

func checkManifest(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, scenario.MaxFileBytes+1))
	if err == nil && len(data) > scenario.MaxFileBytes {
		err = fmt.Errorf("%s is over the limit of 1 MiB", path)
	}
	if err != nil {
		return err
	}
	return envs.CheckManifest(path, data)
}
