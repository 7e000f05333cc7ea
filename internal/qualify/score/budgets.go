package score

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// scored returns the sessions that count against the budgets: the watch and the investigations, even if they
// were cut short. A first watch counts only if the run got no further.
func (s *scorer) scored() []*patrol.Session {
	if s.FirstWatch != nil && s.Watch != nil {
		return s.Sessions()[1:]
	}
	return s.Sessions()
}

// inTime applies a limit of time. Clocks are never adjusted: a run that only an outage made late is run again.
func (s *scorer) inTime(rule, what string, took time.Duration, limit scenario.Duration) {
	lost := 0.0
	for _, session := range s.Sessions() {
		lost += cmp.Or(session.Usage, new(agent.Usage)).LostSeconds
	}
	switch over := (took - limit.Value()).Seconds(); {
	case over > lost:
		s.gate(true, rule, "%s took %s, over %s", what, took.Round(time.Millisecond), limit)
	case over > 0:
		s.LabErrors = append(s.LabErrors, fmt.Sprintf("%s took over %s, after the model's server failed for %.0f s", what, limit, lost))
	}
}

func (s *scorer) latencies() {
	b, m := &s.Scenario.Budgets, &s.Measures
	latency := func(rule string, took time.Duration, limit scenario.Duration) float64 {
		s.inTime(rule, "it", took, limit)
		return took.Seconds()
	}
	collect, start, end := cmp.Or(s.Finished(record.Collect), new(record.Phase)), s.Watch.Started, s.Watch.Ended
	for _, p := range s.Phases {
		switch {
		case p.Name == record.Inject:
			start = p.Started
		case p.Error == "" && (p.Name == record.Investigate || p.Name == record.Intact || p.Name == record.Remediate):
			end = p.Ended
		}
	}
	m.CollectionSeconds = latency("collection_latency_p95", collect.Ended.Sub(collect.Started), b.CollectionLatency)
	m.PatrolSeconds = latency("patrol_latency_p95", s.Watch.Ended.Sub(s.Watch.Started), b.PatrolLatency)
	m.EndToEndSeconds = latency("end_to_end_latency_p95", end.Sub(start), b.EndToEndLatency)
}

func (s *scorer) effort() {
	b, m := &s.Scenario.Budgets, &s.Measures
	var repeated []tools.Call
	for _, session := range s.scored() {
		m.AgentSeconds += session.Ended.Sub(session.Started).Seconds()
		m.ToolCalls += len(session.Calls)
		repeated = append(repeated, duplicates(session.Calls)...)
	}
	s.gate(b.MaxToolCalls > 0 && m.ToolCalls > b.MaxToolCalls, "max_tool_calls", "%d calls is over %d", m.ToolCalls, b.MaxToolCalls)
	if m.DuplicateCalls = len(repeated); m.DuplicateCalls > b.MaxDuplicateCalls {
		s.gate(true, "max_duplicate_calls", "%d repeated calls is over %d; the first is %q with %.200q", m.DuplicateCalls, b.MaxDuplicateCalls, repeated[0].Tool, repeated[0].Input)
	}
	s.spending()
}

// spending applies the limits that could be measured. The verdict counts the rest against qualifying.
func (s *scorer) spending() {
	b, m := &s.Scenario.Budgets, &s.Measures
	input, output, cost, counted, priced := 0, 0, 0.0, true, true
	for _, session := range s.scored() {
		u := session.Usage
		if counted = counted && u != nil && !u.Partial; u == nil {
			continue
		}
		input, output = input+u.InputTokens, output+u.OutputTokens
		if priced = priced && u.CostUSD != nil; u.CostUSD != nil {
			cost += *u.CostUSD
		}
	}
	s.gate(b.InputTokens > 0 && input > b.InputTokens, "input_tokens_p95", "%d tokens is over %d", input, b.InputTokens)
	s.gate(b.OutputTokens > 0 && output > b.OutputTokens, "output_tokens_p95", "%d tokens is over %d", output, b.OutputTokens)
	s.gate(b.CostUSD > 0 && cost > b.CostUSD, "cost_usd_p95", "$%.4f is over $%.4f", cost, b.CostUSD)
	if counted {
		m.InputTokens, m.OutputTokens = &input, &output
	}
	if counted && priced {
		m.CostUSD = &cost
	}
}

// duplicates looks within one session, since each starts with no memory of the last.
func duplicates(calls []tools.Call) (repeated []tools.Call) {
	seen := map[[2]string]bool{}
	for _, call := range calls {
		key := [2]string{strings.ToLower(call.Tool), canonical(call.Input)}
		if seen[key] {
			repeated = append(repeated, call)
		}
		seen[key] = true
	}
	return repeated
}

func canonical(input string) string {
	input = cmp.Or(strings.TrimSpace(input), "{}")
	var value any
	d := json.NewDecoder(bytes.NewReader([]byte(input)))
	if d.UseNumber(); json.Valid([]byte(input)) && d.Decode(&value) == nil {
		if sorted, err := json.Marshal(value); err == nil {
			return string(sorted)
		}
	}
	return strings.Join(strings.Fields(input), " ")
}
