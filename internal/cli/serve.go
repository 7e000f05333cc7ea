package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/console/game"
	"github.com/thymus-ops/thymus/internal/train/envs"
	"github.com/thymus-ops/thymus/internal/train/openenv"
	"github.com/thymus-ops/thymus/internal/train/worlds"
)

func serveCommand() *cobra.Command {
	var address string
	var labs bool
	var worldFiles []string
	var options openenv.Options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve ImmunoOrg to OpenEnv clients",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("token") && options.Token == "" {
				return errors.New("--token is empty, which would leave the server open; give a token or leave the flag out")
			}
			options.Token = cmp.Or(options.Token, os.Getenv("THYMUS_TOKEN"))
			if err := options.Check(); err != nil {
				return err
			}
			spec, err := environment(labs, worldFiles, &options)
			if err != nil {
				return err
			}
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", address)
			if err != nil {
				return fmt.Errorf("%w; choose another HOST:PORT with --addr", err)
			}
			cmd.PrintErrf("Serving %s at http://%s\n", spec.Name, listener.Addr())
			if options.Web != nil {
				cmd.PrintErrf("Play or watch in a browser: http://%s/web\n", listener.Addr())
			}
			if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() && options.Token == "" {
				cmd.PrintErrln("Anyone who can reach this address can play and use up its sessions. Guard it with --token.")
			}
			return openenv.Serve(cmd.Context(), listener, spec, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&address, "addr", "127.0.0.1:8000", "where to listen; port 0 picks a free one")
	flags.StringVar(&options.Token, "token", "", "require this bearer token (default $THYMUS_TOKEN, which other users cannot see)")
	flags.BoolVar(&options.SingleEpisode, "single-episode", false, "let one HTTP client play without sending an episode id")
	flags.IntVar(&options.MaxSessions, "max-sessions", openenv.DefaultMaxSessions, "the most sessions open at once")
	flags.DurationVar(&options.IdleTimeout, "idle-timeout", openenv.DefaultIdleTimeout, "end a session after this long with no message or ping")
	flags.StringSliceVar(&options.AllowedOrigins, "allow-origin", nil, "let web pages from this origin use the server; repeat for several")
	flags.BoolVar(&labs, "labs", false, "serve recordings of the qualification scenarios instead")
	worldFlag(cmd, &worldFiles)
	cmd.MarkFlagsMutuallyExclusive("labs", "world")
	return cmd
}

// environment also gives the options its page, if it has one.
func environment(labs bool, worldFiles []string, options *openenv.Options) (openenv.Spec, error) {
	if labs {
		return envs.Labs()
	}
	companies, err := worlds.Load(worldFiles...)
	if err != nil {
		return openenv.Spec{}, err
	}
	options.Web = game.Handler(companies)
	return envs.ImmunoOrg(companies...)
}
