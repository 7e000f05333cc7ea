package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

func scenarioCommand() *cobra.Command {
	var asJSON bool
	list := &cobra.Command{
		Use:   "list",
		Short: "List the built-in scenarios",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			scenarios, err := scenario.BuiltIn()
			if err != nil {
				return err
			}
			var rows []map[string]any
			var table strings.Builder
			table.WriteString("ID\tFAULTS\tTITLE\n")
			for _, s := range scenarios {
				kinds := []string{}
				for _, f := range s.Faults {
					if !slices.Contains(kinds, f.Injector.Kind) {
						kinds = append(kinds, f.Injector.Kind)
					}
				}
				rows = append(rows, map[string]any{"id": s.ID, "track": s.Track, "fault_kinds": kinds, "title": s.Title})
				fmt.Fprintf(&table, "%s\t%s\t%s\n", s.ID, strings.Join(kinds, ", "), s.Title)
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), map[string]any{"scenarios": rows})
			}
			return printTable(cmd.OutOrStdout(), table.String())
		},
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return group("scenario", "Work with scenarios", list, &cobra.Command{
		Use: "show ID", Short: "Print a built-in scenario, to start your own from", Args: oneArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := scenario.Source(args[0])
			if err == nil {
				_, err = cmd.OutOrStdout().Write(source)
			}
			return err
		},
	})
}
