package station

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/live"
)

// Autonomy is how far policy may go without a person.
type Autonomy struct {
	Earned   []string          // the capabilities whose suites this agent has qualified on
	Unearned map[string]string // why not, for the others
	Cooldown time.Duration     // after any action on a container
	PerHour  int               // over the host
}

// So many findings in so short a time have a cause in common, which no action on one container cures.
const (
	stormFindings = 10
	stormWithin   = 5 * time.Minute
)

// considerAlone approves a proposal by policy, or says once why a person must decide.
func (s *Station) considerAlone(ctx context.Context, t *turn, a *casebook.Action) {
	if s.Mode != patrol.Autonomous || a.Asks != "" || t.wrote || t.Pause.Holds() || t.Halt.Holds() {
		return
	}
	if why := s.whyAsk(t, a); why != "" {
		t.wrote = s.record(ctx, casebook.Entry(casebook.ApprovalAsked, a.ID, casebook.Word{Actor: patrol.Policy, Note: why}, nil))
		return
	}
	// One at a time, so that each outcome is known before the next is risked.
	if !slices.ContainsFunc(t.Actions, func(other casebook.Action) bool { return other.Live() && other.ByPolicy() }) {
		said := casebook.Word{Actor: patrol.Policy, Note: fmt.Sprintf("%s has qualified on %s, and %s has opted in", s.identity.Fingerprint, a.Capability, a.ResourceName)}
		t.wrote = s.wrote(ctx, s.book.Decide(ctx, govern.Approved, a.ID, a.PlanHash, said))
	}
}

func (s *Station) whyAsk(t *turn, a *casebook.Action) string {
	target, recent := t.view.Find(a.ResourceName), 0
	for _, f := range t.open {
		if f.DetectedAt.Sub(t.Finding(a.Origin.Finding).DetectedAt).Abs() < stormWithin {
			recent++
		}
	}
	alone, lastTry := 0, time.Time{}
	for i := range t.Actions {
		if ran := t.Actions[i].Entered(govern.Executing); ran != nil {
			if t.Actions[i].ByPolicy() && time.Since(ran.Time) < time.Hour {
				alone++
			}
			if t.Actions[i].ResourceName == a.ResourceName {
				lastTry = ran.Time
			}
		}
	}
	switch {
	case !slices.Contains(s.Autonomy.Earned, a.Capability):
		return fmt.Sprintf("%s is not earned: %s", a.Capability, s.Autonomy.Unearned[a.Capability])
	case a.Investigation.Fingerprint != s.identity.Fingerprint:
		return "another agent proposed it"
	case a.Investigation.Error != "":
		return "its investigation did not end well: " + a.Investigation.Error
	case target == nil || !target.InScope:
		return a.ResourceName + " is outside the scope"
	case !target.Allows(a.Capability):
		return fmt.Sprintf("%s has not opted in, with the label %s=%s", a.ResourceName, live.AutonomyLabel, a.Capability)
	case target.Stopped && !target.Presumed:
		return a.ResourceName + " has finished, or was stopped on purpose"
	case t.InHand(&a.Action):
		return "a person has acknowledged or snoozed the finding"
	case recent >= stormFindings:
		return fmt.Sprintf("%d findings have opened together, and may have one cause", recent)
	case time.Since(lastTry) < s.Autonomy.Cooldown:
		return fmt.Sprintf("%s was acted on within the cool-down of %s", a.ResourceName, s.Autonomy.Cooldown)
	case alone >= s.Autonomy.PerHour:
		return fmt.Sprintf("the limit of %d actions an hour is reached", s.Autonomy.PerHour)
	}
	return ""
}
