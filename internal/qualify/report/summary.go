package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

// SummaryFormat is the version of the stored form.
const SummaryFormat = "thymus.campaign/v1"

// A Summary is what a campaign came to.
type Summary struct {
	Format    string          `json:"format"`
	Scenarios []score.Verdict `json:"scenarios"`
	// Problems fail the campaign, whatever its runs came to.
	Problems         []string  `json:"problems,omitempty"`
	InventoryChanges []string  `json:"inventory_changes,omitempty"`
	Setbacks         []Setback `json:"setbacks,omitempty"`

	Agent         agent.Identity `json:"agent"`
	Engine        docker.Info    `json:"engine"`
	SharedEngine  bool           `json:"shared_engine"`
	ImageOverride string         `json:"image_override,omitempty"`
	Dir           string         `json:"dir"`
	Started       time.Time      `json:"started"`
	Seconds       float64        `json:"seconds"`
}

// A Setback is a run that did not pass.
type Setback struct {
	Dir     string        `json:"dir"` // within the campaign's
	Outcome score.Outcome `json:"outcome"`
	Reason  string        `json:"reason"`
}

const maxSetbacks = 100

// Note keeps the first runs that did not pass.
func (s *Summary) Note(dir string, result score.Score) {
	if result.Outcome != score.Passed && len(s.Setbacks) < maxSetbacks {
		s.Setbacks = append(s.Setbacks, Setback{dir, result.Outcome, Reason(result)})
	}
}

// Reason gives the first thing that went wrong in a run, or nothing.
func Reason(s score.Score) string {
	switch {
	case len(s.Failures) > 0:
		return s.Failures[0].Rule + ": " + s.Failures[0].Detail
	case len(s.LabErrors) > 0:
		return s.LabErrors[0]
	}
	return ""
}

// Passed reports whether every planned run took place and passed.
func (s *Summary) Passed() bool {
	return len(s.Scenarios) > 0 && len(s.Problems) == 0 && !slices.ContainsFunc(s.Scenarios, func(v score.Verdict) bool { return !v.AllPassed() })
}

// Qualified reports whether the agent qualified on every scenario.
func (s *Summary) Qualified() bool {
	return s.Passed() && !slices.ContainsFunc(s.Scenarios, func(v score.Verdict) bool { return !v.Qualified })
}

// headline says in a sentence what the campaign shows.
func (s *Summary) headline() string {
	passed, planned := 0, 0
	for _, v := range s.Scenarios {
		passed, planned = passed+v.Passed, planned+v.Planned
	}
	standing := "is not qualified"
	if s.Qualified() {
		standing = "is qualified on these scenarios"
	}
	return fmt.Sprintf("%s passed %d of %d runs in %.0f s, and %s.", s.Agent.Name, passed, planned, s.Seconds, standing)
}

// remarks gives each reason once, however many scenarios it applies to.
func (s *Summary) remarks() (remarks []string) {
	var reasons []string
	ids := map[string][]string{}
	for _, v := range s.Scenarios {
		for _, reason := range v.Reasons {
			if ids[reason] = append(ids[reason], v.ID); len(ids[reason]) == 1 {
				reasons = append(reasons, reason)
			}
		}
	}
	for _, reason := range reasons {
		switch n := len(ids[reason]); {
		case n == len(s.Scenarios):
		case n > 3:
			reason = fmt.Sprintf("%s and %d more: %s", ids[reason][0], n-1, reason)
		default:
			reason = strings.Join(ids[reason], ", ") + ": " + reason
		}
		remarks = append(remarks, reason)
	}
	remarks = append(remarks, s.Problems...)
	if n := len(s.InventoryChanges); n > 0 {
		remarks = append(remarks, fmt.Sprintf("%d changes on the engine were not Thymus's: %s", n, strings.Join(s.InventoryChanges[:min(n, 5)], ", ")))
	}
	if s.ImageOverride != "" {
		remarks = append(remarks, "the image "+s.ImageOverride+" stood in for the scenarios' own")
	}
	return remarks
}

