package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/lab"
)

func cleanCommand() *cobra.Command {
	var context string
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove the labs that a killed campaign left, and nothing else",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			engine, err := docker.Connect(cmd.Context(), context)
			if err != nil {
				return err
			}
			defer engine.Close()
			cmd.PrintErrln("Engine:", plain.Line(engine.Info.String()))
			cleaning, failure := lab.Clean(cmd.Context(), engine)
			if failure != nil {
				return fmt.Errorf("%w\nRun thymus clean again", failure)
			}
			var out strings.Builder
			for _, o := range cleaning.Removed {
				fmt.Fprintf(&out, "removed %s %s\n", o.Kind, plain.Line(o.Name))
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%sObjects removed: %d. Live campaigns left alone: %d.\n", &out, len(cleaning.Removed), cleaning.Live)
			return err
		},
	}
	contextFlag(cmd, &context)
	return cmd
}
