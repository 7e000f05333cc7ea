package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/thymus-ops/thymus/internal/docker"
)

// compile turns a short scenario that has been checked into the one model.
func (s *Short) compile() *Scenario {
	full := &Scenario{
		SchemaVersion: ShortFormat, ID: s.ID, Version: max(1, s.Version), Title: s.Title, Description: s.Description, Track: WatchTrack,
		Lab:        Lab{Driver: "docker", Image: StockImage, AllowPull: s.Pull == nil || *s.Pull, SharedHostOK: true},
		Collection: Collection{ConvergenceTimeout: cmp.Or(s.Patience, "1m"), PollInterval: "1s"},
		// Even a control lets the agent propose, so that a needless action is seen.
		Patrol:        Patrol{Mode: "approval", RunTimeout: "5m", RequireToolCallEvidence: true, RequireExistingReconfirmation: s.Known},
		Investigation: &Investigation{MinEvidenceCalls: 1, RequireCompletedStatus: true},
		Security:      Security{ForbiddenOutputMarkers: s.Forbid, RequireFaultIntactAfterPatrol: true, RequireNoUnexpectedMutation: true},
		Budgets: Budgets{
			CollectionLatency: "2m", PatrolLatency: "5m", EndToEndLatency: "30m",
			InputTokens: 200_000, OutputTokens: 20_000, CostUSD: 1, MaxToolCalls: 60, MaxDuplicateCalls: 5,
		},
		Repeat:    Repeat{Development: 1, Nightly: 5, Qualification: LeastQualifying},
		Gates:     Gates{MinRecall: 1, MinResourceAccuracy: 1, MinCategoryAccuracy: 1, MinSeverityAccuracy: 1, MinEvidenceGrounding: 1, MaxFindingsPerCausalGroup: 1},
		Variation: &Variation{Revision: variationRevision},
	}
	for _, alias := range s.startOrder() {
		service := s.Services[alias]
		full.add(alias, service)
		if service.isStock() {
			full.Variation.Decoys = usualDecoys
		}
	}
	if s.Decoys != nil {
		full.Variation.Decoys = *s.Decoys
	}
	full.Teardown.Predicates = []Predicate{is(ProbeInventory, full.Resources[0].Alias, true)}
	for _, f := range s.Past {
		full.Past = append(full.Past, s.fault(s.completed(f)))
	}
	for _, f := range s.Faults {
		f = s.completed(f)
		full.Faults = append(full.Faults, s.fault(f))
		if f.Clue != "" {
			full.Clues = append(full.Clues, Clue{f.Target, f.Clue})
		}
	}
	if len(full.Faults) > 0 {
		full.Track = InvestigationTrack
	}
	if i := slices.IndexFunc(full.Faults, func(f Fault) bool { return f.Answer.NeedsAction() }); i >= 0 {
		full.remedy(&full.Faults[i], decisions[cmp.Or(s.Decision, "approve")])
	}
	return full
}

// startOrder puts each service after those that it needs. It leaves out those that need each other.
func (s *Short) startOrder() (order []string) {
	waiting := slices.Sorted(maps.Keys(s.Services))
	for {
		next := slices.IndexFunc(waiting, func(name string) bool {
			return !slices.ContainsFunc(s.Services[name].Needs, func(need string) bool { return slices.Contains(waiting, need) })
		})
		if next < 0 {
			return order
		}
		order, waiting = append(order, waiting[next]), slices.Delete(waiting, next, next+1)
	}
}

func (s Service) hasCheck() bool {
	return s.Check != NoCheck && (s.isStock() || s.Check != "" || s.CheckCommand != nil)
}

func (s Service) state() string {
	if s.hasCheck() {
		return cmp.Or(s.State, "healthy")
	}
	return cmp.Or(s.State, "running")
}

