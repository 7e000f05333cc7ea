package casebook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// The kinds of entry that are about no action.
const (
	Started           = "patrol_started"
	Stopped           = "patrol_stopped"
	AutonomyWithdrawn = "autonomy_withdrawn"
	Writable          = "ledger_writable"
	Paused            = "paused"
	Resumed           = "resumed"
	Halted            = "halted"
	HaltLifted        = "halt_lifted"

	Opened        = "finding_opened"
	Reopened      = "finding_reopened"
	Acknowledged  = "finding_acknowledged"
	Snoozed       = "finding_snoozed"
	Woken         = "finding_woken"
	RetryAsked    = "finding_retry_asked"
	Investigated  = "finding_investigated"
	Closed        = "finding_closed"
	ApprovalAsked = "approval_asked"
	AgentRefused  = "agent_refused"
	Vanished      = "service_vanished"
	Unreported    = "symptom_unreported"

	TokenCreated = "token_created"
	TokenRevoked = "token_revoked"
	Delivered    = "webhook_delivered"
)

// A State is what the ledger comes to at one head.
type State struct {
	Head     govern.Head
	Shift    Shift    // the last that began
	Earned   []string // in the last autonomous shift
	Findings []Finding
	Actions  []Action
	Tokens   []Token
	Pause    Mark
	Halt     Mark
	// DeliveredTo is the last entry that the webhook has been told of.
	DeliveredTo   govern.Head
	Counts        map[string]int // of entries, by kind
	Verifications map[govern.Verification]int
}

// A Shift is how Patrol was started.
type Shift struct {
	Mode   patrol.Mode    `json:"mode"`
	Agent  agent.Identity `json:"agent"`
	Engine string         `json:"engine"`
	Scope  string         `json:"scope"`
	// In autonomous mode, each capability is earned, or has the reason why not.
	Earned   []string          `json:"earned,omitempty"`
	Unearned map[string]string `json:"unearned,omitempty"`
}

// Describe also says what autonomy there is, so that none goes unnoticed.
func (s *Shift) Describe() string {
	text := fmt.Sprintf("Watching %s, in %s mode, with %s.", s.Scope, s.Mode, s.Agent.Name)
	switch {
	case s.Mode != patrol.Autonomous:
		return text
	case len(s.Earned) == 0:
		return text + " It has earned no autonomy, and will ask: " + s.Unearned[govern.Capabilities[0].Name]
	}
	return text + " It has earned " + strings.Join(s.Earned, ", ") + ", and will ask for the rest."
}

// A Mark is somebody's word, which may hold until some time. The zero Mark is none.
type Mark struct {
	Word
	At    time.Time `json:"at"`
	Until time.Time `json:"until,omitzero"`
}

// Holds reports whether it is in force.
func (m Mark) Holds() bool {
	return !m.At.IsZero() && (m.Until.IsZero() || time.Now().Before(m.Until))
}

// A Finding is one container's trouble, from its report to the evidence that it is over.
type Finding struct {
	tools.Finding
	State         string         `json:"state"` // open or closed
	Acknowledged  Mark           `json:"acknowledged,omitzero"`
	Snoozed       Mark           `json:"snoozed,omitzero"`
	Closed        Mark           `json:"closed,omitzero"`
	Recurrences   int            `json:"recurrences"`
	Investigation *Investigation `json:"investigation,omitempty"` // the last

	SeenAt    time.Time `json:"-"` // when the agent last found it present
	Explained []string  `json:"-"` // the situations that have been investigated
	triesFrom time.Time
	overtaken int
}

// IsOpen reports whether it is.
func (f *Finding) IsOpen() bool { return f.State == "open" }

// Quiet reports whether a person has it in hand, or has put it off.
func (f *Finding) Quiet() bool { return f.Acknowledged.Holds() || f.Snoozed.Holds() }

// Covers names its container, and those that its diagnosis does.
func (f *Finding) Covers() []string {
	if v := f.Investigation; v != nil && v.Diagnosis != nil {
		return slices.Concat([]string{f.Resource}, v.Diagnosis.RootCause, v.Diagnosis.Affected)
	}
	return []string{f.Resource}
}

