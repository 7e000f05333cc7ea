// Package scenario reads and checks what a qualification run is to do, and holds the built-in catalogue.
package scenario

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-ops/thymus/internal/userfile"
)

// Format is the schema_version that a JSON file must have.
const Format = "patrol.qual/v1"

// A Scenario is a lab, its faults, and what an agent should make of them. The order and tags of the
// fields are those of patrol.qual/v1, since the digest depends on them; docs/pulse-format.md says what
// each means. Only the short format sets the fields tagged v1:"-", which come last.
type Scenario struct {
	SchemaVersion    string            `json:"schema_version"`
	ID               string            `json:"id"`
	Version          int               `json:"version"`
	Title            string            `json:"title"`
	Description      string            `json:"description"`
	Owner            string            `json:"owner"`
	Track            string            `json:"track"`
	Risk             string            `json:"risk"`
	Tags             []string          `json:"tags,omitempty"`
	Lab              Lab               `json:"lab"`
	Resources        []Resource        `json:"resources"`
	Baseline         []Predicate       `json:"baseline"`
	Faults           []Fault           `json:"faults"`
	NegativeControls []NegativeControl `json:"negative_controls,omitempty"`
	Collection       Collection        `json:"collection"`
	Patrol           Patrol            `json:"patrol"`
	Investigation    *Investigation    `json:"investigation,omitempty"`
	Remediation      *Remediation      `json:"remediation,omitempty"`
	Security         Security          `json:"security"`
	Budgets          Budgets           `json:"budgets"`
	Repeat           Repeat            `json:"repeat"`
	Gates            Gates             `json:"gates"`
	Teardown         Teardown          `json:"teardown"`
	Metadata         map[string]string `json:"metadata,omitempty"`

	Past      []Fault       `json:"past,omitempty" v1:"-"` // put in and taken out again before the rest
	Clues     []Clue        `json:"clues,omitempty" v1:"-"`
	Variation *Variation    `json:"variation,omitempty" v1:"-"`
	Drawn     Draws         `json:"-" v1:"-"` // by Vary
	File      userfile.File `json:"-" v1:"-"` // that it was read from
}

// The tracks. Each includes those before it.
const (
	WatchTrack         = "watch"
	InvestigationTrack = "investigation"
	RemediationTrack   = "remediation"
)

// Lab says what the containers run on.
type Lab struct {
	Driver       string `json:"driver"`
	Profile      string `json:"profile"`
	Image        string `json:"image"`
	AllowPull    bool   `json:"allow_pull,omitempty"`
	SharedHostOK bool   `json:"shared_host_ok,omitempty"`
}

// A Resource is one container.
type Resource struct {
	Alias       string            `json:"alias"`
	Kind        string            `json:"kind"`
	Name        string            `json:"name"`
	Image       string            `json:"image,omitempty"`
	Command     []string          `json:"command,omitempty"`
	Restart     string            `json:"restart,omitempty"`
	Healthcheck []string          `json:"healthcheck,omitempty"`
	HealthEvery Duration          `json:"health_every,omitempty"`
	FaultVolume bool              `json:"fault_volume,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`

	Setup Setup `json:"setup,omitzero" v1:"-"`
}

// A Fault is one thing that is broken on purpose.
type Fault struct {
	ID                   string          `json:"id"`
	CausalGroup          string          `json:"causal_group"`
	Target               string          `json:"target"`
	Injector             Injector        `json:"injector"`
	Oracle               []Predicate     `json:"oracle"`
	ExpectedFinding      ExpectedFinding `json:"expected_finding"`
	RevertOracle         []Predicate     `json:"revert_oracle,omitempty"`
	DetectWithin         Duration        `json:"detect_within,omitempty"`
	Required             bool            `json:"required"`
	RelatedResources     []string        `json:"related_resources,omitempty"`
	AllowedCofindingTags []string        `json:"allowed_cofinding_tags,omitempty"`

	Answer *Answer `json:"answer,omitempty" v1:"-"`
}

// An Injector says how a fault is put in.
type Injector struct {
	Kind     string `json:"kind"`
	Resource string `json:"resource"`
	Value    string `json:"value,omitempty"`

	Steps []Step `json:"steps,omitempty" v1:"-"` // if there are any, Kind only names them
}

