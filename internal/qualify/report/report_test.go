package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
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
	if table := ByScenario(&pool.Summary{Problems: []string{hostile}, Agents: []pool.Standing{{Label: hostile, Verdict: hostile}, {}}}); strings.ContainsAny(table, "\x1b\u202e\r") || strings.Contains(table, "\n# Passed") {
		t.Errorf("%q", table)
	}
}

// failedRun is a real run, stored again as if a hostile agent had made it.
func failedRun(t *testing.T) *pool.Summary {
	t.Helper()
	r, runs, dir := new(record.Run), pool.New(), t.TempDir()
	data, err := os.ReadFile("../score/testdata/run-v1.json")
	if err = errors.Join(err, json.Unmarshal(data, r)); err != nil {
		t.Fatal(err)
	}
	r.Agent.Name, r.Agent.Confinement, r.Watch.Error, r.Watch.Analysis, r.Watch.Usage = "</title><script>", "unconfined", hostile, "</pre>"+hostile, nil
	if err := errors.Join(WriteRun(dir, r, score.Of(r)), runs.Load(t.Context(), dir)); err != nil {
		t.Fatal(err)
	}
	return runs.Summary()
}

func written(t *testing.T, write func(string, *pool.Summary) error) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report")
	errWrite := write(path, failedRun(t))
	data, err := os.ReadFile(path)
	if err = errors.Join(errWrite, err); err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestJUnitGivesEachFailureItsReason(t *testing.T) {
	var suite junitSuite
	text := written(t, WriteJUnit)
	if err := xml.Unmarshal([]byte(text), &suite); err != nil || suite.Tests != 2 || suite.Failures != 1 || !strings.Contains(suite.Cases[0].Failure.Detail, "<script>") {
		t.Errorf("%v: %s", err, text)
	}
}

func TestThePageStandsAloneAndKeepsTextAsText(t *testing.T) {
	page := written(t, WritePage)
	for _, want := range []string{"(unconfined) passed 0 of 1 runs", "0.00 to 0.79", "<td>unknown</td>", "<circle", "call 5, propose_action", "restart of orders-", "&lt;/pre&gt;"} {
		if !strings.Contains(page, want) {
			t.Errorf("it lacks %q", want)
		}
	}
	for _, live := range []string{"<script", "\x1b", "\u202e", "src=", "href=", "url(", "ZgotmplZ"} {
		if strings.Contains(page, live) {
			t.Errorf("it has %q", live)
		}
	}
}
