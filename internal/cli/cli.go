// Package cli is the thymus command line: one file a command, with its flags, wiring and output.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// Exit statuses.
const (
	succeeded   = 0
	badUsage    = 2
	interrupted = 130
)

// Main runs the command that the process's arguments name, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	root := &cobra.Command{
		Use:           "thymus",
		Short:         "Train, qualify and run AI incident responders",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(evalCommand(), serveCommand())

	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return succeeded
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "thymus: interrupted")
		return interrupted
	default:
		fmt.Fprintln(os.Stderr, "thymus:", err)
		return badUsage
	}
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; see %s --help", args[0], cmd.CommandPath())
	}
	return nil
}

func printJSON(w io.Writer, v any) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(v)
}
