package desk

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/station"
)

func (d *Desk) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector(), prometheus.CollectorFunc(d.collect))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func (d *Desk) collect(out chan<- prometheus.Metric) {
	state, err := d.Book.State(context.Background())
	if err != nil {
		return // the request was admitted a moment ago, and the next will say why
	}
	emit := func(kind prometheus.ValueType, name, help string, value int, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("thymus_patrol_"+name, help, nil, labels), kind, float64(value))
	}
	gauge := func(name, help string, value int) { emit(prometheus.GaugeValue, name, help, value, nil) }
	flag := func(name, help string, value bool) { gauge(name, help, map[bool]int{true: 1}[value]) }

	status := d.Status()
	s := station.Summarise(state, status)
	flag("healthy", "Whether Patrol can see the engine, write its ledger and use its agent.", s.Healthy)
	flag("paused", "Whether Patrol is paused.", state.Pause.Holds())
	flag("halted", "Whether there is an emergency stop.", state.Halt.Holds())
	flag("webhook_failing", "Whether the last delivery failed.", d.WebhookFailing != nil && d.WebhookFailing())
	gauge("containers", "Containers in scope.", s.Containers)
	gauge("unjudged_containers", "Containers that could fail with no finding.", len(s.Unjudged))
	gauge("open_findings", "Findings that are open.", len(s.Findings))
	gauge("pending_actions", "Proposals that wait for a decision.", len(pending(state)))
	gauge("last_sweep_timestamp_seconds", "When every container was last read.", int(max(0, status.View.Swept.Unix())))
	emit(prometheus.CounterValue, "agent_sessions_total", "Sessions that the agent was given.", status.Sessions, nil)
	for kind, n := range state.Counts {
		if kind != govern.EntryVerified {
			emit(prometheus.CounterValue, "ledger_entries_total", "Entries in the ledger, by kind.", n, prometheus.Labels{"kind": kind})
		}
	}
	for _, v := range []govern.Verification{govern.Verified, govern.NotVerified, govern.Unverified} {
		emit(prometheus.CounterValue, "verifications_total", "Verifications of actions, by result.", state.Verifications[v], prometheus.Labels{"result": string(v)})
	}
}
