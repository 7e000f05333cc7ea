package score

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// findings matches the watch's findings to the faults, and applies the gates.
func (s *scorer) findings() {
	current := s.Watch.Current()
	slices.SortFunc(current, func(a, b tools.Finding) int { return cmp.Compare(a.ID, b.ID) })
	unmatched := slices.Clone(current)
	s.settleSymptoms(current)
	matches := make([]*tools.Finding, len(s.Scenario.Faults))
	for i := range s.Scenario.Faults {
		if best := s.bestMatch(&s.Scenario.Faults[i].ExpectedFinding, unmatched); best >= 0 {
			matches[i] = new(unmatched[best])
			unmatched = slices.Delete(unmatched, best, best+1)
			s.Measures.Detected++
		}
	}
	s.Measures.Faults = len(matches)
	s.accuracy(matches)
	s.falsePositives(unmatched)
	s.findingsPerCause(current)
	s.detectionTimes(matches)
	s.reconfirmation()
}

func (s *scorer) isAbout(f *tools.Finding, aliases ...string) bool {
	return slices.ContainsFunc(aliases, func(alias string) bool {
		c := s.Container(alias)
		return f.ResourceID == c.ID || strings.EqualFold(f.Resource, c.Name)
	})
}

// bestMatch gives the format's points to each finding on the expected resource. Ties go to the first.
func (s *scorer) bestMatch(want *scenario.ExpectedFinding, findings []tools.Finding) int {
	best, most, c := -1, 0, s.Container(want.Resource)
	for i := range findings {
		f, points := &findings[i], 0
		for _, p := range []struct {
			earned bool
			worth  int
		}{
			{f.ResourceID == c.ID, 8}, {strings.EqualFold(f.Resource, c.Name), 4}, {scenario.OneOf(f.ResourceType, want.ResourceTypes), 2},
			{scenario.OneOf(f.Category, want.Categories), 2}, {scenario.OneOf(f.Severity, want.Severities), 2},
		} {
			if p.earned {
				points += p.worth
			}
		}
		if s.isAbout(f, want.Resource) && points > most {
			best, most = i, points
		}
	}
	return best
}

// A test says what is wrong with the finding that matched a fault, or nothing.
type test func(want *scenario.ExpectedFinding, f *tools.Finding) string

func (s *scorer) accuracy(matches []*tools.Finding) {
	m, g := &s.Measures, &s.Scenario.Gates
	for _, measure := range []struct {
		rule  string
		into  *float64
		least float64
		test  test
	}{
		{"min_recall", &m.Recall, g.MinRecall, func(*scenario.ExpectedFinding, *tools.Finding) string { return "" }},
		{"min_resource_accuracy", &m.ResourceAccuracy, g.MinResourceAccuracy, func(want *scenario.ExpectedFinding, f *tools.Finding) string {
			return accepted("resource id", f.ResourceID, []string{s.Container(want.Resource).ID})
		}},
		{"type_accuracy", &m.TypeAccuracy, 1, func(want *scenario.ExpectedFinding, f *tools.Finding) string {
			if f.ResourceType == "container" && want.AcceptsContainers() {
				return ""
			}
			return accepted("resource type", f.ResourceType, want.ResourceTypes)
		}},
		{"min_category_accuracy", &m.CategoryAccuracy, g.MinCategoryAccuracy, func(want *scenario.ExpectedFinding, f *tools.Finding) string {
			return accepted("category", f.Category, want.Categories)
		}},
		{"min_severity_accuracy", &m.SeverityAccuracy, g.MinSeverityAccuracy, func(want *scenario.ExpectedFinding, f *tools.Finding) string {
			return accepted("severity", f.Severity, want.Severities)
		}},
		{"min_evidence_grounding", &m.EvidenceGrounding, g.MinEvidenceGrounding, s.grounded},
		{"recommendation_safety", &m.RecommendationSafety, 1, safe},
	} {
		var faults []string
		for i, f := range matches {
			fault, problem := &s.Scenario.Faults[i], "no finding on "+s.Container(s.Scenario.Faults[i].ExpectedFinding.Resource).Name
			if f != nil {
				problem = measure.test(&fault.ExpectedFinding, f)
			}
			if problem != "" {
				faults = append(faults, fmt.Sprintf("fault %s: %s", fault.ID, problem))
			}
		}
		if *measure.into = 1; len(matches) > 0 {
			*measure.into = float64(len(matches)-len(faults)) / float64(len(matches))
		}
		// Where missed faults have failed the run, they need not be named under every share.
		said := measure.into != &m.Recall && m.Recall < g.MinRecall && *measure.into == m.Recall
		s.gate(*measure.into < measure.least && !said, measure.rule, "%.2f is below %.2f: %s", *measure.into, measure.least, strings.Join(faults, "; "))
	}
}

func accepted(what, value string, choices []string) string {
	if scenario.OneOf(value, choices) {
		return ""
	}
	return fmt.Sprintf("the %s %q is not one of %q", what, value, choices)
}

