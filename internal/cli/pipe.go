package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/train/batch"
	"github.com/thymus-ops/thymus/internal/train/envs"
	"github.com/thymus-ops/thymus/internal/train/openenv"
	"github.com/thymus-ops/thymus/internal/train/worlds"
)

// pipeCommand is hidden, since the Python package carries the binary that it speaks to, and the two change together.
func pipeCommand() *cobra.Command {
	cmd := group("pipe", "Serve the Python package over standard input and output", pipeSessionCommand(), pipeBatchCommand())
	cmd.Hidden = true
	return cmd
}

func pipeSessionCommand() *cobra.Command {
	var worldFiles []string
	cmd := &cobra.Command{
		Use:   "session",
		Short: "Hold one OpenEnv session, with a message on each line",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			companies, err := worlds.Load(worldFiles...)
			if err != nil {
				return err
			}
			spec, err := envs.ImmunoOrg(companies...)
			if err != nil {
				return err
			}
			return untilInterrupted(cmd, func() error { return openenv.ServePipe(cmd.InOrStdin(), cmd.OutOrStdout(), spec) })
		},
	}
	worldFlag(cmd, &worldFiles)
	return cmd
}

func pipeBatchCommand() *cobra.Command {
	var s selection
	var episodes int
	cmd := &cobra.Command{
		Use:   "batch FILE",
		Short: "Step episodes in binary batches, which go to a new file",
		Args:  oneArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := s.config(cmd)
			if err != nil {
				return err
			}
			shared, err := os.OpenFile(args[0], os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
			if err != nil {
				return err
			}
			defer shared.Close()
			return untilInterrupted(cmd, func() error { return batch.Serve(cmd.InOrStdin(), cmd.OutOrStdout(), shared, config, episodes) })
		},
	}
	cmd.Flags().IntVar(&episodes, "episodes", 1, "in a batch")
	cmd.Flags().IntVar(&s.level, "level", 0, "1 to 4 (default the lowest that can be played)")
	cmd.Flags().StringSliceVar(&s.families, "family", nil, "a family of episodes (default standard)")
	worldFlag(cmd, &s.worlds)
	return cmd
}

// untilInterrupted does not wait for serve after a signal, since nothing can stop a read of standard input.
func untilInterrupted(cmd *cobra.Command, serve func() error) error {
	served := make(chan error, 1)
	go func() { served <- serve() }()
	select {
	case err := <-served:
		return err
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	}
}