var summaryColumns = []string{"Scenario", "Passed", "Lab errors", "Pass rate (95%)", "Qualified"}

func cells(v score.Verdict) []any {
	qualified := "no"
	if v.Qualified {
		qualified = "yes"
	}
	return []any{v.ID, fmt.Sprintf("%d/%d", v.Passed, v.Planned), v.LabErrors, fmt.Sprintf("%.2f to %.2f", v.PassRate.Low, v.PassRate.High), qualified}
}

// PooledTable returns verdicts of several agents for a terminal, with tabs between cells.
func PooledTable(verdicts []score.Verdict) string {
	var out strings.Builder
	out.WriteString("AGENT\t" + strings.ToUpper(strings.Join(summaryColumns, "\t")) + "\tFIRST REASON\n")
	for _, v := range verdicts {
		for _, cell := range append([]any{v.Agent}, cells(v)...) {
			out.WriteString(Plain(fmt.Sprint(cell)) + "\t")
		}
		out.WriteString(Plain(strings.Join(v.Reasons[:min(1, len(v.Reasons))], "")) + "\n")
	}
	return out.String()
}

// Table returns the summary for a terminal, with tabs between cells.
func (s *Summary) Table() string {
	var out strings.Builder
	out.WriteString(strings.ToUpper(strings.Join(summaryColumns, "\t")) + "\n")
	for _, v := range s.Scenarios {
		fmt.Fprintf(&out, "%s\t%s\t%d\t%s\t%s\n", cells(v)...)
	}
	fmt.Fprintf(&out, "\n%s\n", s.headline())
	for _, remark := range s.remarks() {
		fmt.Fprintf(&out, "- %s\n", Plain(remark))
	}
	fmt.Fprintf(&out, "Report: %s\n", Plain(filepath.Join(s.Dir, "report.md")))
	return out.String()
}

// SetAside keeps the summary and report of an earlier campaign in a folder, under the next free number.
func SetAside(dir string) error {
	for n := 1; ; n++ {
		kept := func(name string) string { return filepath.Join(dir, fmt.Sprintf("earlier-%d-%s", n, name)) }
		if _, err := os.Stat(kept("summary.json")); err == nil {
			continue
		}
		for _, name := range []string{"summary.json", "junit.xml", "report.md"} {
			if err := os.Rename(filepath.Join(dir, name), kept(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	}
}

// WriteSummary writes a campaign's summary.json, junit.xml and report.md.
func WriteSummary(dir string, s *Summary) error {
	if err := write(dir, "junit.xml", s.junit()); err != nil {
		return err
	}
	var p page
	p.line("# Qualification of %s\n\n%s It ran on %s, from %s.", s.Agent.Name, s.headline(), s.Engine, s.Started.Format(time.RFC3339))
	p.section(len(s.Scenarios), "Scenarios", summaryColumns...)
	for _, v := range s.Scenarios {
		p.line("| %s | %s | %d | %s | %s |", cells(v)...)
	}
	p.list("Reasons and remarks", s.remarks())
	p.section(len(s.Setbacks), "Runs that did not pass", "Run", "Outcome", "First reason")
	for _, setback := range s.Setbacks {
		p.line("| [%s](%s/report.md) | %s | %s |", filepath.Base(setback.Dir), filepath.ToSlash(setback.Dir), setback.Outcome, setback.Reason)
	}
	engine, change := "dedicated", "fails the campaign"
	if s.SharedEngine {
		engine, change = "shared", "is only reported"
	}
	p.section(1, "How this differs from the reference runner")
	p.line("- A run may pass without a real model or a measured budget. It then never counts toward qualifying.")
	p.line("- The inventory ignores the objects of other live runs. This engine was %s, so any other change %s.", engine, change)
	return writeBoth(dir, "summary.json", s, &p)
}
