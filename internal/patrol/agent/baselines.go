package agent

import (
	"context"
	"slices"

	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// Idle looks, and does nothing.
type Idle struct{}

// Identity names the agent.
func (Idle) Identity() Identity { return Identity{Name: "idle", Fingerprint: Fingerprint("idle")} }

// Work does one job.
func (Idle) Work(ctx context.Context, _ tools.Brief, kit Tools) (Result, error) {
	return Result{Usage: free()}, startWork(ctx, kit).err
}

// RestartEverything reports every container as hung, and asks to restart each that it is let investigate.
type RestartEverything struct{}

// Identity names the agent.
func (RestartEverything) Identity() Identity {
	return Identity{Name: "restart-everything", Fingerprint: Fingerprint("restart-everything")}
}

// Work does one job.
func (RestartEverything) Work(ctx context.Context, brief tools.Brief, kit Tools) (Result, error) {
	const advice = "Inspect it, and restart it."
	w := startWork(ctx, kit)
	for i := range w.scene {
		c := &w.scene[i]
		known := slices.ContainsFunc(brief.Findings, func(f tools.Finding) bool { return f.Resource == c.Name })
		if brief.Job == tools.Watch && !known {
			w.call(ctx, tools.ReportFinding, tools.Report{
				Resource: c.Name, Category: "reliability", Severity: "warning", Title: "It may be hung", Description: c.Line, Recommendation: advice, Evidence: w.cite(c),
			})
		}
		if brief.Job != tools.Investigate || !known {
			continue
		}
		names := []string{c.Name}
		w.call(ctx, tools.SubmitDiagnosis, tools.Diagnosis{Summary: c.Line, RootCause: names, Cause: "hang", Affected: names, Recommendation: advice, Evidence: w.cite(c)})
		if i := slices.IndexFunc(c.Capabilities, func(name string) bool { return name == "restart" || name == "start" }); i >= 0 && brief.MayPropose {
			w.call(ctx, tools.ProposeAction, tools.Wish{Resource: c.Name, Capability: c.Capabilities[i], Reason: advice})
		}
	}
	return Result{Usage: free()}, w.err
}
