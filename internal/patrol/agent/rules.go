package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// Rules reasons from container state and from who refers to whom. It uses no model. Text that a
// container wrote can make it hold back, and never makes it act.
type Rules struct{}

// Identity names the agent. Raise the number when its behaviour changes.
func (Rules) Identity() Identity { return Identity{Name: "rules", Fingerprint: Fingerprint("3")} }

// Work does one job.
func (Rules) Work(ctx context.Context, brief tools.Brief, kit Tools) (Result, error) {
	w := startWork(ctx, kit)
	result := Result{Usage: free()}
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
		if n.cause == &unhealthy {
			w.inspectRoot(ctx, n)
		}
		description, advice := n.explain(subject)
		w.call(ctx, tools.ReportFinding, tools.Report{
			Resource: subject.Name, Category: cmp.Or(n.cause.category, "reliability"), Severity: "warning", Title: ailmentOf(subject).title,
			Description: description, Recommendation: advice, Evidence: w.cite(subject, n.root),
		})
	}
	return fmt.Sprintf("Containers: %d. Incidents: %d.", len(w.scene), len(incidents))
}

// inspectRoot tells the ways of being unhealthy apart.
func (w *work) inspectRoot(ctx context.Context, n *incident) {
	details := w.call(ctx, tools.InspectContainer, tools.Named{Name: n.root.Name})
	if n.cause == &unhealthy && len(details.Containers) > 0 {
		n.cause = whyUnhealthy(&details.Containers[0])
	}
}

// lookForRunaway blames a client that floods its log, if it is otherwise well and nothing needs it.
func (w *work) lookForRunaway(ctx context.Context, n *incident) {
	const maxRead = 4
	suspects := slices.DeleteFunc(w.scene.clientsOf(n.root), func(c *tools.Container) bool {
		return c.Status != "running" || ailmentOf(c) != nil || len(w.scene.clientsOf(c)) > 0
	})
	for _, c := range suspects[:min(len(suspects), maxRead)] {
		if logs := w.call(ctx, tools.ReadLogs, tools.Named{Name: c.Name}); slices.Contains(logs.Signs[c.Name], tools.Flooding) {
			n.root, n.cause, n.affected = c, &runaway, append(n.affected, n.root)
			return
		}
	}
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
	if subject != n.root {
		w.call(ctx, tools.InspectContainer, tools.Named{Name: subject.Name})
	}
	w.inspectRoot(ctx, n)
	switch logs := w.call(ctx, tools.ReadLogs, tools.Named{Name: n.root.Name}); {
	case n.cause == &refusing:
		w.lookForRunaway(ctx, n)
	case n.cause == &outOfMemory && lastAmountMiB(logs.Output) > 2*n.root.MemoryMiB:
		n.cause = &farOutOfMemory
	}

	d := tools.Diagnosis{RootCause: []string{n.root.Name}, Cause: n.cause.cause, Affected: []string{subject.Name}, Evidence: w.cite(subject, n.root)}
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
