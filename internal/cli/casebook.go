package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
)

// bookFlags are those of every command that uses Patrol's folder.
type bookFlags struct {
	dir    string
	asJSON bool
}

func (f *bookFlags) add(cmd *cobra.Command, jsonHelp string) {
	cmd.Flags().StringVar(&f.dir, "data", "", "Patrol's folder (default $THYMUS_DATA, or thymus/patrol in your configuration folder)")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, jsonHelp)
}

func (f *bookFlags) open(ctx context.Context, how func(context.Context, string) (*casebook.Book, error)) (*casebook.Book, error) {
	if f.dir = cmp.Or(f.dir, os.Getenv("THYMUS_DATA")); f.dir == "" {
		home, err := os.UserConfigDir()
		if err != nil {
			return nil, fmt.Errorf("%w; name Patrol's folder with --data", err)
		}
		f.dir = filepath.Join(home, "thymus", "patrol")
	}
	return how(ctx, f.dir)
}

func (f *bookFlags) print(cmd *cobra.Command, v any, text string) error {
	if f.asJSON {
		return printJSON(cmd.OutOrStdout(), v)
	}
	return printTable(cmd.OutOrStdout(), text)
}

// A sitting is one command's use of a book.
type sitting struct {
	*cobra.Command
	*bookFlags
	book  *casebook.Book
	state *casebook.State // as it began
	arg   string
}

// bookCommand opens Patrol's folder for run. It takes an argument if its use names one.
func bookCommand(use, short string, run func(sitting) error) *cobra.Command {
	return bookCommandBy(casebook.Open, use, short, run)
}

func bookCommandBy(how func(context.Context, string) (*casebook.Book, error), use, short string, run func(sitting) error) *cobra.Command {
	f := new(bookFlags)
	cmd := &cobra.Command{Use: use, Short: short, Args: noArguments, RunE: func(cmd *cobra.Command, args []string) error {
		book, err := f.open(cmd.Context(), how)
		if err != nil {
			return err
		}
		defer book.Close()
		state, err := book.State(cmd.Context())
		if err != nil {
			return err
		}
		return run(sitting{cmd, f, book, state, cmp.Or(args...)})
	}}
	if cmd.Name() != use {
		cmd.Args = oneArgument
	}
	f.add(cmd, "print one JSON object")
	return cmd
}

func (s sitting) show(v any, text string) error { return s.print(s.Command, v, text) }

// heading keeps an old list from passing for the present.
func (s sitting) heading() string {
	if nobody, _ := s.book.TakeDuty(s.Context(), 10*time.Millisecond); nobody {
		return "No Patrol is running, so this may be out of date.\n" + describeOrders(s.state)
	}
	return describeOrders(s.state)
}

// word is in the name of whoever runs the command.
func word(reason string) casebook.Word {
	name := "uid " + strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	if real := os.Getenv("SUDO_USER"); real != "" {
		name = fmt.Sprintf("%.64s as %s", real, name)
	}
	return casebook.Word{Actor: "cli:" + name, Note: reason}
}

func reasonFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "reason", "", "why, for the ledger")
}