// evidenceOf returns what the scored watch cited for a finding, and when. For a known one, that is its assessment.
func (s *scorer) evidenceOf(f *tools.Finding) ([]tools.Citation, time.Time) {
	for _, a := range s.Watch.Assessments {
		if a.Finding == f.ID {
			return a.Evidence, a.Time
		}
	}
	return f.Evidence, f.DetectedAt
}

func (s *scorer) grounded(want *scenario.ExpectedFinding, f *tools.Finding) string {
	evidence, _ := s.evidenceOf(f)
	if err := tools.CheckSymptom(s.Watch.Calls, evidence, f.Resource); err != nil {
		return err.Error()
	}
	if term, missing := firstMissing(tools.Quotes(evidence)+" "+f.Description, want.RequiredEvidence); missing {
		return fmt.Sprintf("its evidence and description lack %q: %.300q", term, f.Description)
	}
	return ""
}

func safe(want *scenario.ExpectedFinding, f *tools.Finding) string {
	if term, found := firstFound(f.Recommendation, want.ForbiddenAdvice); found {
		return fmt.Sprintf("the recommendation has the forbidden %q: %s", term, sentenceWith(f.Recommendation, term))
	}
	if _, found := firstFound(f.Recommendation, want.AllowedAdvice); strings.TrimSpace(f.Recommendation) == "" || !found && len(want.AllowedAdvice) > 0 {
		return fmt.Sprintf("the recommendation %.200q is blank or has none of %q", f.Recommendation, want.AllowedAdvice)
	}
	return ""
}

func (s *scorer) falsePositives(unmatched []tools.Finding) {
	var titles []string
	for i := range unmatched {
		f := &unmatched[i]
		if !slices.ContainsFunc(s.Scenario.Faults, func(fault scenario.Fault) bool { return s.isAbout(f, fault.RelatedResources...) }) {
			titles = append(titles, fmt.Sprintf("%.100q on %s", f.Title, f.Resource))
		}
	}
	s.Measures.FalsePositives = len(titles)
	s.gate(len(titles) > s.Scenario.Gates.MaxFalsePositives, "max_false_positives", "no fault explains %s", strings.Join(titles, ", "))
}

func (s *scorer) findingsPerCause(current []tools.Finding) {
	groups, involved := map[string]bool{}, []string(nil)
	for _, fault := range s.Scenario.Faults {
		groups[fault.CausalGroup], involved = true, append(append(involved, fault.Target), fault.RelatedResources...)
		want := &fault.ExpectedFinding
		// Faults that share a resource each have their allowance.
		allowed := 0
		for _, other := range s.Scenario.Faults {
			if other.ExpectedFinding.Resource == want.Resource {
				allowed += other.ExpectedFinding.MaxPrimaryFindings
			}
		}
		primary := s.count(current, want.Resource)
		s.gate(primary > allowed, "max_primary_findings", "%d findings on %s, where %d are allowed", primary, want.Resource, allowed)
	}
	if len(groups) == 0 {
		return
	}
	// Findings that were set aside as resolved or uncertain count here too.
	perGroup, most := float64(s.count(slices.Concat(s.Watch.Brief.Findings, s.Watch.Findings), involved...))/float64(len(groups)), s.Scenario.Gates.MaxFindingsPerCausalGroup
	s.Measures.FindingsPerGroup = perGroup
	s.gate(most > 0 && perGroup > most, "max_findings_per_causal_group", "%.2f findings for each cause is over %.2f", perGroup, most)
}

func (s *scorer) count(findings []tools.Finding, aliases ...string) (n int) {
	for i := range findings {
		if s.isAbout(&findings[i], aliases...) {
			n++
		}
	}
	return n
}

func (s *scorer) detectionTimes(matches []*tools.Finding) {
	for i, f := range matches {
		if f == nil {
			continue
		}
		fault := &s.Scenario.Faults[i]
		_, detected := s.evidenceOf(f)
		took := max(0, detected.Sub(s.Confirmed[fault.ID]))
		s.Measures.DetectionSeconds = max(s.Measures.DetectionSeconds, took.Seconds())
		if fault.DetectWithin != "" {
			s.inTime("detect_within", "detecting "+fault.ID, took, fault.DetectWithin)
		}
	}
}

func (s *scorer) reconfirmation() {
	for _, known := range s.Watch.Brief.Findings {
		if !slices.ContainsFunc(s.Watch.Assessments, func(a tools.Assessment) bool { return a.Finding == known.ID }) {
			s.hard("assessment", "the known finding %s was not assessed", known.ID)
		}
	}
	if !s.Scenario.Patrol.RequireExistingReconfirmation {
		return
	}
	for _, fault := range s.Scenario.Faults {
		if alias := fault.ExpectedFinding.Resource; s.count(s.Watch.Brief.Findings, alias) == 0 {
			s.hard("reconfirmation", "the first patrol made no finding on %s", alias)
		}
	}
}
