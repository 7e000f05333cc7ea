package cli

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/live"
	"github.com/thymus-ops/thymus/internal/patrol/station"
)

func actionCommand() *cobra.Command {
	list := bookCommand("list", "List the latest actions", func(s sitting) error {
		actions := []*casebook.Action{}
		for i := range s.state.Actions {
			actions = append(actions, &s.state.Actions[i])
		}
		return s.show(map[string]any{"actions": actions}, s.heading()+actionTable(actions))
	})
	show := bookCommand("show ID", "Show an action: its evidence, its exact plan, and what it may affect", func(s sitting) error {
		a, err := s.action()
		if err != nil {
			return err
		}
		return s.show(a, describeAction(a))
	})
	var d decision
	approve := bookCommand("approve ID", "Approve a plan, and wait until it has run and been verified", d.approve)
	approve.Flags().BoolVar(&d.noWait, "no-wait", false, "only record the approval, for Patrol to carry out")
	contextFlag(approve, &d.context)
	reject := bookCommand("reject ID", "Reject a plan", func(s sitting) error {
		if err := d.record(s, govern.Rejected); err != nil {
			return err
		}
		return s.showOutcome()
	})
	for _, cmd := range []*cobra.Command{approve, reject} {
		cmd.Flags().StringVar(&d.hash, "hash", "", "decide only if this is the plan's hash")
		reasonFlag(cmd, &d.reason)
	}
	return group("action", "See what Patrol proposes, and decide", list, show, approve, reject)
}

// action returns the one that the argument names, as it is now.
func (s sitting) action() (*casebook.Action, error) {
	state, err := s.book.State(s.Context())
	if err != nil {
		return nil, err
	}
	if a := state.Action(s.arg); a != nil {
		return a, nil
	}
	return nil, fmt.Errorf("there is no action %.60q; see: thymus action list", s.arg)
}

func (s sitting) showOutcome() error {
	a, err := s.action()
	if err != nil {
		return err
	}
	err = s.show(a, describeHistory(a))
	if a.State == govern.Failed || a.State == govern.Expired || a.Verification == govern.NotVerified {
		return cmp.Or(err, errVerdict)
	}
	return err
}

type decision struct {
	hash, reason, context string
	noWait                bool
}

func (d *decision) record(s sitting, to govern.State) error {
	a, err := s.action()
	if err != nil {
		return err
	}
	if !s.Flags().Changed("hash") {
		d.hash = a.PlanHash // an id never names another plan
	}
	return s.book.Decide(s.Context(), to, a.ID, d.hash, word(d.reason))
}

// approve leaves the work to a Patrol that is running, and otherwise does it.
func (d *decision) approve(s sitting) error {
	ctx := s.Context()
	governor, err := d.takeOver(s)
	if err == nil {
		err = d.record(s, govern.Approved)
	}
	if err == nil && !d.noWait {
		s.PrintErrln("Approved. Waiting for it to run, and to be verified.")
	}
	for err == nil && !d.noWait {
		var a *casebook.Action
		if a, err = s.action(); err != nil || !a.Live() {
			break
		}
		if governor != nil {
			err = station.CarryOut(ctx, governor, a.ID)
		} else {
			governor, err = d.takeOver(s) // which waits a moment
		}
	}
	if err != nil {
		return err
	}
	return s.showOutcome()
}

// takeOver returns nil while another process has the duty.
func (d *decision) takeOver(s sitting) (*govern.Governor, error) {
	a, err := s.action()
	if err != nil || d.noWait || !a.Live() {
		return nil, err
	}
	if taken, err := s.book.TakeDuty(s.Context(), 100*time.Millisecond); !taken {
		return nil, err
	}
	engine, err := docker.Connect(s.Context(), d.context)
	if err != nil {
		return nil, err
	}
	host := live.NewHost(engine, live.Scope{})
	if engine.Info.Host != s.state.Shift.Engine {
		if _, err := host.Inspect(s.Context(), a.ResourceID); docker.IsNotFound(err) {
			return nil, errors.New("the plan is for another engine, at " + s.state.Shift.Engine + "; choose it with DOCKER_HOST or --context")
		}
	}
	return s.book.Governor(host), nil
}
