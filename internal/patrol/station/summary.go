package station

import (
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/live"
)

// A Summary is how things stand, for a program to read.
type Summary struct {
	casebook.Shift
	Healthy    bool          `json:"healthy"`
	Troubles   []Trouble     `json:"troubles"`
	Paused     casebook.Mark `json:"paused,omitzero"`
	Halted     casebook.Mark `json:"halted,omitzero"`
	Containers int           `json:"containers"` // in scope
	Unjudged   []Unjudged    `json:"unjudged"`

	Findings []*casebook.Finding `json:"findings"` // that are open
	Actions  []*casebook.Action  `json:"actions"`  // that are not over, or are for those findings, or moved in this shift
	Head     govern.Head         `json:"head"`
}

// An Unjudged is a service that could be failing with no finding.
type Unjudged struct {
	Resource string `json:"resource_name"`
	Reason   string `json:"reason"`
}

func (s *Status) count() (inScope int, unjudged []Unjudged) {
	unjudged = []Unjudged{}
	for _, service := range s.View.Services {
		if !service.InScope {
			continue
		}
		if inScope++; s.WhyUnjudged(service) != "" {
			unjudged = append(unjudged, Unjudged{service.Name, s.WhyUnjudged(service)})
		}
	}
	return inScope, unjudged
}

// WhyUnjudged is empty for a service whose failure would be a finding.
func (s *Status) WhyUnjudged(service *live.Service) string {
	if s.unreported[service.Name] && service.Symptom != "" {
		return "it is " + service.Symptom + ", and the agent has reported nothing"
	}
	return service.Blind(s.View.Swept)
}

// Summarise joins the casebook's state to a station's status.
func Summarise(state *casebook.State, status *Status) Summary {
	s := Summary{
		Shift: state.Shift, Healthy: status.Healthy(), Troubles: append([]Trouble{}, status.Troubles...), Halted: state.Halt,
		Findings: append([]*casebook.Finding{}, state.OpenFindings()...), Actions: []*casebook.Action{}, Head: state.Head,
	}
	if state.Pause.Holds() {
		s.Paused = state.Pause
	}
	s.Containers, s.Unjudged = status.count()
	for i := range state.Actions {
		a := &state.Actions[i]
		if f := state.Finding(a.Origin.Finding); a.Live() || f != nil && f.IsOpen() || a.Last().Time.After(status.Began) {
			s.Actions = append(s.Actions, a)
		}
	}
	return s
}
