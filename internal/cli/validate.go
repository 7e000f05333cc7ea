package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/train/envs"
	"github.com/thymus-ops/thymus/internal/train/worlds"
	"github.com/thymus-ops/thymus/internal/userfile"
)

func validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE|DIR...",
		Short: "Check scenarios, worlds or an openenv.yaml, and list every fault with its line",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a file or folder to check")
			}
			var lines, scenarioNames []string
			files, problems := filesToCheck(args)
			for _, name := range files {
				if !userfile.Is(name, userfile.YAML...) {
					scenarioNames = append(scenarioNames, name)
				} else if err := checkYAML(name); err != nil {
					problems = errors.Join(problems, err)
				} else {
					lines = append(lines, "ok "+name)
				}
			}
			scenarios, err := scenario.Load(scenarioNames...)
			for _, s := range scenarios {
				lines = append(lines, fmt.Sprintf("ok %s %s", s.ID, s.Digest()))
			}
			printWarnings(cmd, scenarios)
			if problems = errors.Join(problems, err); problems != nil {
				lines = append(lines, problems.Error())
			}
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), report.PlainLines(strings.Join(lines, "\n"))); err != nil || problems == nil {
				return err
			}
			return errVerdict
		},
	}
}

func filesToCheck(names []string) (files []string, problems error) {
	for _, name := range names {
		found, err := userfile.Expand(name, append([]string{".json"}, userfile.YAML...)...)
		files, problems = append(files, found...), errors.Join(problems, err)
	}
	return files, problems
}

func printWarnings(cmd *cobra.Command, scenarios []*scenario.Scenario) {
	for _, s := range scenarios {
		for _, warning := range s.Warnings() {
			cmd.PrintErrf("warning: %s: %s\n", s.ID, warning)
		}
	}
}

func checkYAML(path string) error {
	data, err := userfile.Read(path, worlds.MaxFileMiB)
	if err != nil {
		return err
	}
	if envs.IsManifest(data) {
		return envs.CheckManifest(path, data)
	}
	_, _, err = worlds.Parse(path, data)
	return err
}
