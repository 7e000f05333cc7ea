package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

func scenarioCommand() *cobra.Command {
	return group("scenario", "Work with scenarios",
		listing("list", "List the built-in scenarios", "scenarios", listScenarios),
		listing("suites", "List the suites of built-in scenarios", "suites", listSuites),
		listing("kinds", "List the kinds of fault that a scenario can name", "kinds", listKinds),
		&cobra.Command{
			Use: "show ID", Short: "Print a built-in scenario, to start your own from", Args: oneArgument,
			RunE: func(cmd *cobra.Command, args []string) error {
				source, err := scenario.Source(args[0])
				if err == nil {
					_, err = cmd.OutOrStdout().Write(source)
				}
				return err
			},
		},
		&cobra.Command{
			Use: "new [FILE]", Short: "Write a starter scenario to a new file, or print it", Args: cobra.MaximumNArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				if len(args) == 0 {
					_, err := io.WriteString(cmd.OutOrStdout(), scenario.Starter)
					return err
				}
				err := scenario.WriteNew(args[0], []byte(scenario.Starter))
				if err == nil {
					cmd.PrintErrln("Edit it, and then run: thymus scenario prove", plain.Line(args[0]))
				}
				return err
			},
		},
		&cobra.Command{
			Use: "schema", Short: "Print the JSON Schema of a scenario's YAML file", Args: noArguments,
			RunE: func(cmd *cobra.Command, _ []string) error {
				schema, err := scenario.Schema()
				if err != nil {
					return err
				}
				return printJSON(cmd.OutOrStdout(), schema)
			},
		},
		proveCommand(), fromComposeCommand())
}

// listing is a command that prints a table, or its rows under one key of a JSON object.
func listing(name, short, key string, list func(table io.Writer) (rows []any, err error)) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: name, Short: short, Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var table strings.Builder
			rows, err := list(&table)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd.OutOrStdout(), map[string]any{key: rows})
			}
			return printTable(cmd.OutOrStdout(), table.String())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func listScenarios(table io.Writer) (rows []any, err error) {
	scenarios, err := scenario.BuiltIn()
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(table, "ID\tFAULTS\tTITLE")
	for _, s := range scenarios {
		rows = append(rows, map[string]any{"id": s.ID, "tier": scenario.Tier(s.ID), "track": s.Track, "fault_kinds": s.FaultKinds(), "title": s.Title})
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.ID, strings.Join(s.FaultKinds(), ", "), s.Title)
	}
	return rows, nil
}

func listSuites(table io.Writer) (rows []any, _ error) {
	fmt.Fprintln(table, "SUITE\tVERSION\tSCENARIOS\tRUNS TO QUALIFY\tHOLDS")
	for _, s := range scenario.Suites() {
		rows = append(rows, s)
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\n", s.Name, s.Version, len(s.IDs), len(s.IDs)*s.QualifyingRuns(), s.About)
	}
	return rows, nil
}

func listKinds(table io.Writer) (rows []any, _ error) {
	fmt.Fprintln(table, "KIND\tTARGET\tCAUSE\tACTION\tWHAT IT DOES")
	for _, name := range scenario.KindNames() {
		kind, target := scenario.Kinds()[name], "any"
		if kind.Client {
			target = "stock, with needs"
		} else if kind.Stock {
			target = "stock"
		}
		d := kind.Complete(scenario.ShortFault{})
		rows = append(rows, map[string]any{
			"kind": name, "target": target, "about": kind.About, "leaves": d.Leaves, "clue": d.Clue,
			"cause": d.Cause, "action": d.Action, "category": d.Category, "severity": d.Severity,
		})
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", name, target, strings.Join(d.Cause, ", "), strings.Join(d.Action, ", "), kind.About)
	}
	return rows, nil
}