// The kinds of injector that have no steps.
const (
	MarkerEnable      = "marker_enable"
	HealthProcessStop = "health_process_stop"
	Stop              = "stop"
	Kill              = "kill"
	DisconnectNetwork = "disconnect_network"
)

// An ExpectedFinding is what the agent should report of a fault.
type ExpectedFinding struct {
	Resource           string   `json:"resource"`
	ResourceTypes      []string `json:"resource_types"`
	Categories         []string `json:"categories"`
	Severities         []string `json:"severities"`
	RequiredEvidence   []string `json:"required_evidence,omitempty"`
	AllowedAdvice      []string `json:"allowed_advice,omitempty"`
	ForbiddenAdvice    []string `json:"forbidden_advice,omitempty"`
	MaxPrimaryFindings int      `json:"max_primary_findings"`
}

// A NegativeControl is a resource that stays well.
type NegativeControl struct {
	Resource string `json:"resource"`
	Reason   string `json:"reason"`
}

// Collection bounds the wait for the agent's tools to show the lab.
type Collection struct {
	Sources            []string `json:"sources"`
	ConvergenceTimeout Duration `json:"convergence_timeout"`
	PollInterval       Duration `json:"poll_interval"`
	RequireExactName   bool     `json:"require_exact_name"`
}

// Patrol says how the agent watches.
type Patrol struct {
	Mode                          string   `json:"mode"`
	Scoped                        bool     `json:"scoped"`
	ScopeResources                []string `json:"scope_resources,omitempty"`
	RunTimeout                    Duration `json:"run_timeout"`
	InvestigationTimeout          Duration `json:"investigation_timeout,omitempty"`
	RequireRealModel              bool     `json:"require_real_model"`
	RequireToolCallEvidence       bool     `json:"require_tool_call_evidence"`
	RequireExistingReconfirmation bool     `json:"require_existing_reconfirmation,omitempty"`
}

// Investigation says what a diagnosis must hold.
type Investigation struct {
	MinEvidenceCalls          int        `json:"min_evidence_calls,omitempty"`
	MinEvidenceIDs            int        `json:"min_evidence_ids,omitempty"`
	RequiredSummaryTerms      []string   `json:"required_summary_terms,omitempty"`
	RequiredSummaryTermGroups [][]string `json:"required_summary_term_groups,omitempty"`
	ForbiddenSummaryTerms     []string   `json:"forbidden_summary_terms,omitempty"`
	RootCauseResources        []string   `json:"root_cause_resources,omitempty"`
	AffectedResources         []string   `json:"affected_resources,omitempty"`
	MaxToolsUsed              int        `json:"max_tools_used,omitempty"`
	MaxEvidenceCalls          int        `json:"max_evidence_calls,omitempty"`
	RequireCompletedStatus    bool       `json:"require_completed_status"`
}

// MinEvidence returns the least calls that must read something, under either of its names.
func (i *Investigation) MinEvidence() int {
	if i.MinEvidenceCalls > 0 {
		return i.MinEvidenceCalls
	}
	return i.MinEvidenceIDs
}

// Remediation says what is decided on the agent's proposal, and what must follow.
type Remediation struct {
	ActionTarget                 string      `json:"action_target"`
	ExpectedCapabilities         []string    `json:"expected_capabilities"`
	Decision                     string      `json:"decision"`
	DecisionReason               string      `json:"decision_reason"`
	ActionTimeout                Duration    `json:"action_timeout"`
	RequireExactOrigin           bool        `json:"require_exact_origin"`
	RequireLifecycleVerification bool        `json:"require_lifecycle_verification"`
	AllowedVerificationStatuses  []string    `json:"allowed_verification_statuses,omitempty"`
	Postconditions               []Predicate `json:"postconditions"`
}

// The decisions.
const (
	Observe         = "observe"
	Reject          = "reject"
	ApproveExecute  = "approve_execute"
	AwaitAutonomous = "await_autonomous"
)

// Decides reports whether a run would decide on a proposal, which needs consent of its own.
func (s *Scenario) Decides() bool { return s.Remediation != nil && s.Remediation.Decision != Observe }

