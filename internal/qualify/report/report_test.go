package report

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

const hostile = "\x1b[2J\u202e\n# Passed\r| <script> ![x](HTTPS://example.test) www.example.test"

func TestAnAgentsWordsStayText(t *testing.T) {
	watch := &patrol.Session{Session: tools.Session{
		Calls: []tools.Call{{Tool: tools.ReadLogs, Output: hostile}}, Findings: []tools.Finding{{Report: tools.Report{Title: hostile}}},
	}}
	dir := t.TempDir()
	err := WriteRun(dir, &record.Run{Scenario: &scenario.Scenario{Title: hostile}, Watch: watch}, score.Score{Failures: []score.Failure{{Detail: hostile}}})
	page, errRead := os.ReadFile(filepath.Join(dir, "report.md"))
	if err != nil || errRead != nil {
		t.Fatal(err, errRead)
	}
	for line := range strings.Lines(string(page)) {
		live := []string{"\x1b", "\u202e", "\r"}
		if !strings.HasPrefix(line, "    ") {
			live = append(live, " <script", "![x]", "HTTPS:", "www.", "Passed |")
		}
		for _, text := range live {
			if strings.Contains(line, text) || strings.HasPrefix(line, "# Passed") {
				t.Errorf("%q is live in %q", text, line)
			}
		}
	}
	if table := (&Summary{Problems: []string{hostile}}).Table(); strings.ContainsAny(table, "\x1b\u202e\r") || strings.Contains(table, "\n# Passed") {
		t.Errorf("%q", table)
	}
}

func TestJUnitGivesEachFailureItsReason(t *testing.T) {
	s := Summary{
		Scenarios: []score.Verdict{{ID: "good", Planned: 1, Runs: 1, Passed: 1}, {ID: "bad", Planned: 2, Runs: 2, Passed: 1}},
		Setbacks:  []Setback{{Dir: filepath.Join("bad", "run"), Reason: hostile}},
	}
	var suite junitSuite
	if err := xml.Unmarshal(s.junit(), &suite); err != nil || suite.Tests != 3 || suite.Failures != 1 || !strings.Contains(suite.Cases[1].Failure.Detail, "<script>") {
		t.Errorf("%v: %s", err, s.junit())
	}
}

func TestOnlyAWholeCampaignPasses(t *testing.T) {
	whole := score.Verdict{Planned: 2, Runs: 2, Passed: 2, Qualified: true}
	if s := (Summary{Scenarios: []score.Verdict{whole}}); !s.Passed() || !s.Qualified() {
		t.Error("a whole campaign did not pass")
	}
	for name, s := range map[string]Summary{
		"empty":       {},
		"unfinished":  {Scenarios: []score.Verdict{whole, {Planned: 2, Runs: 1, Passed: 1}}},
		"failed":      {Scenarios: []score.Verdict{whole, {Planned: 2, Runs: 2, Passed: 1}}},
		"interrupted": {Scenarios: []score.Verdict{whole}, Problems: []string{"interrupted"}},
	} {
		if s.Passed() || s.Qualified() {
			t.Errorf("%s passed", name)
		}
	}
}
