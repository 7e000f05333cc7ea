package station

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/live"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

const (
	sessionLimit  = 10 * time.Minute
	askAgainAfter = time.Hour   // about a situation that has not changed
	retryAfter    = time.Minute // a session that failed
)

// An attempt is the last session on a situation.
type attempt struct {
	names   []string
	again   time.Time
	failure error // of the agent
}

func (s *Station) isDue(key string) bool {
	return s.attempts[key] == nil || time.Now().After(s.attempts[key].again)
}

func (s *Station) agentFailure() error {
	for _, key := range slices.Sorted(maps.Keys(s.attempts)) {
		if a := s.attempts[key]; a.failure != nil {
			return fmt.Errorf("%.200s: %w", strings.Join(a.names, ", "), a.failure)
		}
	}
	return nil
}

// unreported names the containers that the agent has looked at, and that no finding covers.
func (s *Station) unreported(t *turn) map[string]bool {
	names := map[string]bool{}
	for _, c := range t.clusters() {
		for _, member := range c.members {
			names[member.Name] = len(c.findings) == 0 && s.attempts[situation(c.members)] != nil
		}
	}
	return names
}

// session runs the agent in a free slot.
func (s *Station) session(holds []string, inScope func(string) bool, work func(*patrol.Patrol) (settle func())) {
	s.sessions++
	s.begun++
	p := &patrol.Patrol{
		Agent: s.Agent, Host: s.host, Governor: s.governor, Mode: s.Mode, InScope: inScope, ShownEnv: s.ShownEnv, Prefix: strings.ToLower(rand.Text()[:8]) + "-",
	}
	s.start(holds, func() func() {
		settle := work(p)
		return func() {
			s.sessions--
			settle()
		}
	})
}

// watch has the agent judge each situation that is new. Where there is none, the agent is not called.
func (s *Station) watch(ctx context.Context, t *turn) {
	present := map[string]bool{}
	for _, c := range t.clusters() {
		key, names := situation(c.members), c.names()
		present[key] = true
		if t.wrote || !s.isDue(key) || s.sessions >= s.Sessions || slices.ContainsFunc(names, func(name string) bool { return s.busy[name] }) ||
			slices.ContainsFunc(c.findings, t.isActingOn) {
			continue
		}
		inScope := func(name string) bool { return slices.Contains(names, name) && isSuspect(t.view.Find(name)) }
		s.session(names, inScope, func(p *patrol.Patrol) func() {
			p.Open = c.brief()
			session, outage := p.Watch(ctx, sessionLimit)
			return func() { s.endWatch(ctx, key, &c, &session, outage) }
		})
	}
	// While a finding is open its situations are remembered, so that going back and forth between them costs nothing.
	maps.DeleteFunc(s.attempts, func(key string, a *attempt) bool {
		remembered := time.Now().Before(a.again.Add(retryAfter)) && slices.ContainsFunc(a.names, func(name string) bool { return t.open[name] != nil })
		return !present[key] && !remembered
	})
}

func (s *Station) endWatch(ctx context.Context, key string, c *cluster, session *patrol.Session, outage error) {
	if ctx.Err() != nil {
		return
	}
	settled := true
	for _, f := range session.Findings {
		settled = s.wrote(ctx, s.book.Report(ctx, f, s.identity.Name)) && settled
	}
	entries := refusals(session)
	for _, a := range session.Assessments {
		f := c.findings[slices.IndexFunc(c.findings, func(f *casebook.Finding) bool { return f.ID == a.Finding })]
		if a.Status != tools.Resolved {
			continue
		}
		// An agent's word is not enough.
		if now := s.host.View().Find(f.Resource); now != nil && now.Steady() {
			entries = append(entries, casebook.Entry(casebook.Closed, f.ID, casebook.Word{Actor: s.identity.Name, Note: tools.Quotes(a.Evidence)}, nil))
		} else if strings.Contains(key, f.Resource+" is well") {
			settled = false
		}
	}
	failure := outage
	if session.Error != "" {
		failure = cmp.Or(outage, errors.New(session.Error))
	}
	isNew := s.attempts[key] == nil || s.attempts[key].failure != nil
	if failure == nil && isNew && len(session.Findings)+len(c.findings) == 0 {
		entries = append(entries, casebook.Entry(casebook.Unreported, "", casebook.Own("%s reported nothing, though %s", s.identity.Name, key), nil))
	}
	if len(entries) > 0 {
		settled = s.record(ctx, entries...) && settled
	}
	// A pause that began meanwhile has dropped the reports.
	if state, err := s.book.State(ctx); err == nil && state.Pause.Holds() {
		return
	}
	wait := askAgainAfter
	if failure != nil {
		wait = retryAfter
	} else if !settled {
		wait = retryWriteAfter
	}
	s.attempts[key] = &attempt{c.names(), time.Now().Add(wait), failure}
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

func (s *Station) caseOf(service *live.Service) string {
	if s.Mode == patrol.Monitor {
		return situation(withCauses(service))
	}
	return situation(withCauses(service)) + ", and an action may be proposed"
}

func (s *Station) needsInvestigating(t *turn, f *casebook.Finding, service *live.Service) bool {
	if service == nil || !isSuspect(service) || f.Snoozed.Holds() || s.busy[f.ID] || !s.isDue(f.ID) {
		return false
	}
	a := t.LastAction(f.ID)
	return (a == nil || !a.Live()) && !slices.Contains(f.Explained, s.caseOf(service))
}

// awaitsDependency holds back while one may be about to fail too. A client often notices first, and must not be blamed.
func awaitsDependency(f *casebook.Finding, service *live.Service) bool {
	return slices.ContainsFunc(needsOf(withCauses(service)), func(needed *live.Service) bool {
		undecided := needed.Symptom == "" && (needed.Faltering() || needed.Running && (needed.Health == "starting" || needed.Status == "restarting"))
		return undecided && time.Since(f.DetectedAt) < min(2*needed.Settling(), sessionLimit)
	})
}

func (s *Station) investigate(ctx context.Context, t *turn) {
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
	delete(s.attempts, f.ID)
	if outage != nil {
		s.attempts[f.ID] = &attempt{[]string{f.Resource}, time.Now().Add(retryAfter), outage}
		return
	}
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
	if !s.record(ctx, casebook.Entry(casebook.Investigated, f.ID, casebook.Word{Actor: s.identity.Name}, v)) {
		s.attempts[f.ID] = &attempt{names: []string{f.Resource}, again: time.Now().Add(retryWriteAfter)}
	}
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
