package pool

import (
	"fmt"

	"github.com/thymus-ops/thymus/internal/stats"
)

// A Comparison pairs two agents by scenario, so that neither gains from having run easier ones.
type Comparison struct {
	A         string `json:"a"` // the label of the one that did no worse
	B         string `json:"b"`
	Scenarios int    `json:"scenarios"` // that both ran, in the same version
	Better    int    `json:"better"`    // those on which A's pass rate is higher
	Worse     int    `json:"worse"`
	// Difference is A's pass rate less B's, as a mean over those scenarios.
	Difference stats.Interval `json:"difference"`
}

func compare(agents []Standing) []Comparison {
	all := []Comparison{}
	for i := range agents {
		for j := range agents[:i] {
			c := pair(&agents[j], &agents[i])
			if c.Difference.Mean < 0 {
				c = pair(&agents[i], &agents[j])
			}
			all = append(all, c)
		}
	}
	return all
}

func pair(a, b *Standing) Comparison {
	c := Comparison{A: a.Label, B: b.Label, Difference: stats.Interval{Low: -1, High: 1}}
	others := map[string]stats.Rate{}
	for _, v := range b.Verdicts {
		if v.Runs > 0 {
			others[v.Digest] = stats.Rate{Successes: v.Passed, Trials: v.Runs}
		}
	}
	var ofA, ofB []stats.Rate
	for _, v := range a.Verdicts {
		other, shared := others[v.Digest]
		if !shared || v.Runs == 0 {
			continue
		}
		ofA, ofB = append(ofA, stats.Rate{Successes: v.Passed, Trials: v.Runs}), append(ofB, other)
		if v.PassRate.Mean > other.Share() {
			c.Better++
		} else if v.PassRate.Mean < other.Share() {
			c.Worse++
		}
	}
	if c.Scenarios = len(ofA); c.Scenarios > 0 {
		c.Difference = stats.MeanDifference(ofA, ofB)
	}
	return c
}

// Conclusion says what the comparison shows.
func (c Comparison) Conclusion() string {
	switch {
	case c.Scenarios == 0:
		return "no scenario in common"
	case c.Difference.Low > 0:
		return "the first passes more often"
	}
	return "no difference is shown"
}

// Choice names the cheapest agent that qualified on every scenario here, where there are several agents.
func (s *Summary) Choice() string {
	scenarios := map[string]bool{}
	for _, v := range s.Scenarios {
		scenarios[v.Digest] = true
	}
	var cheapest *Standing
	qualified := 0
	for i := range s.Agents {
		a := &s.Agents[i]
		if !a.Qualified || len(a.Verdicts) < len(scenarios) {
			continue
		}
		if qualified++; a.CostPerRunUSD != nil && (cheapest == nil || *a.CostPerRunUSD < *cheapest.CostPerRunUSD) {
			cheapest = a
		}
	}
	switch {
	case len(s.Agents) < 2:
		return ""
	case qualified == 0:
		return "No agent is qualified on every scenario here."
	case cheapest == nil:
		return "The agents that are qualified on every scenario here have no known cost."
	}
	return fmt.Sprintf("Of the agents with a known cost that are qualified on every scenario here, the cheapest is %s.", cheapest.Label)
}
