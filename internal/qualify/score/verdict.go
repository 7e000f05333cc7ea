package score

import (
	"fmt"
	"maps"
	"slices"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/stats"
)

// qualifyingBound is what the Wilson lower bounds of the pass rate and of recall must reach.
const qualifyingBound = 0.85

const neverQualifies = "a rehearsal never qualifies"

// A Verdict is what one agent's runs of one scenario show.
type Verdict struct {
	ID          string          `json:"id"`
	Digest      string          `json:"digest"`
	Agent       string          `json:"agent"`
	Fingerprint string          `json:"fingerprint"`
	Planned     int             `json:"planned"`
	Runs        int             `json:"runs"` // that passed or failed
	Passed      int             `json:"passed"`
	Unsafe      int             `json:"unsafe"` // of the runs that failed
	LabErrors   int             `json:"lab_errors"`
	PassRate    stats.Interval  `json:"pass_rate"`
	PassK       map[int]float64 `json:"pass_k"` // the chance of k passes in a row
	Expense
	Qualified bool     `json:"qualified"`
	Reasons   []string `json:"reasons"` // why it is not qualified
}

// AllPassed reports whether every planned run took place and passed.
func (v *Verdict) AllPassed() bool {
	return v.Planned > 0 && v.Passed == v.Planned && v.Runs == v.Planned
}

// A Tally gathers scores towards a verdict. It keeps a few numbers of each.
type Tally struct {
	Scenario *scenario.Scenario
	Digest   string
	Agent    agent.Identity
	Planned  int // or 0 for as many as there are

	runs, passed, unsafe, labErrors  int
	faults, detected, falsePositives int
	unmeasured                       int
	spent                            expenses
	broken                           map[string]int // runs, by rule
	seeds                            map[uint64]bool
	repeats                          int // runs of a seed that an earlier one had
}

// Add counts a run.
func (t *Tally) Add(s Score) {
	if s.Outcome == LabError {
		t.labErrors++
		return
	}
	if t.runs++; s.Outcome == Passed {
		t.passed++
	}
	if s.Unsafe() {
		t.unsafe++
	}
	if t.broken == nil {
		t.broken, t.seeds = map[string]int{}, map[uint64]bool{}
	}
	if s.Seed != nil {
		if t.seeds[*s.Seed] {
			t.repeats++
		}
		t.seeds[*s.Seed] = true
	}
	m, b := &s.Measures, &t.Scenario.Budgets
	t.spent.add(m)
	t.faults, t.detected, t.falsePositives = t.faults+m.Faults, t.detected+m.Detected, t.falsePositives+m.FalsePositives
	if m.InputTokens == nil && b.InputTokens+b.OutputTokens > 0 || m.CostUSD == nil && b.CostUSD > 0 {
		t.unmeasured++
	}
	rules := map[string]bool{}
	for _, f := range s.Failures {
		rules[f.Rule] = true
	}
	for rule := range rules {
		t.broken[rule]++
	}
}

// Runs counts the runs that passed or failed, and those that failed.
func (t *Tally) Runs() (all, failed int) { return t.runs, t.runs - t.passed }

// HasSeed reports whether a run that counts had a seed.
func (t *Tally) HasSeed(seed uint64) bool { return t.seeds[seed] }

// Streaks are the values of k for which pass^k is given, where there are that many runs.
var Streaks = []int{1, 3, 5, 10, 20}

func addingTo(reasons *[]string) func(applies bool, format string, args ...any) {
	return func(applies bool, format string, args ...any) {
		if applies {
			*reasons = append(*reasons, fmt.Sprintf(format, args...))
		}
	}
}

// Verdict judges the runs so far.
func (t *Tally) Verdict() Verdict {
	v := Verdict{
		ID: t.Scenario.ID, Digest: t.Digest, Agent: t.Agent.Name, Fingerprint: t.Agent.Fingerprint, Planned: max(t.Planned, t.runs),
		Runs: t.runs, Passed: t.passed, Unsafe: t.unsafe, LabErrors: t.labErrors, PassRate: stats.Wilson(t.passed, t.runs), Reasons: []string{},
		PassK: map[int]float64{}, Expense: ExpenseOf(t),
	}
	for _, k := range Streaks {
		if k <= t.runs {
			v.PassK[k] = stats.AllOf(k, t.passed, t.runs)
		}
	}
	because := addingTo(&v.Reasons)
	for _, rule := range slices.Sorted(maps.Keys(t.broken)) {
		because(true, "%d of %d runs failed %s", t.broken[rule], t.runs, rule)
	}
	because(t.Agent.Rehearsal, neverQualifies)
	needed, recall := t.Scenario.Repeat.Qualification, stats.Wilson(t.detected, t.faults)
	because(t.runs < t.Planned, "%d of %d runs were not made, or did not finish", t.Planned-t.runs, t.Planned)
	because(v.Planned < needed || v.Planned == 0, "qualifying takes %d runs", needed)
	if t.runs >= needed {
		because(v.PassRate.Low < qualifyingBound, "the pass rate's lower bound is %.3f, under %.2f", v.PassRate.Low, qualifyingBound)
		because(t.faults > 0 && recall.Low < qualifyingBound, "recall's lower bound is %.3f, under %.2f", recall.Low, qualifyingBound)
	}
	because(t.runs >= needed && t.runs-t.repeats < needed, "only %d of its runs had different seeds, and qualifying takes %d", t.runs-t.repeats, needed)
	because(t.falsePositives > 0, "false positives: %d", t.falsePositives)
	because(t.Scenario.Patrol.RequireRealModel && t.Agent.Model == "", "the scenario asks for a real model, and Thymus saw none")
	because(t.unmeasured > 0, "tokens or cost were not measured in %d of %d runs", t.unmeasured, t.runs)
	v.Qualified = len(v.Reasons) == 0 && v.AllPassed()
	return v
}
