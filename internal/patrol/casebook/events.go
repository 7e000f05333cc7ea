package casebook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/plain"
)

// An Event is an entry in words: for the log, the console and the webhook alike.
type Event struct {
	govern.Head           // zero for what is not in the ledger
	Time        time.Time `json:"time"`
	Kind        string    `json:"kind"`
	Actor       string    `json:"actor"`
	Text        string    `json:"text"` // one plain line
	Resource    string    `json:"resource_name,omitempty"`
	Finding     string    `json:"finding_id,omitempty"`
	Action      string    `json:"action_id,omitempty"`

	Weight Weight `json:"-"`
}

// A Weight says who should hear of an event.
type Weight int

// The weights.
const (
	Routine Weight = iota // it is only logged
	News                  // it is announced
	Alarm                 // and it needs a person
)

// Proposed is the kind of the event of an investigation that ends in a proposal.
const Proposed = "action_proposed"

var errEnough = errors.New("enough")

// Events returns at most limit events after a head, and none past the state's.
func (b *Book) Events(ctx context.Context, s *State, after govern.Head, limit int) (events []Event, err error) {
	if after.Seq >= s.Head.Seq {
		return nil, nil
	}
	err = b.Ledger.Since(ctx, after, func(line govern.Line) error {
		if events = append(events, s.describe(&line)); len(events) == limit || line.Seq == s.Head.Seq {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return events, err
}

func (s *State) describe(line *govern.Line) Event {
	e := &line.Entry
	event := Event{Head: line.Head, Time: e.Time, Kind: e.Kind, Actor: e.Actor}
	if a := s.Action(cmp.Or(e.Action, e.Subject)); a != nil {
		event.Action, event.Finding, event.Resource = a.ID, a.Origin.Finding, a.ResourceName
		event.Text, event.Weight = describeAction(a, e)
	} else if f := s.Finding(e.Subject); f != nil {
		event.Finding, event.Resource = f.ID, f.Resource
		event.Text, event.Weight = s.describeFinding(f, e, &event)
	} else {
		event.Text, event.Weight = describeOther(e)
	}
	event.Text = plain.Line(fmt.Sprintf("%.600s", event.Text))
	return event
}

func because(text, note string) string {
	if note == "" {
		return text
	}
	return text + ": " + note
}

func until(e *govern.Entry) string { return e.ExpiresAt.Format("2006-01-02 15:04 UTC") }

// Headline is a finding's title, with its container's name once.
func Headline(f *tools.Finding) string {
	return f.Resource + ": " + strings.TrimPrefix(f.Title, f.Resource+": ")
}

func describeAction(a *Action, e *govern.Entry) (string, Weight) {
	what := a.Capability + " " + a.ResourceName
	switch e.Kind {
	case string(govern.PendingApproval): // it is announced with its investigation
		return e.Actor + " asks to " + what, Routine
	case ApprovalAsked:
		return because("A person must decide whether to "+what, e.Note), Alarm
	case string(govern.Approved):
		if e.Actor == patrol.Policy {
			return "Acting alone, to " + what, News
		}
		return because(e.Actor+" approved the plan to "+what, e.Note), Routine
	case string(govern.Rejected):
		return because(e.Actor+" rejected the plan to "+what, e.Note), News
	case string(govern.Expired):
		if e.Time.Before(a.ExpiresAt) {
			return because("The plan to "+what+" is withdrawn", e.Note), News
		}
		return "The plan to " + what + " has expired; for another, retry " + a.Origin.Finding, Alarm
	case string(govern.Failed):
		return because("The plan to "+what+" failed", e.Note), Alarm
	case govern.EntryVerified:
		if e.Verification == govern.Verified {
			return because("Verified that the plan to "+what+" worked", e.Note), News
		}
		if e.Verification == govern.Unverified {
			return because("The plan to "+what+" ran, and cannot be verified", e.Note), Alarm
		}
		return because("The plan to "+what+" did not cure it, and will not be tried again", e.Note), Alarm
	}
	return because("The plan to "+what+": "+e.Kind, e.Note), Routine
}

func (s *State) describeFinding(f *Finding, e *govern.Entry, event *Event) (string, Weight) {
	unlessQuiet := func(w Weight) Weight {
		if f.Quiet() {
			return Routine
		}
		return w
	}
	switch e.Kind {
	case Opened, Reopened:
		var then tools.Finding
		_ = json.Unmarshal(e.Data, &then) // the state has read it already
		if e.Kind == Reopened {
			return "Again, " + Headline(&then) + " (" + f.ID + ")", unlessQuiet(Alarm)
		}
		return Headline(&then) + " (" + f.ID + ")", Alarm
	case Investigated:
		var v Investigation
		_ = json.Unmarshal(e.Data, &v) // likewise
		if a := s.Action(v.Action); a != nil {
			event.Kind, event.Action = Proposed, a.ID
			return because(fmt.Sprintf("Proposed as %s, to %s %s", a.ID, a.Capability, a.ResourceName), strings.Join(append(v.Cautions, a.History[0].Note), " ")), Alarm
		}
		if v.Diagnosis == nil {
			return because("The investigation of "+f.Resource+" failed", v.Error), unlessQuiet(Alarm)
		}
		return "Diagnosed, with no action proposed: " + v.Diagnosis.Summary, unlessQuiet(News)
	case Acknowledged:
		return because(e.Actor+" acknowledged the finding on "+f.Resource, e.Note), Routine
	case Snoozed:
		return because(e.Actor+" snoozed the finding on "+f.Resource+" until "+until(e), e.Note), Routine
	case Woken:
		return "The snooze is over, and still " + Headline(&f.Finding), Alarm
	case RetryAsked:
		return because(e.Actor+" asked for "+f.Resource+" to be investigated again", e.Note), Routine
	}
	closed := because("Closed the finding on "+f.Resource, strings.TrimPrefix(e.Note, f.Resource+": "))
	if f.Snoozed.Holds() || f.Acknowledged.Holds() && f.Recurrences > 0 {
		return closed, Routine
	}
	return closed, News
}

func describeOther(e *govern.Entry) (string, Weight) {
	switch e.Kind {
	case Started, Stopped, Writable, AgentRefused:
		return e.Note, Routine
	case AutonomyWithdrawn, Unreported, Vanished:
		return e.Note, Alarm
	case Paused:
		return because(e.Actor+" paused Patrol until "+until(e), e.Note), Routine
	case Resumed:
		return because(e.Actor+" ended the pause", e.Note), Routine
	case Halted:
		return because(e.Actor+" made an emergency stop, so nothing will be executed", e.Note), Alarm
	case HaltLifted:
		return because(e.Actor+" lifted the emergency stop", e.Note), News
	case TokenCreated:
		return e.Actor + " created the token " + e.Subject, Routine
	case TokenRevoked:
		return e.Actor + " revoked the token " + e.Subject, Routine
	case Delivered:
		return "The webhook " + e.Note, Routine
	}
	return because(strings.TrimSpace(e.Kind+" "+e.Action+e.Subject), e.Note), Routine // of something long over
}
