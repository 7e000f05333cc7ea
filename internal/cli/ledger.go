package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/plain"
)

func ledgerCommand() *cobra.Command {
	export := bookCommand("export", "Print every entry as JSON lines, with its hash", func(s sitting) error {
		return s.book.Ledger.Export(s.Context(), s.OutOrStdout())
	})
	export.Flags().Lookup("json").Hidden = true

	var f verifyFlags
	verify := &cobra.Command{Use: "verify [EXPORT]", Short: "Check that the ledger, or an export of it, has not been edited", Args: cobra.MaximumNArgs(1), RunE: f.run}
	verify.Flags().StringVar(&f.head, "head", "", "a hash from a notification, which the chain must hold; only this shows that its end was cut off or written again")
	f.add(verify, "print one JSON object")
	return group("ledger", "Verify or export Patrol's ledger", verify, export)
}

type verifyFlags struct {
	bookFlags
	head string
}

func (f *verifyFlags) read(ctx context.Context, files []string, visit func(govern.Line) error) error {
	if len(files) > 0 {
		file, err := os.Open(files[0])
		if err != nil {
			return err
		}
		defer file.Close()
		return govern.ReadExport(file, visit)
	}
	book, err := f.open(ctx, casebook.Open)
	if err != nil {
		return err
	}
	defer book.Close()
	return book.Ledger.Since(ctx, govern.Head{}, visit)
}

func (f *verifyFlags) run(cmd *cobra.Command, files []string) error {
	const hashDigits = 64
	wanted, found := strings.ToLower(strings.TrimSpace(f.head)), !cmd.Flags().Changed("head")
	if !found && len(wanted) != hashDigits {
		return fmt.Errorf("--head must be a whole hash, of %d digits", hashDigits)
	}
	var result struct {
		Verified bool        `json:"verified"`
		Head     govern.Head `json:"head"`
		Problem  string      `json:"problem,omitempty"`
	}
	err := f.read(cmd.Context(), files, func(line govern.Line) error {
		result.Head, found = line.Head, found || line.Hash == wanted
		return nil
	})
	switch {
	case errors.Is(err, govern.ErrEdited):
		result.Problem = err.Error()
	case err != nil:
		return err
	case !found:
		result.Problem = "no entry has that hash, so the ledger has been cut short or written again, or is another's"
	default:
		result.Verified = true
		return f.print(cmd, result, fmt.Sprintf("Verified %d entries, up to %s\n", result.Head.Seq, result.Head.Hash))
	}
	return errors.Join(f.print(cmd, result, "Not verified: "+plain.Line(result.Problem)+"\n"), errVerdict)
}