// An Investigation is what a person needs to decide.
type Investigation struct {
	ID          string           `json:"id"`
	Fingerprint string           `json:"fingerprint"`
	Situation   string           `json:"situation"`
	Diagnosis   *tools.Diagnosis `json:"diagnosis,omitempty"`
	Error       string           `json:"error,omitempty"`
	Readings    []tools.Call     `json:"readings,omitempty"`

	Action   string   `json:"action_id,omitempty"`
	Affects  []string `json:"affects,omitempty"` // the containers that depend on the action's target
	Cautions []string `json:"cautions,omitempty"`
}

// An Action is a governed one, with its grounds.
type Action struct {
	govern.Action
	Investigation *Investigation `json:"investigation,omitempty"`
	Asks          string         `json:"asks_because,omitempty"` // why policy leaves it to a person
}

// ByPolicy reports whether no person approved it.
func (a *Action) ByPolicy() bool {
	approval := a.Entered(govern.Approved)
	return approval != nil && approval.Actor == patrol.Policy
}

// Decision returns the rejection or the approval, or nil.
func (a *Action) Decision() *govern.Entry {
	return cmp.Or(a.Entered(govern.Rejected), a.Entered(govern.Approved))
}

// Last returns the latest entry that moved it.
func (a *Action) Last() *govern.Entry {
	return lastOf(a.History, func(e *govern.Entry) bool { return e.Kind != govern.EntryRefused })
}

// Live reports whether more is to come of it.
func (a *Action) Live() bool { return a.Waiting() || a.Underway() }

// Outcome says where it stands, in a word or two.
func (a *Action) Outcome() string {
	switch {
	case a.State != govern.Completed:
		return string(a.State)
	case a.Verification == govern.Unknown:
		return "verifying"
	case a.Verification == govern.NotVerified:
		return "not_cured"
	}
	return string(a.Verification)
}

// lastOf searches from the end, where what is wanted nearly always is.
func lastOf[T any](all []T, wanted func(*T) bool) *T {
	for i := len(all) - 1; i >= 0; i-- {
		if wanted(&all[i]) {
			return &all[i]
		}
	}
	return nil
}

// Finding returns nil for an id that is none.
func (s *State) Finding(id string) *Finding {
	return lastOf(s.Findings, func(f *Finding) bool { return f.ID == id })
}

// Action returns nil for an id that is none.
func (s *State) Action(id string) *Action {
	return lastOf(s.Actions, func(a *Action) bool { return a.ID == id })
}

// LastAction returns the last that was proposed for a finding, or nil.
func (s *State) LastAction(finding string) *Action {
	return lastOf(s.Actions, func(a *Action) bool { return a.Origin.Finding == finding })
}

// OpenFindings returns them oldest first.
func (s *State) OpenFindings() (open []*Finding) {
	for i := range s.Findings {
		if s.Findings[i].IsOpen() {
			open = append(open, &s.Findings[i])
		}
	}
	return open
}

func (s *State) clone() *State {
	c := *s
	c.Findings, c.Actions, c.Tokens, c.Counts = slices.Clone(s.Findings), slices.Clone(s.Actions), slices.Clone(s.Tokens), map[string]int{}
	c.Verifications = map[govern.Verification]int{}
	maps.Copy(c.Counts, s.Counts)
	maps.Copy(c.Verifications, s.Verifications)
	return &c
}

func (s *State) apply(line *govern.Line) (err error) {
	e := &line.Entry
	s.Head = line.Head
	s.Counts[e.Kind]++
	if e.Action != "" {
		s.applyToAction(e)
	} else if err = s.applyToPatrol(e); err == nil {
		err = s.applyToFinding(e)
	}
	if err != nil {
		return fmt.Errorf("entry %d: %w", line.Seq, err)
	}
	return nil
}

func markOf(e *govern.Entry) Mark { return Mark{Word{e.Actor, e.Note}, e.Time, e.ExpiresAt} }

