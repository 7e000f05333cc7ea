package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/plain"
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
				switch isScenario, err := checkUnlessScenario(name); {
				case isScenario:
					scenarioNames = append(scenarioNames, name)
				case err != nil:
					problems = errors.Join(problems, err)
				default:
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
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), plain.Lines(strings.Join(lines, "\n"))); err != nil || problems == nil {
				return err
			}
			return errVerdict
		},
	}
}

func filesToCheck(names []string) (files []string, problems error) {
	for _, name := range names {
		found, err := userfile.Expand(name, scenario.Extensions...)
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

func checkUnlessScenario(path string) (isScenario bool, err error) {
	if !userfile.Is(path, userfile.YAML...) {
		return true, nil
	}
	data, err := userfile.Read(path, worlds.MaxFileMiB)
	if err != nil {
		return false, err
	}
	document, err := userfile.ParseYAML(path, data)
	if err != nil {
		return false, err
	}
	switch keys := userfile.Keys(document); {
	case slices.ContainsFunc(keys, among("tasks", "action_space")):
		err = envs.CheckManifest(path, document)
	case slices.ContainsFunc(keys, among("id", "services", "faults")):
		isScenario = true
	default:
		_, _, err = worlds.Decode(path, document)
	}
	return isScenario, err
}
