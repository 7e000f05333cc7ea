package casebook

import (
	"context"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

// Governor returns one that also obeys the book.
func (b *Book) Governor(host govern.Host) *govern.Governor {
	return &govern.Governor{Ledger: b.Ledger, Host: host, Gate: b.gate}
}

// A clock is all of a host that a decision needs.
type clock struct{ govern.Host }

func (clock) Now() time.Time { return time.Now() }

// Decide approves or rejects the plan that has a hash.
func (b *Book) Decide(ctx context.Context, decision govern.State, action, hash string, by Word) error {
	decide := b.Governor(clock{}).Reject
	if decision == govern.Approved {
		decide = b.Governor(clock{}).Approve
	}
	s, err := b.State(ctx)
	switch {
	case err != nil:
		return err
	case s.Action(action) == nil:
		return refused("there is no action %.60q", action)
	case hash == "":
		return refused("a decision must name the plan's hash")
	case len(hash) > len(s.Action(action).PlanHash):
		return refused("%v", govern.ErrWrongHash)
	}
	if err = by.check(); err == nil {
		err = decide(ctx, govern.Request{Action: action, PlanHash: hash, Actor: by.Actor, Reason: by.Note})
	}
	if err == nil {
		_, err = b.State(ctx)
	}
	return err
}

// gate runs under the ledger's write lock, so no order can come between its answer and the step.
func (b *Book) gate(ctx context.Context, a *govern.Action, next govern.State, actor string) error {
	s, err := b.State(ctx)
	if err != nil || next == govern.Rejected {
		return err
	}
	switch f := s.Finding(a.Origin.Finding); {
	case f == nil || !f.IsOpen():
		return refused("its finding has closed")
	case next == govern.PendingApproval:
		return s.mayPropose(f, a)
	case s.Halt.Holds():
		return refused("%s has made an emergency stop; lift it with: thymus patrol halt --lift", s.Halt.Actor)
	case s.Action(a.ID).Investigation == nil:
		return refused("its investigation has not ended")
	case (actor == patrol.Policy || s.Action(a.ID).ByPolicy()) && s.InHand(a):
		return refused("a person has just stepped in")
	}
	return nil
}

// InHand reports whether a person has paused Patrol, or has acknowledged or snoozed a finding that an action touches.
func (s *State) InHand(a *govern.Action) bool {
	return s.Pause.Holds() || slices.ContainsFunc(s.OpenFindings(), func(f *Finding) bool {
		return f.Quiet() && (f.ID == a.Origin.Finding || f.Resource == a.ResourceName)
	})
}

// mayPropose allows one action at a time on a container, and one try of what did not work or was not wanted.
func (s *State) mayPropose(f *Finding, wish *govern.Action) error {
	for i := range s.Actions {
		a := &s.Actions[i]
		sameFinding, sameTarget := a.Origin.Finding == f.ID, a.ResourceName == wish.ResourceName
		switch {
		case a.Live() && (sameFinding || sameTarget):
			return refused("%s, to %s %s, is not over", a.ID, a.Capability, a.ResourceName)
		case !sameTarget || a.Capability != wish.Capability || a.History[0].Time.Before(f.triesFrom):
		case !sameFinding && a.Last().Time.Before(f.DetectedAt):
		case a.State == govern.Rejected:
			return refused("that was rejected, as %s; a person must ask for another try", a.ID)
		case a.Reached(govern.Executing) && a.Verification != govern.Verified:
			return refused("that was tried, as %s; a person must ask for another try", a.ID)
		}
	}
	return nil
}
