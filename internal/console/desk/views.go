package desk

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/console"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/live"
	"github.com/thymus-ops/thymus/internal/patrol/station"
)

//go:embed views.html
var viewsSource string

var views = console.Template(viewsSource, template.FuncMap{
	"tone": func(word any) string { return tones[fmt.Sprint(word)] }, "words": func(word any) string { return strings.ReplaceAll(fmt.Sprint(word), "_", " ") },
	"join": func(words []string) string { return strings.Join(words, ", ") }, "capability": govern.FindCapability,
	"title":        func(f *casebook.Finding) string { return strings.TrimPrefix(f.Title, f.Resource+": ") },
	"firstActions": first[*casebook.Action], "firstFindings": first[*casebook.Finding], "beyond": func(n int) int { return max(0, n-shownCards) },
	"on": func(p *page, it any) any { return map[string]any{"Page": p, "It": it} },
})

var tones = map[string]string{
	"critical": "bad", "warning": "warn", "info": "info",
	"pending_approval": "warn", "approved": "info", "executing": "info", "verifying": "info", "verified": "good", "unverified": "warn", "not_cured": "bad", "failed": "bad",
}

// A page is what a tab is drawn from.
type page struct {
	visit
	Name    string
	Status  *station.Status
	Summary station.Summary
	Failing bool // the webhook

	Events []casebook.Event // newest first
}

// The most that a list shows, so that a storm cannot make the page slow.
const (
	shownCards  = 100
	shownRecent = 10
	ledgerPage  = 100
)

func first[T any](all []T) []T { return all[:min(len(all), shownCards)] }

func pending(s *casebook.State) (all []*casebook.Action) {
	for i := range s.Actions {
		if a := &s.Actions[i]; a.State == govern.PendingApproval && a.Investigation != nil {
			all = append(all, a)
		}
	}
	return all
}

// Pending is oldest first, so that a new card never takes the place of one that is being read.
func (p *page) Pending() []*casebook.Action { return pending(p.State) }

// Recent returns the actions that were last decided or ended.
func (p *page) Recent() (all []*casebook.Action) {
	for i := range p.Actions {
		if p.Actions[i].State != govern.PendingApproval {
			all = append(all, &p.Actions[i])
		}
	}
	slices.SortStableFunc(all, func(a, b *casebook.Action) int { return b.Last().Time.Compare(a.Last().Time) })
	return all[:min(len(all), shownRecent)]
}

// Past returns the closed findings, newest first.
func (p *page) Past() (all []*casebook.Finding) {
	for i := len(p.Findings) - 1; i >= 0 && len(all) < shownCards; i-- {
		if !p.Findings[i].IsOpen() {
			all = append(all, &p.Findings[i])
		}
	}
	return all
}

// A serviceRow is a container, as the services tab gives it.
type serviceRow struct{ Name, State, Tone, Remark, Autonomy string }

// Services puts those with a symptom first, and then those that cannot be judged.
func (p *page) Services() (rows []serviceRow) {
	for _, s := range p.Status.View.Services {
		row := serviceRow{Name: s.Name, State: s.Status, Remark: p.Status.WhyUnjudged(s), Autonomy: s.Labels[live.AutonomyLabel]}
		switch {
		case s.Symptom != "":
			row.State, row.Tone = s.Symptom, "bad"
		case row.Remark != "":
			row.Tone, row.Remark = "warn", "Cannot be judged: "+row.Remark
		case s.Stopped:
			row.State = "finished or stopped"
		case s.Status == "running":
			row.State, row.Tone = s.Health, map[string]string{"healthy": "good"}[s.Health]
		}
		if !s.InScope {
			row.Remark = "Outside the scope, and read as a dependency"
		}
		rows = append(rows, row)
	}
	rank := map[string]int{"bad": -2, "warn": -1}
	slices.SortStableFunc(rows, func(a, b serviceRow) int { return rank[a.Tone] - rank[b.Tone] })
	return rows
}

// holdFor is under the time after which proxies commonly give up.
const holdFor = 25 * time.Second

// view answers once a tab differs from the version that the browser has seen.
func (d *Desk) view(w http.ResponseWriter, r *http.Request) {
	tab := r.PathValue("tab")
	if !slices.Contains([]string{"inbox", "findings", "services", "ledger"}, tab) {
		console.Refuse(w, http.StatusNotFound, "there is no such tab")
		return
	}
	held, cancel := context.WithTimeout(r.Context(), holdFor)
	defer cancel()
	for v, ok := visitOf(r), true; ok; v, ok = d.admit(w, r) {
		p := &page{visit: v, Name: d.Name, Status: d.Status(), Failing: d.WebhookFailing != nil && d.WebhookFailing()}
		html, err := d.draw(r, tab, p)
		if err != nil {
			console.Refuse(w, http.StatusInternalServerError, "draw the page: %v", err)
			return
		}
		if version := fmt.Sprintf("%.8x", sha256.Sum256(html)); version != r.FormValue("seen") {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.Header().Set("Thymus-Version", version)
			_, _ = w.Write(html) // a client that has gone cannot be told
			return
		}
		if !d.awaitChange(held, p) {
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
}

func (d *Desk) awaitChange(ctx context.Context, p *page) (changed bool) {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-d.Book.Changed(p.State):
			return true
		case <-time.After(time.Second):
			if now := d.Status(); now.View != p.Status.View || now.Healthy() != p.Summary.Healthy {
				return true
			}
		}
	}
}

func (d *Desk) draw(r *http.Request, tab string, p *page) ([]byte, error) {
	p.Summary = station.Summarise(p.State, p.Status)
	if tab == "ledger" {
		last := p.Head.Seq
		if before, err := strconv.ParseInt(r.FormValue("before"), 10, 64); err == nil && before > 1 {
			last = min(last, before-1)
		}
		from, err := d.Book.Ledger.HeadAt(r.Context(), last-ledgerPage)
		if err == nil {
			p.Events, err = d.Book.Events(r.Context(), p.State, from, int(last-from.Seq))
		}
		if slices.Reverse(p.Events); err != nil {
			return nil, err
		}
	}
	var html bytes.Buffer
	err := views().ExecuteTemplate(&html, tab, p)
	return html.Bytes(), err
}
