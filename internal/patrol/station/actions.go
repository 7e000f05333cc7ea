package station

import (
	"context"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

// actAgainAfter spaces the tries of what the ledger or the engine would not take.
const actAgainAfter = 2 * time.Second

// tendActions takes each action a step on, whoever left it where it is.
func (s *Station) tendActions(ctx context.Context, t *turn) {
	if !slices.ContainsFunc(t.Actions, func(a casebook.Action) bool { return a.State == govern.Approved || a.Underway() }) {
		s.noteTrouble(ctx, "acting", "", nil)
	}
	for i := range t.Actions {
		a := &t.Actions[i]
		if !a.Live() || s.busy[a.ID] || a.Investigation == nil && s.busy[a.Origin.Finding] {
			continue
		}
		switch why := s.whyWithdraw(t, a); {
		case why != "":
			t.wrote = s.wrote(ctx, s.governor.Withdraw(ctx, a.ID, why)) || t.wrote
		case a.State == govern.PendingApproval:
			s.considerAlone(ctx, t, a)
		case (a.Underway() || s.Mode != patrol.Monitor) && time.Now().After(s.actAgain):
			s.start([]string{a.ID}, func() func() {
				err := CarryOut(ctx, s.governor, a.ID)
				return func() {
					if !s.lasting {
						s.host.Doubt() // nothing is listening
					}
					if s.noteTrouble(ctx, "acting", "Patrol cannot carry out an approved action", err); err != nil {
						s.actAgain = time.Now().Add(actAgainAfter)
					}
				}
			})
		}
	}
}

func (s *Station) whyWithdraw(t *turn, a *casebook.Action) string {
	f, target := t.Finding(a.Origin.Finding), t.view.Find(a.ResourceName)
	switch {
	case !a.Waiting():
		return ""
	case !time.Now().Before(a.ExpiresAt):
		return govern.ErrExpired.Error()
	case f == nil || !f.IsOpen():
		return "its finding has closed"
	case a.Investigation == nil:
		return "its investigation was cut short"
	case s.Mode == patrol.Monitor && s.lasting:
		return "Patrol is in monitor mode"
	case a.State == govern.Approved && t.Halt.Holds():
		return "there is an emergency stop"
	case a.ByPolicy() && a.Entered(govern.Approved).Time.Before(s.began):
		return "policy approved it under earlier settings"
	case a.ByPolicy() && t.InHand(&a.Action):
		return "a person has stepped in"
	case target == nil && t.view.Elsewhere(a.ResourceName) || target != nil && target.Unread:
		return ""
	case target == nil || target.ID != a.ResourceID:
		return "the container has been removed, replaced or renamed"
	}
	if drift := a.Drift(target.Container); drift != nil {
		return drift.Error()
	}
	return ""
}

// executeWithin is far longer than a container's stop timeout ever is.
const executeWithin = time.Hour

// CarryOut executes an action if it is approved, verifies it if it has run, and gives it up if it was cut short. Its caller
// must have the book's duty. Whatever becomes of the action is in the ledger; an error means that more remains to be done.
func CarryOut(ctx context.Context, g *govern.Governor, id string) error {
	a, err := g.Ledger.Action(ctx, id)
	if err == nil && a.State == govern.Approved {
		// Being told to stop must not leave a container half restarted.
		whole, cancel := context.WithTimeout(context.WithoutCancel(ctx), executeWithin)
		defer cancel()
		failure := g.Execute(whole, govern.Request{Action: id, PlanHash: a.PlanHash, Actor: govern.Own})
		if a, err = g.Ledger.Action(whole, id); err == nil && (a.State == govern.Approved || a.State == govern.Executing) {
			return failure
		}
	}
	if err != nil || !a.Underway() {
		return err
	}
	if a.State == govern.Executing {
		return g.Abandon(ctx, id) // whoever began it has gone
	}
	patience := 30 * time.Second
	for _, patient := range []string{a.ResourceID, a.Origin.SymptomID} {
		if c, err := g.Host.Inspect(ctx, patient); err == nil && c.Healthcheck != nil {
			patience += c.Healthcheck.StartPeriod + c.Settling()
		}
	}
	return g.Verify(ctx, id, patience)
}
