package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
)

func tokenCommand() *cobra.Command {
	var readOnly bool
	create := bookCommandBy(casebook.Create, "create NAME", "Print a new token, under whose name the ledger records its decisions", func(s sitting) error {
		secret, err := s.book.CreateToken(s.Context(), s.arg, readOnly, word(""))
		if err != nil {
			return err
		}
		s.PrintErrf("This token is for the Patrol in %q. It cannot be shown again.\n", s.dir)
		return s.show(map[string]string{"name": s.arg, "token": secret}, secret+"\n")
	})
	create.Flags().BoolVar(&readOnly, "read-only", false, "let it decide nothing, as for Prometheus")
	list := bookCommand("list", "List the tokens", func(s sitting) error {
		var t table
		t.row("NAME", "MAY", "CREATED", "BY")
		for _, token := range s.state.Tokens {
			t.row(token.Name, map[bool]string{true: "read", false: "read and decide"}[token.ReadOnly], moment(token.Created.At), token.Created.Actor)
		}
		return s.show(map[string]any{"tokens": append([]casebook.Token{}, s.state.Tokens...)}, t.String())
	})
	revoke := bookCommand("revoke NAME", "Revoke a token, at once", func(s sitting) error {
		if err := s.book.RevokeToken(s.Context(), s.arg, word("")); err != nil {
			return err
		}
		return s.show(map[string]string{"revoked": s.arg}, fmt.Sprintf("Revoked %s.\n", s.arg))
	})
	return group("token", "Make and revoke the tokens of Patrol's console", create, list, revoke)
}
