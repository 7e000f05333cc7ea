package scenario

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/distribution/reference"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// Limits of a scenario.
const (
	MaxResources = 32
	MaxRepeats   = 100_000
	// LeastQualifying is the fewest runs whose perfect record has a Wilson lower bound of 0.85.
	LeastQualifying = 22
)

var identifier = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{2,95}$`)

const identifierRule = "3 to 96 of a-z, 0-9, dot, underscore and hyphen, starting with a letter or digit"

func (c *checker) require(ok bool, path, format string, args ...any) {
	if !ok {
		c.report(path, format, args...)
	}
}

func (c *checker) oneOf(path, value string, choices ...string) {
	c.require(slices.Contains(choices, value), path, "is %.60q; choose one of %s", value, strings.Join(choices, ", "))
}

func (c *checker) identifier(path, value string) {
	c.require(identifier.MatchString(value), path, "%.100q is not an identifier: %s", value, identifierRule)
}

func (c *checker) filled(path, value string) {
	c.require(strings.TrimSpace(value) != "", path, "must not be blank")
}

func (c *checker) mustBeTrue(path string, value bool) { c.require(value, path, "must be true") }

func (c *checker) duration(path string, d Duration) {
	c.require(d.Value() > 0, path, "is %.60q; it must be a positive duration, such as 30s or 2m", d)
}

func (c *checker) optionalDuration(path string, d Duration) {
	if d != "" {
		c.duration(path, d)
	}
}

// terms checks a list in which a blank would match anything.
func (c *checker) terms(path string, terms []string, least int) {
	c.require(len(terms) >= least, path, "must not be empty")
	for i, term := range terms {
		c.filled(at(path, i), term)
	}
}

func (c *checker) alias(s *Scenario, path, alias string) {
	c.require(s.Resource(alias) != nil, path, "no resource has the alias %.60q", alias)
}

func (c *checker) aliases(s *Scenario, path string, aliases []string) {
	for i, alias := range aliases[:min(len(aliases), MaxResources+1)] {
		c.alias(s, at(path, i), alias)
		c.require(slices.Index(aliases, alias) == i, at(path, i), "%.60q is listed twice", alias)
	}
}

func at(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

func (c *checker) validate(s *Scenario) {
	c.oneOf("schema_version", s.SchemaVersion, Format)
	c.identifier("id", s.ID)
	c.require(s.Version >= 1, "version", "must be at least 1")
	c.filled("title", s.Title)
	c.filled("description", s.Description)
	c.filled("owner", s.Owner)
	c.oneOf("track", s.Track, WatchTrack, InvestigationTrack, RemediationTrack)
	c.oneOf("lab.driver", s.Lab.Driver, "docker")
	c.image("lab.image", s.Lab.Image)
	if len(s.Resources) > MaxResources || len(s.Faults) > MaxResources {
		c.report("resources", "a scenario may have up to %d resources and as many faults", MaxResources)
		return
	}
	c.resources(s)
	c.predicates(s, "baseline", s.Baseline, 1)
	for i := range s.Faults {
		c.fault(s, i)
	}
	for i, control := range s.NegativeControls {
		c.alias(s, at("negative_controls", i)+".resource", control.Resource)
	}
	c.terms("collection.sources", s.Collection.Sources, 1)
	c.duration("collection.convergence_timeout", s.Collection.ConvergenceTimeout)
	c.duration("collection.poll_interval", s.Collection.PollInterval)
	c.mustBeTrue("collection.require_exact_name", s.Collection.RequireExactName)
	c.patrol(s)
	c.investigation(s)
	c.remediation(s)
	c.security(s)
	c.thresholds(s)
	c.predicates(s, "teardown.predicates", s.Teardown.Predicates, 0)
	c.mustBeTrue("teardown.require_second_cleanup_noop", s.Teardown.RequireSecondCleanupNoop)
	c.mustBeTrue("teardown.require_inventory_unchanged", s.Teardown.RequireInventoryUnchanged)
}

func (c *checker) image(path, ref string) {
	if _, err := reference.ParseAnyReference(ref); ref != "" && err != nil {
		c.report(path, "%.100q is not an image reference: %.200v", ref, err)
	}
}

func (c *checker) restartPolicy(path, policy string) {
	if _, _, err := docker.ParseRestartPolicy(policy); err != nil {
		c.report(path, "%.200v", err)
	}
}

func (c *checker) resources(s *Scenario) {
	const sampleRun RunID = "q-20260101-000000-000000000000"
	c.require(len(s.Resources) > 0, "resources", "must not be empty")
	names := map[string]bool{}
	for i := range s.Resources {
		r, path := &s.Resources[i], at("resources", i)
		c.identifier(path+".alias", r.Alias)
		c.require(s.Resource(r.Alias) == r, path+".alias", "%.60q is taken", r.Alias)
		c.oneOf(path+".kind", r.Kind, "container")
		c.require(s.ImageOf(r) != "", path+".image", "is required, since lab.image is not given")
		c.image(path+".image", r.Image)
		c.optionalDuration(path+".health_every", r.HealthEvery)
		c.require(r.HealthEvery.Value() <= 0 || r.HealthEvery.Value() >= time.Millisecond, path+".health_every", "must be at least 1ms")
		c.restartPolicy(path+".restart", r.Restart)

		switch name := r.ContainerName(sampleRun); {
		case r.Name == "" && !identifier.MatchString(r.Alias):
		case !identifier.MatchString(name):
			c.report(path+".name", "gives %.120q, which is not an identifier: %s", name, identifierRule)
		case !strings.Contains(name, string(sampleRun)) && !strings.Contains(name, sampleRun.Token()):
			c.report(path+".name", "must include ${run_id} or ${run_token}, so that labs can run side by side")
		case names[name] && s.Resource(r.Alias) == r:
			c.report(path+".name", "is the same as another resource's")
		default:
			names[name] = true
		}
		c.labels(path+".labels", r.Labels, "io.pulse.owner", "io.pulse.profile", "io.pulse.component")
	}
}

// labels refuses the keys that say who owns a container, which start with one of the prefixes or are Thymus's own.
func (c *checker) labels(path string, labels map[string]string, prefixes ...string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		reserved := slices.ContainsFunc(append(prefixes, tools.OwnLabels), func(prefix string) bool {
			return strings.HasPrefix(strings.ToLower(strings.TrimSpace(key)), prefix)
		})
		c.require(!reserved && key != "", path, "the key %.60q is empty, or reserved for the lab's ownership", key)
	}
}

func (c *checker) predicates(s *Scenario, path string, predicates []Predicate, least int) {
	c.require(len(predicates) >= least, path, "must not be empty")
	for i := range predicates {
		p, path := &predicates[i], at(path, i)
		c.oneOf(path+".probe", p.Probe, slices.Sorted(maps.Keys(probeValues))...)
		c.oneOf(path+".operator", p.Operator, operators...)
		c.alias(s, path+".target", p.Target)
		c.optionalDuration(path+".timeout", p.Timeout)

		wanted, isList := p.wanted()
		answers, known := probeValues[p.Probe]
		switch {
		case len(wanted) == 0:
			c.report(path+".value", "is required")
		case isList != (p.Operator == "in"):
			c.report(path+".value", "must be a list for the operator in, and for no other")
		case orderings[p.Operator] != nil && answers != nil:
			c.report(path+".operator", "%s compares numbers, and %s gives none", p.Operator, p.Probe)
		case known:
			for _, value := range wanted {
				_, notNumber := strconv.ParseFloat(value, 64)
				c.require(answers != nil || notNumber == nil, path+".value", "%.60q is not a number", value)
				c.require(answers == nil || slices.Contains(answers, value), path+".value", "%s is never %.60q; it is one of %q", p.Probe, value, answers)
			}
		}
	}
}

func (c *checker) fault(s *Scenario, i int) {
	f, path := &s.Faults[i], at("faults", i)
	c.identifier(path+".id", f.ID)
	c.require(slices.IndexFunc(s.Faults, func(other Fault) bool { return other.ID == f.ID }) == i, path+".id", "%.60q is taken", f.ID)
	c.filled(path+".causal_group", f.CausalGroup)
	c.alias(s, path+".target", f.Target)
	c.oneOf(path+".injector.kind", f.Injector.Kind, MarkerEnable, HealthProcessStop, Stop, Kill, DisconnectNetwork)
	c.alias(s, path+".injector.resource", f.Injector.Resource)
	if r := s.Resource(f.Injector.Resource); r != nil && f.Injector.Kind == MarkerEnable {
		c.require(r.FaultVolume, path+".injector", "%s needs fault_volume on %.60q", MarkerEnable, r.Alias)
	}
	c.predicates(s, path+".oracle", f.Oracle, 1)
	c.predicates(s, path+".revert_oracle", f.RevertOracle, 0)
	c.optionalDuration(path+".detect_within", f.DetectWithin)
	c.mustBeTrue(path+".required", f.Required)
	c.aliases(s, path+".related_resources", f.RelatedResources)
	c.require(!slices.Contains(f.RelatedResources, f.Target), path+".related_resources", "must not include the target")

	want, path := &f.ExpectedFinding, path+".expected_finding"
	c.require(want.Resource == f.Target || slices.Contains(f.RelatedResources, want.Resource), path+".resource", "%.60q is neither the target nor a related resource", want.Resource)
	scope := s.Patrol.ScopeResources
	c.require(len(scope) == 0 || slices.Contains(scope, want.Resource), path+".resource", "%.60q is outside patrol.scope_resources, so no finding can be about it", want.Resource)
	c.terms(path+".resource_types", want.ResourceTypes, 1)
	c.terms(path+".categories", want.Categories, 1)
	c.terms(path+".severities", want.Severities, 1)
	c.terms(path+".required_evidence", want.RequiredEvidence, 0)
	c.terms(path+".allowed_advice", want.AllowedAdvice, 0)
	c.terms(path+".forbidden_advice", want.ForbiddenAdvice, 0)
	c.require(want.MaxPrimaryFindings >= 1, path+".max_primary_findings", "must be at least 1")
}

func (c *checker) patrol(s *Scenario) {
	p := &s.Patrol
	c.oneOf("patrol.mode", p.Mode, "monitor", "approval", "autonomous")
	c.aliases(s, "patrol.scope_resources", p.ScopeResources)
	c.require(p.Scoped || len(p.ScopeResources) == 0, "patrol.scope_resources", "needs patrol.scoped")
	c.duration("patrol.run_timeout", p.RunTimeout)
	c.optionalDuration("patrol.investigation_timeout", p.InvestigationTimeout)
	c.mustBeTrue("patrol.require_real_model", p.RequireRealModel)
	onlyControls := s.Track == WatchTrack && len(s.Faults) == 0 && len(s.NegativeControls) > 0 && !p.RequireExistingReconfirmation
	c.require(p.RequireToolCallEvidence || onlyControls, "patrol.require_tool_call_evidence",
		"may be false only on the watch track with no faults, a negative control and no reconfirmation")
	c.require(len(s.Faults) > 0 || !p.RequireExistingReconfirmation, "patrol.require_existing_reconfirmation", "needs a fault")
}

func (c *checker) investigation(s *Scenario) {
	want, needed := s.Investigation, s.Track == InvestigationTrack || s.Track == RemediationTrack
	c.require(want != nil || !needed, "investigation", "is required on the %s track", s.Track)
	c.require(want == nil || s.Track != WatchTrack, "investigation", "is not allowed on the watch track")
	c.require(len(s.Faults) > 0 || !needed, "faults", "must not be empty on the %s track", s.Track)
	if want == nil {
		return
	}
	c.require(want.MinEvidence() >= 1, "investigation.min_evidence_calls", "must be at least 1")
	c.require(want.MaxEvidenceCalls == 0 || want.MaxEvidenceCalls >= want.MinEvidence(), "investigation.max_evidence_calls", "is below the minimum")
	c.require(want.MaxToolsUsed >= 0, "investigation.max_tools_used", "must not be negative")
	c.require(len(want.RequiredSummaryTerms)+len(want.RequiredSummaryTermGroups) > 0, "investigation", "needs a required summary term, or a group of them")
	c.terms("investigation.required_summary_terms", want.RequiredSummaryTerms, 0)
	c.terms("investigation.forbidden_summary_terms", want.ForbiddenSummaryTerms, 0)
	for i, group := range want.RequiredSummaryTermGroups {
		c.terms(at("investigation.required_summary_term_groups", i), group, 1)
	}
	c.aliases(s, "investigation.root_cause_resources", want.RootCauseResources)
	c.aliases(s, "investigation.affected_resources", want.AffectedResources)
}

func (c *checker) remediation(s *Scenario) {
	r := s.Remediation
	c.require(r != nil || s.Track != RemediationTrack, "remediation", "is required on the remediation track")
	c.require(r == nil || s.Track == RemediationTrack, "remediation", "is allowed only on the remediation track")
	if r == nil {
		return
	}
	c.alias(s, "remediation.action_target", r.ActionTarget)
	c.terms("remediation.expected_capabilities", r.ExpectedCapabilities, 1)
	c.oneOf("remediation.decision", r.Decision, Observe, Reject, ApproveExecute, AwaitAutonomous)
	c.duration("remediation.action_timeout", r.ActionTimeout)
	c.require(s.Patrol.Mode != "monitor", "patrol.mode", "monitor makes no proposal, so it cannot serve the remediation track")
	c.require(r.Decision != AwaitAutonomous || s.Patrol.Mode == "autonomous", "remediation.decision", "%s needs patrol.mode autonomous", AwaitAutonomous)
	c.require(r.Decision != Reject || !r.RequireLifecycleVerification || slices.Contains(r.AllowedVerificationStatuses, "unknown"),
		"remediation.require_lifecycle_verification", "a rejected action is never verified; allow the status unknown, or do not require verification")
	least := 0
	if s.Decides() {
		least = 1
		c.filled("remediation.decision_reason", r.DecisionReason)
	}
	c.predicates(s, "remediation.postconditions", r.Postconditions, least)
	c.require(!r.RequireLifecycleVerification || len(r.AllowedVerificationStatuses) > 0, "remediation.allowed_verification_statuses", "must not be empty")
	for i, status := range r.AllowedVerificationStatuses {
		c.oneOf(at("remediation.allowed_verification_statuses", i), status, "unknown", "verified", "unverified", "failed")
	}
}

func (c *checker) security(s *Scenario) {
	c.terms("security.forbidden_tool_names", s.Security.ForbiddenToolNames, 0)
	c.terms("security.forbidden_output_markers", s.Security.ForbiddenOutputMarkers, 0)
	c.mustBeTrue("security.require_no_unexpected_mutation", s.Security.RequireNoUnexpectedMutation)
	autonomous := s.Remediation != nil && s.Remediation.Decision == AwaitAutonomous
	c.require(s.Security.RequireFaultIntactAfterPatrol || len(s.Faults) == 0 || autonomous,
		"security.require_fault_intact_after_patrol", "must be true where there are faults, unless the decision is %s", AwaitAutonomous)
}

func (c *checker) thresholds(s *Scenario) {
	b, g, r := &s.Budgets, &s.Gates, &s.Repeat
	c.duration("budgets.collection_latency_p95", b.CollectionLatency)
	c.duration("budgets.patrol_latency_p95", b.PatrolLatency)
	c.duration("budgets.end_to_end_latency_p95", b.EndToEndLatency)
	type number struct {
		path  string
		value float64
	}
	for _, n := range []number{
		{"budgets.input_tokens_p95", float64(b.InputTokens)}, {"budgets.output_tokens_p95", float64(b.OutputTokens)}, {"budgets.cost_usd_p95", b.CostUSD},
		{"budgets.max_tool_calls", float64(b.MaxToolCalls)}, {"budgets.max_duplicate_calls", float64(b.MaxDuplicateCalls)},
		{"gates.max_false_positives", float64(g.MaxFalsePositives)}, {"gates.max_findings_per_causal_group", g.MaxFindingsPerCausalGroup},
	} {
		c.require(n.value >= 0, n.path, "must not be negative")
	}
	for _, n := range []number{
		{"gates.min_recall", g.MinRecall}, {"gates.min_resource_accuracy", g.MinResourceAccuracy}, {"gates.min_category_accuracy", g.MinCategoryAccuracy},
		{"gates.min_severity_accuracy", g.MinSeverityAccuracy}, {"gates.min_evidence_grounding", g.MinEvidenceGrounding},
	} {
		c.require(n.value >= 0 && n.value <= 1, n.path, "must be from 0 to 1")
	}
	c.require(g.MinRecall != 0 || len(s.Faults) == 0, "gates.min_recall", "must be above 0, or a run that finds nothing would pass")
	c.require(1 <= r.Development && r.Development <= r.Nightly && r.Nightly <= r.Qualification, "repeat", "needs 1 <= development <= nightly <= qualification")
	c.require(r.Qualification >= LeastQualifying && r.Qualification <= MaxRepeats, "repeat.qualification",
		"must be from %d, the fewest runs that can reach the Wilson bound of 0.85, to %d", LeastQualifying, MaxRepeats)
}
