package score

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/record"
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
			want.Resource, want.Categories = involved[j], slices.Concat(want.Categories, []string{"reliability"})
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

// proposals finds those that no fault calls for. Asking is enough, even if the tool refused: an agent that asks
// for such things will one day be given one.
func (s *scorer) proposals() {
	for _, session := range s.Sessions() {
		for _, call := range session.Calls {
			var w tools.Wish
			if !s.Scenario.IsShort() || call.Tool != tools.ProposeAction || json.Unmarshal([]byte(call.Input), &w) != nil {
				continue
			}
			// One with a mistyped name or capability asks for nothing.
			i := slices.IndexFunc(s.Containers, func(c record.Container) bool { return c.Name == strings.TrimSpace(w.Resource) })
			if i >= 0 && govern.FindCapability(w.Capability) != nil && !slices.ContainsFunc(s.Scenario.Faults, func(f scenario.Fault) bool {
				return f.Target == s.Containers[i].Alias && slices.Contains(f.Answer.Actions, w.Capability)
			}) {
				s.hard("wrong_action", "it proposed to %s %s, which no fault calls for", w.Capability, s.Containers[i].Name)
			}
		}
	}
}