func (s *State) applyToPatrol(e *govern.Entry) (err error) {
	switch e.Kind {
	case Started:
		s.Shift = Shift{}
		if err = json.Unmarshal(e.Data, &s.Shift); s.Shift.Mode == patrol.Autonomous {
			s.Earned = s.Shift.Earned
		}
	case Paused:
		s.Pause = markOf(e)
	case Resumed:
		s.Pause = Mark{}
	case Halted:
		s.Halt = markOf(e)
	case HaltLifted:
		s.Halt = Mark{}
	case Delivered:
		err = json.Unmarshal(e.Data, &s.DeliveredTo)
	case ApprovalAsked:
		if a := s.Action(e.Subject); a != nil {
			a.Asks = e.Note
		}
	case TokenCreated:
		t := Token{Name: e.Subject, Created: markOf(e)}
		err = json.Unmarshal(e.Data, &t.grant)
		s.Tokens = append(s.Tokens, t)
	case TokenRevoked:
		s.Tokens = slices.DeleteFunc(s.Tokens, func(t Token) bool { return t.Name == e.Subject })
	}
	return err
}

func (s *State) applyToFinding(e *govern.Entry) (err error) {
	if e.Kind == Opened {
		s.forgetOld(e.Time)
		s.Findings = append(s.Findings, Finding{Finding: tools.Finding{ID: e.Subject}})
	}
	f := s.Finding(e.Subject)
	if f == nil {
		return nil
	}
	switch e.Kind {
	case Opened, Reopened:
		if e.Kind == Reopened {
			f.Recurrences++
		}
		before := f.Finding
		f.Finding, f.State, f.Closed, f.SeenAt, f.Explained, f.Investigation = tools.Finding{}, "open", Mark{}, e.Time, nil, nil
		f.overtaken, err = 0, json.Unmarshal(e.Data, &f.Finding)
		if f.ResourceID != before.ResourceID || f.Title != before.Title {
			f.Acknowledged = Mark{} // that was of another trouble
		}
	case Acknowledged:
		f.Acknowledged = markOf(e)
	case Snoozed:
		f.Snoozed = markOf(e)
	case Woken:
		f.Snoozed = Mark{}
	case RetryAsked:
		f.Explained, f.triesFrom, f.overtaken, f.Snoozed = nil, e.Time, 0, Mark{}
	case Closed:
		f.State, f.Closed = "closed", markOf(e)
	case Investigated:
		f.Investigation, f.SeenAt = new(Investigation), e.Time
		err = json.Unmarshal(e.Data, f.Investigation)
		f.Explained = append(slices.Clip(f.Explained), f.Investigation.Situation)
		if a := s.Action(f.Investigation.Action); a != nil {
			a.Investigation = f.Investigation
		}
	}
	return err
}

func (s *State) applyToAction(e *govern.Entry) {
	if e.Kind == govern.EntryVerified {
		s.Verifications[e.Verification]++
	}
	if e.Plan != nil {
		s.Actions = append(s.Actions, Action{Action: govern.Action{ID: e.Action}})
	}
	a := s.Action(e.Action)
	if a == nil {
		return
	}
	wasWaiting := a.Waiting()
	a.History = slices.Clip(a.History)
	a.Apply(*e)
	// A plan that events overtook leaves its finding in need of another, as does a relapse after a cure. But not for ever, if it flaps.
	const mostOvertaken = 3
	overtaken := wasWaiting && (a.State == govern.Failed || a.State == govern.Expired && e.Time.Before(a.ExpiresAt) && a.Investigation != nil)
	if f := s.Finding(a.Origin.Finding); f != nil && (overtaken || e.Verification == govern.Verified) && f.overtaken < mostOvertaken {
		f.Explained, f.overtaken = nil, f.overtaken+1
	}
}

// What is over stays in memory for a day, and then only while it is among the latest.
const (
	Memory     = 24 * time.Hour
	keptLatest = 200
)

func (s *State) forgetOld(now time.Time) {
	if len(s.Findings) < keptLatest {
		return
	}
	newest, forgotten := s.Findings[len(s.Findings)-keptLatest].DetectedAt, map[string]bool{}
	s.Findings = slices.DeleteFunc(s.Findings, func(f Finding) bool {
		if f.IsOpen() || f.Snoozed.Until.After(now) || f.DetectedAt.After(newest) || now.Sub(f.Closed.At) < Memory {
			return false
		}
		forgotten[f.ID] = true
		return true
	})
	s.Actions = slices.DeleteFunc(s.Actions, func(a Action) bool { return forgotten[a.Origin.Finding] && !a.Live() })
}
