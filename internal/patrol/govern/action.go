// Package govern is the only way in which an agent's wish becomes a change: a typed plan, a decision
// that names its hash, one execution, and a verification, each written to a ledger before it counts.
package govern

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
)

// A State is where an action is in its life.
type State string

// An action goes from PendingApproval through Approved and Executing to Completed or Failed, unless it
// is Rejected or Expired first.
const (
	PendingApproval State = "pending_approval"
	Approved        State = "approved"
	Executing       State = "executing"
	Completed       State = "completed"
	Failed          State = "failed"
	Rejected        State = "rejected"
	Expired         State = "expired"
)

// A Verification says whether a completed action removed the symptom.
type Verification string

// The verifications.
const (
	Unknown     Verification = "unknown" // not checked yet
	Verified    Verification = "verified"
	NotVerified Verification = "failed"
	Unverified  Verification = "unverified" // there is nothing to judge by
)

// An Origin is why an action was proposed.
type Origin struct {
	Finding       string `json:"finding_id"`
	Investigation string `json:"investigation_id"`
	SymptomID     string `json:"symptom_resource_id"` // the container that the finding is about
}

// A Plan is exactly what would be done, to what, and in what state it was.
type Plan struct {
	Origin       Origin            `json:"origin"`
	ResourceID   string            `json:"resource_id"`
	ResourceName string            `json:"resource_name"`
	Capability   string            `json:"capability"`
	Parameters   map[string]string `json:"parameters,omitempty"`
	TargetState  TargetState       `json:"target_state"`
}

// A TargetState is what must not change between proposal and execution.
type TargetState struct {
	Status    string    `json:"status"`
	Health    string    `json:"health"`
	ImageID   string    `json:"image_id"`
	StartedAt time.Time `json:"started_at"`
}

func (s TargetState) String() string {
	if s.Status == "running" && s.Health != "" {
		return "running and " + s.Health
	}
	return s.Status
}

func (c *Capability) stateOf(target *docker.Container) TargetState {
	state := TargetState{Status: target.Status, Health: target.Health, ImageID: target.ImageID, StartedAt: target.StartedAt.UTC()}
	if c.whateverItsHealth {
		state.Health = ""
	}
	return state
}

// Hash identifies the plan.
func (p *Plan) Hash() string { return hashOf(p) }

func hashOf(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // plans and entries hold only strings, numbers and times
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// An Action is a plan and what has become of it. It is worked out from its entries in the ledger.
type Action struct {
	ID string `json:"id"`
	Plan
	PlanHash     string       `json:"plan_hash"`
	ExpiresAt    time.Time    `json:"expires_at"`
	State        State        `json:"state"`
	Verification Verification `json:"verification"`
	History      []Entry      `json:"history"`
}

// The kinds of an action's entries that are not states.
const (
	EntryRefused  = "refused"
	EntryVerified = "verification"
)

// Apply adds the action's next entry.
func (a *Action) Apply(e Entry) {
	a.History = append(a.History, e)
	switch e.Kind {
	case EntryRefused:
	case EntryVerified:
		a.Verification = e.Verification
	case string(PendingApproval):
		a.ID, a.Plan, a.PlanHash, a.ExpiresAt = e.Action, *e.Plan, e.Plan.Hash(), e.ExpiresAt
		a.State, a.Verification = PendingApproval, Unknown
	default:
		a.State = State(e.Kind)
	}
}

// Entered returns the entry by which the action came to a state, or nil.
func (a *Action) Entered(s State) *Entry {
	for i := range a.History {
		if a.History[i].Kind == string(s) {
			return &a.History[i]
		}
	}
	return nil
}

// Reached reports whether the action has ever been in a state.
func (a *Action) Reached(s State) bool { return a.Entered(s) != nil }

// Waiting reports whether it may yet run.
func (a *Action) Waiting() bool { return a.State == PendingApproval || a.State == Approved }

// Underway reports whether it is running, or has run and is not yet verified.
func (a *Action) Underway() bool {
	return a.State == Executing || a.State == Completed && a.Verification == Unknown
}
