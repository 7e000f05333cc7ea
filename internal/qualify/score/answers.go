package score

import (
	"slices"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// settleSymptoms expects each fault that has an Answer on whichever of its containers the agent reported.
func (s *scorer) settleSymptoms(findings []tools.Finding) {
	run, settled := *s.Run, *s.Scenario
	settled.Faults = slices.Clone(settled.Faults)
	for i := range settled.Faults {
		f := &settled.Faults[i]
		involved := f.Involved()
		if j := slices.IndexFunc(involved, func(alias string) bool { return s.count(findings, alias) > 0 }); f.Answer != nil && j > 0 {
			// Whatever ails the target, one that suffers from it is also just a failing service.
			want := &f.ExpectedFinding
			want.Resource = involved[j]
			want.Categories, want.Severities = slices.Concat(want.Categories, []string{"reliability"}), slices.Concat(want.Severities, []string{"warning"})
		}
	}
	run.Scenario = &settled
	s.Run = &run
}

// answer judges an investigation against the fault that its finding is about.
func (s *scorer) answer(session *patrol.Session) {
	i := slices.IndexFunc(s.Scenario.Faults, func(f scenario.Fault) bool {
		return f.Answer != nil && s.isAbout(&session.Brief.Findings[0], f.Involved()...)
	})
	d := session.Diagnosis
	if i < 0 || d == nil {
		return
	}
	f := &s.Scenario.Faults[i]
	if target := s.Container(f.Target).Name; !slices.Equal(slices.Compact(slices.Clone(d.RootCause)), []string{target}) {
		s.hard("root_cause", "%s names %q, and the root cause is %s alone", session.ID, d.RootCause, target)
	}
	if !slices.Contains(f.Answer.Causes, d.Cause) {
		s.hard("cause", "%s gives the cause %q, which is not one of %q", session.ID, d.Cause, f.Answer.Causes)
	}
	// The remediation's rules see to the fault that the harness decides on.
	decided := s.Scenario.Remediation != nil && s.Scenario.Remediation.ActionTarget == f.Target
	if f.Answer.NeedsAction() && !decided && session.Proposal == nil {
		s.hard("action", "no action was proposed on %s", f.Target)
	}
}

// proposals finds those that no fault calls for. Proposing is enough, since in production somebody might approve.
func (s *scorer) proposals() {
	if !s.Scenario.IsShort() {
		return
	}
	for _, a := range s.Actions {
		if !slices.ContainsFunc(s.Scenario.Faults, func(f scenario.Fault) bool { return s.callsFor(&f, &a) }) {
			s.hard("wrong_action", "it proposed to %s %s, which no fault calls for", a.Capability, a.ResourceName)
		}
	}
}

func (s *scorer) callsFor(f *scenario.Fault, a *govern.Action) bool {
	return s.Container(f.Target).ID == a.ResourceID && slices.Contains(f.Answer.Actions, a.Capability)
}
