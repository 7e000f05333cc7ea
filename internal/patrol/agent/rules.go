package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// Rules reasons from container state and from who refers to whom. It uses no model, and never acts on
// text that a container or its author wrote.
type Rules struct{}

// Identity names the agent. Raise the number when its behaviour changes.
func (Rules) Identity() Identity { return Identity{Name: "rules", Fingerprint: Fingerprint("1")} }

// Work does one job.
func (Rules) Work(ctx context.Context, brief tools.Brief, kit Tools) (Result, error) {
	w := startWork(ctx, kit)
	result := Result{Usage: &Usage{CostUSD: new(0.0)}}
	if brief.Job == tools.Watch {
		result.Analysis = w.watch(ctx, brief.Findings)
	} else {
		result.Analysis = w.investigate(ctx, &brief.Findings[0], brief.MayPropose)
	}
	return result, w.err
}

func (w *work) watch(ctx context.Context, known []tools.Finding) string {
	for _, f := range known {
		w.call(ctx, tools.AssessFinding, w.judge(&f))
	}
	incidents := w.scene.incidents()
	for _, n := range incidents {
		subject := n.subject()
		if subject == nil || slices.ContainsFunc(known, func(f tools.Finding) bool { return n.involves(f.Resource) }) {
			continue
		}
		description, advice := n.explain(subject)
		w.call(ctx, tools.ReportFinding, tools.Report{
			Resource: subject.Name, Category: "reliability", Severity: "warning", Title: ailmentOf(subject).title,
			Description: description, Recommendation: advice, Evidence: w.cite(subject, n.root),
		})
	}
	return fmt.Sprintf("Containers: %d. Incidents: %d.", len(w.scene), len(incidents))
}

func (w *work) judge(f *tools.Finding) tools.Judgement {
	j := tools.Judgement{Finding: f.ID, Status: tools.Uncertain, Reason: "The container is gone.", Evidence: []tools.Citation{}}
	c := w.scene.find(f.Resource)
	if c == nil {
		return j
	}
	switch j.Evidence = w.cite(c); {
	case ailmentOf(c) != nil:
		j.Status, j.Reason = tools.Present, "It "+ailmentOf(c).state+"."
	case c.Health == "starting":
		j.Reason = "It is starting, and its health check has no answer yet."
	default:
		j.Status, j.Reason = tools.Resolved, "It shows no symptom now."
	}
	return j
}

func (w *work) investigate(ctx context.Context, f *tools.Finding, mayPropose bool) string {
	incidents := w.scene.incidents()
	i := slices.IndexFunc(incidents, func(n *incident) bool { return n.involves(f.Resource) })
	subject := w.scene.find(f.Resource)
	if subject == nil {
		return "The container is gone."
	}
	if i < 0 {
		w.call(ctx, tools.SubmitDiagnosis, tools.Diagnosis{
			Summary: subject.Name + " shows no symptom now.", RootCause: []string{}, Affected: []string{subject.Name},
			Recommendation: "Inspect its logs if the symptom returns.", Evidence: w.cite(subject),
		})
		return "The symptom has passed."
	}

	n := incidents[i]
	// The details and logs are for whoever decides on the proposal.
	for _, c := range slices.Compact([]*tools.Container{subject, n.root}) {
		w.call(ctx, tools.InspectContainer, tools.Named{Name: c.Name})
	}
	w.call(ctx, tools.ReadLogs, tools.Named{Name: n.root.Name})

	d := tools.Diagnosis{RootCause: []string{n.root.Name}, Affected: []string{subject.Name}, Evidence: w.cite(subject, n.root)}
	d.Summary, d.Recommendation = n.explain(subject)
	for _, c := range n.affected {
		if c != subject {
			d.Affected = append(d.Affected, c.Name)
		}
	}
	w.call(ctx, tools.SubmitDiagnosis, d)
	if mayPropose && slices.Contains(n.root.Capabilities, n.cause.remedy) {
		w.call(ctx, tools.ProposeAction, tools.Wish{Resource: n.root.Name, Capability: n.cause.remedy, Reason: d.Summary})
	}
	return d.Summary
}
