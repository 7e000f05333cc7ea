package station

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/live"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

func (s *Station) caseOf(service *live.Service) string {
	if s.Mode == patrol.Monitor {
		return situation(withCauses(service))
	}
	return situation(withCauses(service)) + ", and an action may be proposed"
}

func (s *Station) needsInvestigating(t *turn, f *casebook.Finding, service *live.Service) bool {
	if f.Snoozed.Holds() || s.busy[f.ID] || !s.stillAils(f, service) || !s.stalled[f.ID].isDue() {
		return false
	}
	a := t.LastAction(f.ID)
	return (a == nil || !a.Live()) && !slices.Contains(f.Explained, s.caseOf(service))
}

// stillAils also holds of an exit that would be too old, or too doubtful, for a new finding.
func (s *Station) stillAils(f *casebook.Finding, service *live.Service) bool {
	return service != nil && (isSuspect(service) || service.InScope && service.Status == "exited" && s.absent[f.ID].IsZero())
}

// awaitsDependency holds back while one may be about to fail too. A client often notices first, and must not be blamed.
func awaitsDependency(f *casebook.Finding, service *live.Service) bool {
	return slices.ContainsFunc(needsOf(withCauses(service)), func(needed *live.Service) bool {
		return needed.Undecided() && time.Since(f.DetectedAt) < min(2*needed.Settling(), sessionLimit)
	})
}

func (s *Station) investigate(ctx context.Context, t *turn) {
	maps.DeleteFunc(s.stalled, func(id string, a *attempt) bool {
		f := t.open[a.names[0]]
		return f == nil || f.ID != id || f.Snoozed.Holds() || !s.stillAils(f, t.view.Find(f.Resource))
	})
	for _, f := range t.OpenFindings() {
		service := t.view.Find(f.Resource)
		if t.wrote || s.sessions >= s.Sessions || !s.needsInvestigating(t, f, service) {
			continue
		}
		if awaitsDependency(f, service) {
			t.recovering = true
			continue
		}
		about, subject := s.caseOf(service), f.Finding
		subject.ResourceID = service.ID // it may have been recreated
		inScope := func(name string) bool { return t.view.Find(name) != nil && t.view.Find(name).InScope }
		s.session([]string{f.ID}, inScope, func(p *patrol.Patrol) func() {
			session, outage := p.Investigate(ctx, sessionLimit, subject)
			return func() { s.endInvestigation(ctx, f, about, &session, outage) }
		})
	}
}

func (s *Station) endInvestigation(ctx context.Context, f *casebook.Finding, about string, session *patrol.Session, outage error) {
	if outage != nil {
		s.stalled[f.ID] = s.stalled[f.ID].failed([]string{f.Resource}, outage)
		return
	}
	delete(s.stalled, f.ID)
	v := casebook.Investigation{ID: session.ID, Fingerprint: s.identity.Fingerprint, Situation: about, Diagnosis: session.Diagnosis, Error: session.Error}
	if v.Diagnosis == nil {
		v.Error = cmp.Or(v.Error, "the agent gave no diagnosis")
	}
	const mostReadings = 12
	for _, call := range session.Calls {
		if call.Failed || tools.Reads(call.Tool) && call.Tool != tools.ListContainers {
			v.Readings = append(v.Readings, call)
		}
	}
	v.Readings = v.Readings[max(0, len(v.Readings)-mostReadings):]
	if session.Proposal != nil {
		v.Action = session.Proposal.Action
		if a, err := s.book.Ledger.Action(ctx, v.Action); err == nil {
			v.Affects, v.Cautions = s.host.View().Dependants(a.ResourceName), cautions(&a, s.host.View().Find(a.ResourceName))
		}
	}
	s.record(ctx, casebook.Entry(casebook.Investigated, f.ID, casebook.Word{Actor: s.identity.Name}, v))
}

func cautions(a *govern.Action, target *live.Service) (all []string) {
	if target == nil {
		return nil
	}
	if !target.InScope {
		all = append(all, a.ResourceName+" is outside Patrol's scope.")
	}
	if target.Stopped {
		all = append(all, a.ResourceName+" did not fail: it finished, or somebody stopped it.")
	}
	if target.Healthcheck == nil {
		all = append(all, a.ResourceName+" has no healthcheck, so verification can only see whether it runs.")
	}
	return all
}
