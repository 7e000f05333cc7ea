package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/worlds"
)

func worldCommand() *cobra.Command {
	var config immunoorg.Config
	draw := &cobra.Command{
		Use: "new", Short: "Print a generated company as YAML, to start your own from", Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			company, err := drawCompany(config)
			if err != nil {
				return err
			}
			company.Level = 0
			data, err := worlds.Format(&company)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(data)
			}
			return err
		},
	}
	draw.Flags().IntVar(&config.Level, "level", 1, "take the size of this level")
	draw.Flags().Uint64Var(&config.Seed, "seed", 0, "that draws it")
	return group("world", "Work with worlds of your own", draw, &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of a world's file", Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := worlds.Schema()
			if err != nil {
				return err
			}
			return printJSON(cmd.OutOrStdout(), schema)
		},
	})
}

func drawCompany(c immunoorg.Config) (immunoorg.Company, error) {
	e, err := immunoorg.New(c)
	if err != nil {
		return immunoorg.Company{}, err
	}
	return e.Observation().Company(fmt.Sprint("seed-", c.Seed)), nil
}
