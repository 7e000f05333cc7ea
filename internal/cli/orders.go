package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
)

// orderCommand records an order, which a running Patrol then obeys. Only one that lasts has a usual duration.
func orderCommand(use, short string, kind *string, usually time.Duration) *cobra.Command {
	var reason string
	cmd := bookCommand(use, short, func(s sitting) error {
		if err := s.book.Give(s.Context(), *kind, casebook.Order{Word: word(reason), Finding: s.findingID(), For: usually}); err != nil {
			return err
		}
		state, err := s.book.State(s.Context())
		if err != nil {
			return err
		}
		events, err := s.book.Events(s.Context(), state, s.state.Head, 0)
		for _, e := range events {
			if e.Kind == *kind {
				return s.show(e, e.Text+"\n")
			}
		}
		if err != nil {
			return err
		}
		return s.show(struct{}{}, "That is so already.\n"+describeOrders(state))
	})
	if reasonFlag(cmd, &reason); usually > 0 {
		cmd.Flags().DurationVar(&usually, "for", usually, "how long it lasts")
	}
	return cmd
}

func orderCommands() []*cobra.Command {
	kind, lift := casebook.Halted, false
	halt := orderCommand("halt", "Make an emergency stop: nothing is approved or executed until it is lifted", &kind, 0)
	halt.Flags().BoolVar(&lift, "lift", false, "lift the stop")
	halt.PreRun = func(*cobra.Command, []string) {
		if lift {
			kind = casebook.HaltLifted
		}
	}
	return []*cobra.Command{
		orderCommand("pause", "Open no finding and do nothing alone for a while, as during a deploy", new(casebook.Paused), 30*time.Minute),
		orderCommand("resume", "End a pause; it does not lift an emergency stop", new(casebook.Resumed), 0),
		halt,
	}
}
