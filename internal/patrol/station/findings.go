package station

import (
	"cmp"
	"context"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

// awaited returns the ids of the containers whose next change will raise no event: a passed or failed healthcheck.
func (s *Station) awaited(t *turn) (ids []string) {
	view := s.host.View()
	for name, f := range t.open {
		switch service := view.Find(name); {
		case service == nil || service.Unread || t.Pause.Holds():
		case service.Symptom == "" && service.ProbeIsDue() && !service.Steady():
			ids = append(ids, service.ID)
		case s.needsInvestigating(t, f, service) && s.sessions < s.Sessions:
			for _, needed := range needsOf(withCauses(service)) {
				if needed.ProbeIsDue() {
					ids = append(ids, needed.ID)
				}
			}
		}
	}
	return ids
}

// comesBackWithin is how long a container may be stopped or missing, as it is restarted or recreated.
const comesBackWithin = 8 * time.Second

// tendFindings does what needs no agent. It closes a finding only on what the engine has said.
func (s *Station) tendFindings(ctx context.Context, t *turn) {
	var entries []govern.Entry
	for _, news := range s.host.Vanished() {
		entries = append(entries, casebook.Entry(casebook.Vanished, "", casebook.Own("%s", news), nil))
	}
	absent := map[string]time.Time{}
	for _, f := range t.OpenFindings() {
		service, why := t.view.Find(f.Resource), ""
		switch {
		case service == nil && !t.view.Elsewhere(f.Resource):
			why = "the engine has no container of that name now"
		case service == nil || service.Unread:
		case service.Stopped && (!service.Presumed || service.FinishedAt.After(f.SeenAt)):
			why = "it has since finished, or been stopped"
		case service.Symptom == "" && service.Status == "running" && !service.Steady():
			t.recovering = true
		}
		if why != "" {
			absent[f.ID] = cmp.Or(s.absent[f.ID], time.Now())
		}
		switch {
		case why != "" && time.Since(absent[f.ID]) > comesBackWithin && !t.isActingOn(f):
			entries = append(entries, casebook.Entry(casebook.Closed, f.ID, casebook.Own("%s", why), nil))
		case why != "":
			t.recovering = true
		case !f.Snoozed.At.IsZero() && !f.Snoozed.Holds():
			entries = append(entries, casebook.Entry(casebook.Woken, f.ID, casebook.Own(""), nil))
		}
	}
	if s.absent = absent; len(entries) > 0 && s.record(ctx, entries...) {
		t.wrote = true
	}
}

func (t *turn) isActingOn(f *casebook.Finding) bool {
	a := t.LastAction(f.ID)
	return a != nil && a.Underway()
}