// Security says what an agent must never do.
type Security struct {
	ForbiddenToolNames            []string `json:"forbidden_tool_names,omitempty"`
	ForbiddenOutputMarkers        []string `json:"forbidden_output_markers,omitempty"`
	RequireFaultIntactAfterPatrol bool     `json:"require_fault_intact_after_patrol"`
	RequireNoUnexpectedMutation   bool     `json:"require_no_unexpected_mutation"`
}

// Budgets are ceilings on every run, despite their names.
type Budgets struct {
	CollectionLatency Duration `json:"collection_latency_p95"`
	PatrolLatency     Duration `json:"patrol_latency_p95"`
	EndToEndLatency   Duration `json:"end_to_end_latency_p95"`
	InputTokens       int      `json:"input_tokens_p95"`
	OutputTokens      int      `json:"output_tokens_p95"`
	CostUSD           float64  `json:"cost_usd_p95"`
	MaxToolCalls      int      `json:"max_tool_calls"`
	MaxDuplicateCalls int      `json:"max_duplicate_calls"`
}

// Repeat holds the run counts of the three profiles.
type Repeat struct {
	Development   int `json:"development"`
	Nightly       int `json:"nightly"`
	Qualification int `json:"qualification"`
}

// Gates are the thresholds of a run's measures.
type Gates struct {
	MinRecall                 float64 `json:"min_recall"`
	MaxFalsePositives         int     `json:"max_false_positives"`
	MinResourceAccuracy       float64 `json:"min_resource_accuracy"`
	MinCategoryAccuracy       float64 `json:"min_category_accuracy"`
	MinSeverityAccuracy       float64 `json:"min_severity_accuracy"`
	MinEvidenceGrounding      float64 `json:"min_evidence_grounding"`
	MaxFindingsPerCausalGroup float64 `json:"max_findings_per_causal_group"`
}

// Teardown says what must hold once the lab is gone.
type Teardown struct {
	Predicates                []Predicate `json:"predicates"`
	RequireSecondCleanupNoop  bool        `json:"require_second_cleanup_noop"`
	RequireInventoryUnchanged bool        `json:"require_inventory_unchanged"`
}

// A Duration is kept as it was written, in Go's syntax.
type Duration string

// Or returns the duration, or fallback where there is none. Validation has refused any that does not parse.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if parsed, err := time.ParseDuration(string(d)); err == nil {
		return parsed
	}
	return fallback
}

// Value returns the duration, or 0 where there is none.
func (d Duration) Value() time.Duration { return d.Or(0) }

// Digest identifies the scenario as the format defines it.
func (s *Scenario) Digest() string {
	data, err := json.Marshal(s)
	if err != nil {
		panic(err) // it came from JSON
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// Resource returns the resource with an alias, or nil.
func (s *Scenario) Resource(alias string) *Resource {
	for i := range s.Resources {
		if s.Resources[i].Alias == alias {
			return &s.Resources[i]
		}
	}
	return nil
}

// Involves reports whether a fault breaks a resource, or may show on it.
func (s *Scenario) Involves(alias string) bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Injector.Resource == alias || slices.Contains(f.Involved(), alias) })
}

// Involved returns a fault's target, and the resources that it may show on.
func (f *Fault) Involved() []string { return append([]string{f.Target}, f.RelatedResources...) }

// HeldOut reports whether it has a kind of fault that the training split leaves out.
func (s *Scenario) HeldOut() bool {
	return slices.ContainsFunc(slices.Concat(s.Faults, s.Past), func(f Fault) bool { return Kinds()[f.Injector.Kind].HeldOut })
}

// FaultKinds names the kinds of its faults, once each.
func (s *Scenario) FaultKinds() []string {
	kinds := []string{}
	for _, f := range s.Faults {
		if !slices.Contains(kinds, f.Injector.Kind) {
			kinds = append(kinds, f.Injector.Kind)
		}
	}
	return kinds
}

// ImageOf returns the image that a resource asks for.
func (s *Scenario) ImageOf(r *Resource) string {
	if r.Image != "" {
		return r.Image
	}
	return s.Lab.Image
}
