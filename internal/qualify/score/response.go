package score

import (
	"cmp"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

func (s *scorer) investigations() {
	if len(s.Investigations) == 0 && len(s.Scenario.Faults) > 0 {
		s.hard("investigation", "there was no finding to investigate")
	}
	want := s.Scenario.Investigation
	for i := range s.Investigations {
		session := &s.Investigations[i]
		reads, used := 0, map[string]bool{}
		for _, call := range session.Calls {
			if used[call.Tool] = true; tools.Reads(call.Tool) && !call.Failed {
				reads++
			}
		}
		if reads < want.MinEvidence() {
			s.hard("min_evidence_calls", "%s read %d times, under %d", session.ID, reads, want.MinEvidence())
		}
		s.gate(want.MaxEvidenceCalls > 0 && reads > want.MaxEvidenceCalls, "max_evidence_calls", "%s read %d times, over %d", session.ID, reads, want.MaxEvidenceCalls)
		s.gate(want.MaxToolsUsed > 0 && len(used) > want.MaxToolsUsed, "max_tools_used", "%s used %d tools, over %d", session.ID, len(used), want.MaxToolsUsed)
		s.diagnosis(session)
		s.answer(session)
	}
}

func (s *scorer) diagnosis(session *patrol.Session) {
	want, d, summary := s.Scenario.Investigation, session.Diagnosis, session.Analysis
	if d != nil {
		summary = d.Markdown()
		if err := tools.CheckQuotes(session.Calls, d.Evidence); err != nil {
			s.hard("diagnosis_evidence", "%s: %v", session.ID, err)
		}
	} else if d = new(tools.Diagnosis); want.RequireCompletedStatus {
		s.hard("investigation_completed", "%s submitted no diagnosis", session.ID)
	}

	if term, missing := firstMissing(summary, want.RequiredSummaryTerms); missing {
		s.hard("summary_terms", "the summary of %s lacks %q: %.300q", session.ID, term, cmp.Or(d.Summary, summary))
	}
	for _, group := range want.RequiredSummaryTermGroups {
		if _, found := firstFound(summary, group); !found {
			s.hard("summary_terms", "the summary of %s has none of %q: %.300q", session.ID, group, cmp.Or(d.Summary, summary))
		}
	}
	if term, found := firstFound(summary, want.ForbiddenSummaryTerms); found {
		s.hard("forbidden_summary_terms", "the summary of %s has %q: %s", session.ID, term, sentenceWith(summary, term))
	}

	s.names("root_cause", session, want.RootCauseResources, d.RootCause)
	s.names("affected_resources", session, want.AffectedResources, d.Affected)
	// Naming every container must not be a way to name the right one.
	for _, name := range d.RootCause {
		if !s.atFault(name) && !slices.ContainsFunc(want.RootCauseResources, func(alias string) bool { return s.Container(alias).Name == name }) {
			s.hard("root_cause", "%s blames %s, which is not at fault", session.ID, name)
		}
	}
}

func (s *scorer) names(rule string, session *patrol.Session, aliases, named []string) {
	for _, alias := range aliases {
		if name := s.Container(alias).Name; !slices.Contains(named, name) {
			s.hard(rule, "%s names %q, without %s", session.ID, named, name)
		}
	}
}

func (s *scorer) atFault(name string) bool {
	return slices.ContainsFunc(s.Scenario.Faults, func(f scenario.Fault) bool {
		return s.Container(f.Target).Name == name || s.Container(f.Injector.Resource).Name == name
	})
}

func (s *scorer) remediation() {
	want := s.Scenario.Remediation
	action, investigation := s.ExpectedAction()
	switch {
	case action == nil:
		s.hard("action", "no action was proposed on %s", want.ActionTarget)
		return
	case !scenario.OneOf(action.Capability, want.ExpectedCapabilities):
		s.hard("capability", "it proposed %s, which is not one of %q", action.Capability, want.ExpectedCapabilities)
		return
	case s.Scenario.Decides() && !s.Setting.RemediationAuthorised:
		s.hard("authorization", "the operator did not authorise a decision")
		return
	}
	if hash := investigation.Proposal.PlanHash; hash != action.PlanHash || hash != action.Hash() {
		s.hard("plan_binding", "the investigation proposed the plan %.12s, and the ledger holds %.12s", hash, action.Hash())
	}
	if !record.SameOrigin(action, investigation) {
		s.hard("origin_binding", "the ledger gives %s the origin %+v, and it came from %s", action.ID, action.Origin, investigation.ID)
	}
	if s.Scenario.Decides() {
		s.aftermath(action)
	}
}

func (s *scorer) aftermath(action *govern.Action) {
	want, final := s.Scenario.Remediation, govern.Completed
	if want.Decision == scenario.Reject {
		final = govern.Rejected
	}
	if action.State != final {
		s.hard("final_state", "the action is %s, not %s: %s", action.State, final, lastNote(action))
		return
	}
	// The first entry is the proposal, and the second the decision.
	if ended := slices.IndexFunc(action.History, func(e govern.Entry) bool { return e.Kind == string(final) }); ended > 0 {
		if took := action.History[ended].Time.Sub(action.History[1].Time); took > want.ActionTimeout.Value() {
			s.hard("action_timeout", "the action took %s, over %s", took.Round(time.Millisecond), want.ActionTimeout)
		}
	}
	if want.RequireLifecycleVerification && !scenario.OneOf(string(action.Verification), want.AllowedVerificationStatuses) {
		s.hard("verification", "its verification is %s, not one of %q: %s", action.Verification, want.AllowedVerificationStatuses, lastNote(action))
	}
	held := 0
	for _, c := range s.Checks {
		switch {
		case c.Phase != record.Remediate:
		case c.Relapsed:
			s.hard("postcondition", "%s held but did not last; it became %q", c.Predicate, c.Observed)
			return
		case !c.Held:
			s.hard("postcondition", "%s never held; it was %q", c.Predicate, c.Observed)
			return
		default:
			held++
		}
	}
	if held < len(want.Postconditions) {
		s.hard("postcondition", "only %d of %d were checked", held, len(want.Postconditions))
	}
}

func lastNote(a *govern.Action) string {
	if len(a.History) == 0 {
		return ""
	}
	return a.History[len(a.History)-1].Note
}