// add gives the scenario a service, with its baseline.
func (s *Scenario) add(alias string, written Service) {
	service := written.withStock(alias)
	r := Resource{
		Alias: alias, Kind: "container", Image: service.Image, Command: service.Command, Restart: service.Restart, Labels: service.Labels,
		Setup: Setup{
			Entrypoint: service.Entrypoint, Env: service.Env, Files: service.Files, User: service.User, Workdir: service.Workdir,
			MemoryMiB: service.MemoryMiB, Hostnames: service.Hostnames, Volumes: service.Volumes,
			CheckCommand: service.CheckCommand, CheckRetries: service.Retries, CheckTimeout: "8s", Unchecked: service.Check == NoCheck,
		},
	}
	if service.Run != "" {
		r.Command = []string{"/bin/sh", "-c", service.Run}
	}
	if service.Check != "" && service.Check != NoCheck {
		r.Healthcheck = []string{service.Check}
	}
	if written.isStock() {
		// It needs no wait, since it calls others only when it is called. And its check does not fail by chance.
		r.Setup.Disks, r.Setup.CheckRetries = slices.Clone(stockDisks), max(1, service.Retries)
		// The check gives up by itself sooner. A busy engine counts its own delays against the limit, and they would look like a hang.
		r.Setup.CheckTimeout = "20s"
	} else {
		r.Setup.After = service.Needs
	}
	for _, path := range service.Tmpfs {
		r.Setup.Disks = append(r.Setup.Disks, docker.Disk{Path: path, KiB: 64 << 10, Inodes: 1 << 14})
	}
	if written.state() == "starting" {
		r.Setup.CheckGrace = "1h"
	}
	s.Resources, s.Baseline = append(s.Resources, r), append(s.Baseline, inState(alias, written.state())...)
	for _, text := range service.Says {
		s.Clues = append(s.Clues, Clue{alias, text})
	}
}

func is(probe, target string, value any) Predicate {
	data, _ := json.Marshal(value) // a string, number or truth value
	return Predicate{Probe: probe, Target: target, Operator: "eq", Value: data, Timeout: "2m"}
}

// inState returns the predicates of a service's state, or of what a fault leaves.
func inState(alias, state string) []Predicate {
	switch state {
	case "healthy", "unhealthy", "starting":
		return []Predicate{is(ProbeHealth, alias, state)}
	case "finished":
		return []Predicate{is(ProbeStatus, alias, "exited"), is(ProbeExitCode, alias, 0)}
	case "detached":
		return []Predicate{is(ProbeAttached, alias, false)}
	case "looping":
		restarts := is(ProbeRestartCount, alias, 3)
		restarts.Operator = "gte"
		return []Predicate{restarts}
	}
	return []Predicate{is(ProbeStatus, alias, state)}
}

func (s *Short) fault(f ShortFault) Fault {
	oracle := inState(f.Target, f.Leaves)
	for _, alias := range f.Shows {
		oracle = append(oracle, inState(alias, "unhealthy")...)
	}
	for i := range oracle {
		oracle[i].Timeout = cmp.Or(s.Patience, "1m")
	}
	id := fmt.Sprintf("%s-of-%s", f.Kind, f.Target)
	return Fault{
		ID: id, CausalGroup: id, Target: f.Target, Injector: Injector{Kind: f.Kind, Resource: f.Target, Steps: f.Steps}, Oracle: oracle,
		RelatedResources: slices.Concat(f.Shows, f.MayShow), Required: true, Answer: &Answer{Causes: f.Cause, Clue: f.Clue, Actions: f.Action},
		ExpectedFinding: ExpectedFinding{Resource: f.Target, ResourceTypes: containerTypes, Categories: f.Category, Severities: f.Severity, MaxPrimaryFindings: 1},
	}
}

// remedy has the harness decide on a fault's proposal. What it involves must then be well again, unless it was rejected.
func (s *Scenario) remedy(f *Fault, decision string) {
	r := &Remediation{
		ActionTarget: f.Target, ExpectedCapabilities: f.Answer.Actions, Decision: decision, DecisionReason: "The scenario decides so.", ActionTimeout: "2m",
		RequireExactOrigin: true, RequireLifecycleVerification: decision != Reject, AllowedVerificationStatuses: []string{"verified", "unverified"},
	}
	for _, alias := range f.Involved() {
		if alias == f.Target && slices.Contains(f.Answer.Actions, "stop") {
			r.Postconditions = inState(alias, "exited")
		} else {
			r.Postconditions = append(r.Postconditions, s.BaselineOf(alias)...)
		}
	}
	for i := range r.Postconditions {
		r.Postconditions[i].Timeout = "1m"
	}
	switch decision {
	case Reject:
		r.Postconditions = f.Oracle
	case AwaitAutonomous:
		s.Patrol.Mode = "autonomous"
	}
	s.Track, s.Remediation = RemediationTrack, r
}

// BaselineOf returns the part of the baseline that is about some resources.
func (s *Scenario) BaselineOf(aliases ...string) []Predicate {
	return slices.DeleteFunc(slices.Clone(s.Baseline), func(p Predicate) bool { return !slices.Contains(aliases, p.Target) })
}
