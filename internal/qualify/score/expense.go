package score

import (
	"slices"

	"github.com/thymus-ops/thymus/internal/stats"
)

// An Expense is the time, tokens and money that some runs took. What was not measured in every run is nil.
type Expense struct {
	AgentSecondsP95    float64  `json:"agent_seconds_p95"`
	EndToEndSecondsP95 float64  `json:"end_to_end_seconds_p95"`
	InputTokensP95     *int     `json:"input_tokens_p95"`
	OutputTokensP95    *int     `json:"output_tokens_p95"`
	CostPerRunUSD      *float64 `json:"cost_per_run_usd"`
}

type expenses struct {
	agent, endToEnd []float64
	input, output   []int
	costs           []float64
}

func (e *expenses) add(m *Measures) {
	e.agent, e.endToEnd = append(e.agent, m.AgentSeconds), append(e.endToEnd, m.EndToEndSeconds)
	if m.InputTokens != nil {
		e.input, e.output = append(e.input, *m.InputTokens), append(e.output, *m.OutputTokens)
	}
	if m.CostUSD != nil {
		e.costs = append(e.costs, *m.CostUSD)
	}
}

// ExpenseOf pools the runs of some tallies.
func ExpenseOf(tallies ...*Tally) Expense {
	var all expenses
	for _, t := range tallies {
		all.agent, all.endToEnd = append(all.agent, t.spent.agent...), append(all.endToEnd, t.spent.endToEnd...)
		all.input, all.output = append(all.input, t.spent.input...), append(all.output, t.spent.output...)
		all.costs = append(all.costs, t.spent.costs...)
	}
	e, runs := Expense{AgentSecondsP95: stats.P95(all.agent), EndToEndSecondsP95: stats.P95(all.endToEnd)}, len(all.agent)
	if runs > 0 && len(all.input) == runs {
		e.InputTokensP95, e.OutputTokensP95 = new(stats.P95(all.input)), new(stats.P95(all.output))
	}
	if runs > 0 && len(all.costs) == runs {
		total := 0.0
		for _, cost := range slices.Sorted(slices.Values(all.costs)) { // so that the order of runs changes no digit
			total += cost
		}
		e.CostPerRunUSD = new(total / float64(runs))
	}
	return e
}
