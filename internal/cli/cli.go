// Package cli is the thymus command line: one file a command, with its flags, wiring and output.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/plain"
)

// Exit statuses.
const (
	succeeded     = 0
	failedVerdict = 1
	badUsage      = 2
	interrupted   = 130
)

// errVerdict means that a command worked, and has printed an answer of no.
var errVerdict = errors.New("the verdict is no")

// Main runs the command that the process's arguments name, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	switch err := rootCommand().ExecuteContext(ctx); {
	case err == nil:
		return succeeded
	case errors.Is(err, errVerdict):
		return failedVerdict
	case errors.Is(err, govern.ErrRefused):
		fmt.Fprintln(os.Stderr, "thymus:", plain.Lines(err.Error()))
		return failedVerdict
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "thymus: interrupted")
		return interrupted
	default:
		fmt.Fprintln(os.Stderr, "thymus:", plain.Lines(err.Error()))
		return badUsage
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "thymus",
		Short:         "Train, qualify and run AI incident responders",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	for _, step := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Train:", []*cobra.Command{evalCommand(), serveCommand(), datasetCommand(), auditCommand(), evolveCommand(), recordCommand(), replayCommand(), worldCommand(), pipeCommand()}},
		{"Qualify:", []*cobra.Command{qualifyCommand(), rescoreCommand(), compareCommand(), scenarioCommand(), doctorCommand(), cleanCommand()}},
		{"Patrol:", []*cobra.Command{patrolCommand(), actionCommand(), findingCommand(), ledgerCommand(), tokenCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: step.title, Title: step.title})
		for _, cmd := range step.commands {
			cmd.GroupID = step.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(validateCommand(), workerCommand())
	addCompletions(root)
	return root
}

// version is the tag or commit that Go took from Git, if it did.
func version() string {
	name := "(devel)"
	if info, built := debug.ReadBuildInfo(); built {
		name = cmp.Or(info.Main.Version, name)
	}
	return fmt.Sprintf("%s (rules %d, %s %s/%s)", name, immunoorg.RulesVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; see %s --help", args[0], cmd.CommandPath())
	}
	return nil
}

func oneArgument(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("it takes one argument: %s", cmd.UseLine())
	}
	return nil
}

// group is a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: noArguments, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func newRunDir() string {
	return filepath.Join("thymus-runs", time.Now().Format("20060102-150405.000"))
}

// printTable aligns text whose cells are separated by tabs.
func printTable(w io.Writer, text string) error {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(columns, text); err != nil {
		return err
	}
	return columns.Flush()
}

func printJSON(w io.Writer, v any) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(v)
}
