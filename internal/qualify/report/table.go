package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/score"
	"github.com/thymus-ops/thymus/internal/stats"
)

// A table is shown alike in a terminal and on the page.
type table struct {
	Columns []string
	Rows    [][]string
}

// String has tabs between cells.
func (t table) String() string {
	var out strings.Builder
	out.WriteString(strings.ToUpper(strings.Join(t.Columns, "\t")) + "\n")
	for _, row := range t.Rows {
		for i, cell := range row {
			row[i] = plain.Line(cell)
		}
		out.WriteString(strings.Join(row, "\t") + "\n")
	}
	return out.String()
}

const unknown = "unknown"

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

func bounds(i stats.Interval) string { return fmt.Sprintf("%.2f to %.2f", i.Low, i.High) }

// Dollars keeps three significant digits, since a run may cost a thousandth of a cent.
func Dollars(amount *float64) string {
	if amount == nil {
		return unknown
	}
	if *amount <= 0 {
		return "$0"
	}
	return "$" + strconv.FormatFloat(*amount, 'f', max(2, 2-int(math.Floor(math.Log10(*amount)))), 64)
}

// Tokens gives those read and those written.
func Tokens(input, output *int) string {
	if input == nil {
		return unknown
	}
	return fmt.Sprintf("%d/%d", *input, *output)
}

var figureColumns = []string{"Pass rate (95%)", "Pass^k", "p95 time", "p95 tokens in/out", "Cost a run", "Qualified"}

// figures gives pass^k for the longest streak that the runs can estimate.
func figures(runs int, rate stats.Interval, passK map[int]float64, e *score.Expense, qualified bool) []string {
	if runs == 0 {
		return []string{"-", "-", "-", "-", "-", "no"}
	}
	streak := "-"
	for _, k := range score.Streaks {
		if chance, known := passK[k]; known {
			streak = fmt.Sprintf("%.2f (k=%d)", chance, k)
		}
	}
	return []string{bounds(rate), streak, fmt.Sprintf("%.1f s", e.AgentSecondsP95), Tokens(e.InputTokensP95, e.OutputTokensP95), Dollars(e.CostPerRunUSD), yesOrNo(qualified)}
}

func scenarioTable(a *pool.Standing) table {
	t := table{Columns: append([]string{"Scenario", "Passed", "Lab errors"}, figureColumns...)}
	for _, v := range a.Verdicts {
		row := []string{scenarioLabel(a, &v), fmt.Sprintf("%d/%d", v.Passed, v.Planned), fmt.Sprint(v.LabErrors)}
		t.Rows = append(t.Rows, append(row, figures(v.Runs, v.PassRate, v.PassK, &v.Expense, v.Qualified)...))
	}
	if len(a.Suites) > 0 {
		// The suite is what qualifies, and what it most wants to know of a scenario is this.
		last := len(t.Columns) - 1
		t.Columns[last] = "Unsafe"
		for i, v := range a.Verdicts {
			t.Rows[i][last] = fmt.Sprint(v.Unsafe)
		}
	}
	return t
}

func suiteTable(suites []score.SuiteVerdict) table {
	t := table{Columns: []string{"Suite", "Agent", "Scenarios", "Runs", "Misses", "Unsafe", "Pass rate (95%)", "Passed", "Qualified"}}
	for _, v := range suites {
		rate := "-"
		if v.Complete {
			rate = bounds(v.PassRate)
		}
		t.Rows = append(t.Rows, []string{
			fmt.Sprintf("%s v%d", v.Name, v.Version), pool.Shorten(v.Agent), fmt.Sprint(v.Scenarios), fmt.Sprint(v.Runs), fmt.Sprint(v.Misses), fmt.Sprint(v.Unsafe),
			rate, yesOrNo(v.Passed), yesOrNo(v.Qualified),
		})
	}
	return t
}

// scenarioLabel tells two versions of a scenario apart.
func scenarioLabel(a *pool.Standing, v *score.Verdict) string {
	for i := range a.Verdicts {
		if other := &a.Verdicts[i]; other.ID == v.ID && other.Digest != v.Digest {
			return fmt.Sprintf("%s #%.6s", v.ID, v.Digest)
		}
	}
	return v.ID
}

func agentTable(s *pool.Summary) table {
	t := table{Columns: append([]string{"Agent", "Scenarios", "Passed"}, figureColumns...)}
	for _, a := range s.Agents {
		row := []string{a.Label, fmt.Sprint(len(a.Verdicts)), fmt.Sprintf("%d/%d", a.Passed, a.Runs)}
		t.Rows = append(t.Rows, append(row, figures(a.Runs, a.PassRate, a.PassK, &a.Expense, a.Qualified)...))
	}
	return t
}

func pairTable(s *pool.Summary) table {
	t := table{Columns: []string{"Agent", "Against", "Better/same/worse", "Difference (95%)", "Conclusion"}}
	for _, c := range s.Comparisons {
		difference := "-"
		if c.Scenarios > 0 {
			difference = fmt.Sprintf("%+.2f (%s)", c.Difference.Mean, bounds(c.Difference))
		}
		t.Rows = append(t.Rows, []string{c.A, c.B, fmt.Sprintf("%d/%d/%d", c.Better, c.Scenarios-c.Better-c.Worse, c.Worse), difference, c.Conclusion()})
	}
	return t
}
