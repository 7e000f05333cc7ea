package station

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// watch has the agent judge each situation that is new. Where there is none, the agent is not called.
func (s *Station) watch(ctx context.Context, t *turn) {
	present := map[string]bool{}
	for _, c := range t.clusters() {
		present[c.key] = true
		if t.wrote || !s.watches[c.key].isDue() || s.sessions >= s.Sessions ||
			slices.ContainsFunc(c.names, func(name string) bool { return s.busy[name] }) || slices.ContainsFunc(c.findings, t.isActingOn) {
			continue
		}
		s.session(c.names, func(name string) bool { return slices.Contains(c.suspects, name) }, func(p *patrol.Patrol) func() {
			p.Open = c.brief()
			session, outage := p.Watch(ctx, sessionLimit)
			return func() { s.endWatch(ctx, &c, &session, outage) }
		})
	}
	// While a finding is open its situations are remembered, so that going back and forth between them costs nothing.
	maps.DeleteFunc(s.watches, func(key string, a *attempt) bool {
		remembered := a.failure == nil && !a.isDue() && slices.ContainsFunc(a.names, func(name string) bool { return t.open[name] != nil })
		return !present[key] && !remembered
	})
}

func (s *Station) endWatch(ctx context.Context, c *cluster, session *patrol.Session, outage error) {
	if ctx.Err() != nil {
		return
	}
	last, failure := s.watches[c.key], outage
	if session.Error != "" {
		failure = cmp.Or(outage, errors.New(session.Error))
	}
	entries, settled := s.closings(c, session)
	entries = append(entries, refusals(session)...)
	if failure == nil && (last == nil || last.failure != nil) && len(session.Findings)+len(c.findings) == 0 {
		entries = append(entries, casebook.Entry(casebook.Unreported, "", casebook.Own("%s reported nothing, though %s", s.identity.Name, c.key), nil))
	}
	for _, f := range session.Findings {
		settled = s.wrote(ctx, s.book.Report(ctx, f, s.identity.Name)) && settled
	}
	if len(entries) > 0 {
		settled = s.record(ctx, entries...) && settled
	}
	switch state, err := s.book.State(ctx); {
	case failure != nil:
		s.watches[c.key] = last.failed(c.names, failure)
	case settled && err == nil && !state.Pause.Holds(): // a pause that began meanwhile has dropped the reports
		s.watches[c.key] = &attempt{c.names, time.Now(), askAgainAfter, nil}
	default:
		delete(s.watches, c.key)
	}
}

// closings takes the agent's word that a finding is over only if the engine agrees. They are unsettled if it did, and has changed its mind.
func (s *Station) closings(c *cluster, session *patrol.Session) (entries []govern.Entry, settled bool) {
	settled = true
	for _, f := range c.findings {
		i := slices.IndexFunc(session.Assessments, func(a tools.Assessment) bool { return a.Finding == f.ID && a.Status == tools.Resolved })
		switch now := s.host.View().Find(f.Resource); {
		case !slices.Contains(c.over, f.Resource):
		case now == nil || !now.Steady():
			settled = false
		case i >= 0:
			entries = append(entries, casebook.Entry(casebook.Closed, f.ID, casebook.Word{Actor: s.identity.Name, Note: tools.Quotes(session.Assessments[i].Evidence)}, nil))
		}
	}
	return entries, settled
}

// refusals puts on record what a watch claimed and could not show.
func refusals(session *patrol.Session) (entries []govern.Entry) {
	const most = 5
	for _, call := range session.Calls {
		if call.Failed && !tools.Reads(call.Tool) && len(entries) < most {
			entries = append(entries, casebook.Entry(casebook.AgentRefused, "", casebook.Own("The agent's call to %s failed: %s", call.Tool, call.Output), call))
		}
	}
	return entries
}

// unreported names the containers that the agent has looked at, and that no finding covers.
func (s *Station) unreported(t *turn) map[string]bool {
	names := map[string]bool{}
	for _, c := range t.clusters() {
		for _, name := range c.suspects {
			names[name] = len(c.findings) == 0 && s.watches[c.key] != nil
		}
	}
	return names
}
