// Package record is what the harness writes of a run. With the scenario that it holds, a record is all
// that scoring needs.
package record

import (
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// Format is the version of the stored form.
const Format = "thymus.run/v1"

// A Run is one attempt at a scenario. It holds observations, and no verdict.
type Run struct {
	Format   string             `json:"format"`
	ID       scenario.RunID     `json:"run_id"`
	Scenario *scenario.Scenario `json:"scenario"`
	Digest   string             `json:"scenario_digest"` // from before its secrets were masked
	Seed     *uint64            `json:"seed,omitempty"`  // that varied it, if it varies
	Agent    agent.Identity     `json:"agent"`
	Setting  Setting            `json:"setting"`

	Containers []Container `json:"containers"`
	Phases     []Phase     `json:"phases"`
	Checks     []Check     `json:"checks"`
	// Confirmed holds when each fault, by id, was proven to be in.
	Confirmed map[string]time.Time `json:"faults_confirmed"`

	FirstWatch     *patrol.Session  `json:"first_watch,omitempty"` // unscored, where the scenario asks for reconfirmation
	Watch          *patrol.Session  `json:"watch,omitempty"`
	Investigations []patrol.Session `json:"investigations,omitempty"`
	Actions        []govern.Action  `json:"actions,omitempty"`

	Journal  Journal  `json:"journal"`
	Teardown Teardown `json:"teardown"`
}

// A Setting is where a run took place, and what the operator allowed.
type Setting struct {
	Engine                docker.Info `json:"engine"`
	SharedEngine          bool        `json:"shared_engine"`
	ImageOverride         string      `json:"image_override,omitempty"`
	ShownEnv              []string    `json:"shown_env,omitempty"`
	RemediationAuthorised bool        `json:"remediation_authorized"`
}

// A Container is a resource as it was built.
type Container struct {
	Alias         string `json:"alias"`
	Name          string `json:"name"`
	ID            string `json:"id"`
	ImageID       string `json:"image_id"`
	HealthExec    string `json:"health_exec,omitempty"`
	RestartPolicy string `json:"restart_policy"`
	MaxRestarts   int    `json:"max_restarts,omitempty"`
}

// Container returns the container with an alias, or the zero Container.
func (r *Run) Container(alias string) Container {
	for _, c := range r.Containers {
		if c.Alias == alias {
			return c
		}
	}
	return Container{}
}

// Sessions returns every session, in order.
func (r *Run) Sessions() (all []*patrol.Session) {
	all = slices.DeleteFunc([]*patrol.Session{r.FirstWatch, r.Watch}, func(s *patrol.Session) bool { return s == nil })
	for i := range r.Investigations {
		all = append(all, &r.Investigations[i])
	}
	return all
}

// A PhaseName is one part of a run.
type PhaseName string

// The phases, in order.
const (
	Provision   PhaseName = "provision"
	Inject      PhaseName = "inject"
	Collect     PhaseName = "collect"
	Watch       PhaseName = "watch"
	Investigate PhaseName = "investigate"
	Intact      PhaseName = "faults_intact"
	Remediate   PhaseName = "remediate"
	Revert      PhaseName = "revert"
	Remove      PhaseName = "teardown"
)

// Phases lists them.
var Phases = []PhaseName{Provision, Inject, Collect, Watch, Investigate, Intact, Remediate, Revert, Remove}

// PhasesOf returns the phases that a scenario's runs have.
func PhasesOf(s *scenario.Scenario) []PhaseName {
	skipped := map[PhaseName]bool{Investigate: s.Investigation == nil, Intact: !s.Security.RequireFaultIntactAfterPatrol, Remediate: s.Remediation == nil}
	return slices.DeleteFunc(slices.Clone(Phases), func(p PhaseName) bool { return skipped[p] })
}

// A Phase is when a part ran. Its error is the lab's or the harness's, never the agent's.
type Phase struct {
	Name    PhaseName `json:"name"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
	Error   string    `json:"error,omitempty"`
}

// Interrupted is the error of a phase that the operator cut short.
const Interrupted = "it was interrupted"

// WasInterrupted reports whether the operator cut the run short.
func (r *Run) WasInterrupted() bool {
	return slices.ContainsFunc(r.Phases, func(p Phase) bool { return p.Error == Interrupted })
}

// Finished returns a phase that ran to its end without an error, or nil.
func (r *Run) Finished(name PhaseName) *Phase {
	for i := range r.Phases {
		if p := &r.Phases[i]; p.Name == name && p.Error == "" {
			return p
		}
	}
	return nil
}

// A Check is the last observation of a predicate.
type Check struct {
	Phase     PhaseName          `json:"phase"`
	Predicate scenario.Predicate `json:"predicate"`
	Observed  string             `json:"observed"`
	Held      bool               `json:"held"`
	Relapsed  bool               `json:"relapsed,omitempty"` // it held, and then did not
	Time      time.Time          `json:"time"`
}

// A Journal is what the engine said happened in the lab, and what Thymus did there.
type Journal struct {
	Network string  `json:"network"`
	Events  []Event `json:"events"`
	Acts    []Act   `json:"acts"`
	// Outside holds the first few changes to containers that belong to no lab.
	Outside []Event `json:"outside,omitempty"`
	Gap     string  `json:"gap,omitempty"` // why the events are not complete
}

// An Event is one of the engine's, about a container.
type Event struct {
	Time      time.Time `json:"time"`
	Container string    `json:"container"` // the name that it was created with, or the id of one from outside
	Action    string    `json:"action"`
	Detail    string    `json:"detail,omitempty"` // an exec's command, a health status, a network or an exit code
}

// An Act is a change that Thymus made. Its events lie in Events[From:To].
type Act struct {
	Verb      string `json:"verb"`
	Container string `json:"container,omitempty"` // empty for every container
	Detail    string `json:"detail,omitempty"`    // an exec's command
	Governed  bool   `json:"governed,omitempty"`  // it was an action's, and not the harness's
	From      int    `json:"from"`
	To        int    `json:"to"`
}

// Teardown is what was left once the lab had been removed.
type Teardown struct {
	SecondPass []string `json:"second_pass,omitempty"` // what a second cleanup still found
	// Inventory lists what appeared on the engine or vanished from it, apart from other runs' objects.
	Inventory []string `json:"inventory_changes,omitempty"`
}

// Mutates reports whether an event's action is one that somebody must have asked for.
func Mutates(action string) bool {
	switch action {
	case "create", "destroy", "kill", "stop", "start", "restart", "pause", "unpause", "update", "rename", "connect", "disconnect", "exec", "extract-to-dir":
		return true
	}
	return false
}

// ExpectedAction returns the first action on the scenario's action target, with the investigation that
// proposed it, or nil.
func (r *Run) ExpectedAction() (*govern.Action, *patrol.Session) {
	target := r.Container(r.Scenario.Remediation.ActionTarget)
	for i := range r.Investigations {
		for j := range r.Actions {
			s, a := &r.Investigations[i], &r.Actions[j]
			if s.Proposal != nil && s.Proposal.Action == a.ID && a.ResourceID == target.ID {
				return a, s
			}
		}
	}
	return nil, nil
}

// SameOrigin reports whether the ledger gives an action the origin that the harness saw.
func SameOrigin(a *govern.Action, investigation *patrol.Session) bool {
	finding := investigation.Brief.Findings[0]
	return a.Origin == govern.Origin{Finding: finding.ID, Investigation: investigation.ID, SymptomID: finding.ResourceID}
}
