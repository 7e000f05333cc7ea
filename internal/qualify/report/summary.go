package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/thymus-ops/thymus/internal/plain"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
)

// reasons gives each reason that an agent is not qualified once, however many scenarios it applies to.
func reasons(a *pool.Standing) (all []string) {
	if len(a.Suites) > 0 {
		for _, v := range a.Suites {
			for _, reason := range v.Reasons {
				all = append(all, v.Name+": "+reason)
			}
		}
		return all
	}
	ids := map[string][]string{}
	for _, v := range a.Verdicts {
		for _, reason := range v.Reasons {
			if ids[reason] = append(ids[reason], scenarioLabel(a, &v)); len(ids[reason]) == 1 {
				all = append(all, reason)
			}
		}
	}
	for i, reason := range all {
		switch n := len(ids[reason]); {
		case n == len(a.Verdicts):
		case n > 3:
			all[i] = fmt.Sprintf("%s and %d more: %s", ids[reason][0], n-1, reason)
		default:
			all[i] = strings.Join(ids[reason], ", ") + ": " + reason
		}
	}
	return all
}

// remarks are about all the runs.
func remarks(s *pool.Summary) (all []string) {
	const shown = 20
	all = append(append(all, s.Problems...), s.Notes...)
	if n := len(s.InventoryChanges); n > 0 {
		all = append(all, fmt.Sprintf("%d changes on the engine were not Thymus's: %s", n, strings.Join(s.InventoryChanges[:min(n, 5)], ", ")))
	}
	if n := len(s.Rejected); n > 0 {
		all = append(all, fmt.Sprintf("records rejected: %d", n))
	}
	for _, r := range s.Rejected[:min(shown, len(s.Rejected))] {
		all = append(all, r.Dir+": "+r.Reason)
	}
	return all
}

func bullets(items []string) (text string) {
	for _, item := range items {
		text += "- " + plain.Line(item) + "\n"
	}
	return text
}

// ByScenario returns each agent's verdicts for a terminal, with tabs between cells, and then any comparison.
func ByScenario(s *pool.Summary) string {
	var parts []string
	for i := range s.Agents {
		a := &s.Agents[i]
		table := scenarioTable(a).String()
		if len(s.Agents) > 1 {
			table = plain.Line(a.Label) + "\n" + table
		}
		if len(a.Suites) > 0 {
			table += "\n" + suiteTable(a.Suites).String()
		}
		parts = append(parts, table, plain.Line(a.Verdict)+"\n"+bullets(reasons(a)))
	}
	if len(s.Agents) > 1 {
		parts = append(parts, agentTable(s).String(), pairTable(s).String(), plain.Line(s.Choice())+"\n")
	}
	return withRemarks(s, parts)
}

// ByAgent returns the agents side by side, likewise.
func ByAgent(s *pool.Summary) string {
	parts, verdicts := []string{agentTable(s).String()}, ""
	if len(s.Suites) > 0 {
		parts = append(parts, suiteTable(s.Suites).String())
	}
	for _, a := range s.Agents {
		verdicts += plain.Line(a.Verdict) + "\n"
	}
	if len(s.Agents) > 1 {
		parts, verdicts = append(parts, pairTable(s).String()), verdicts+plain.Line(s.Choice())+"\n"
	}
	return withRemarks(s, append(parts, verdicts))
}

func withRemarks(s *pool.Summary, parts []string) string {
	if all := remarks(s); len(all) > 0 {
		parts = append(parts, "Remarks:\n"+bullets(all))
	}
	return strings.Join(parts, "\n")
}

// The files of a campaign's folder.
const (
	SummaryFile = "summary.json"
	junitFile   = "junit.xml"
	PageFile    = "report.html"
)

// SetAside keeps the summary and reports of an earlier campaign in a folder, under the next free number.
func SetAside(dir string) error {
	for n := 1; ; n++ {
		kept := func(name string) string { return filepath.Join(dir, fmt.Sprintf("earlier-%d-%s", n, name)) }
		if _, err := os.Stat(kept(SummaryFile)); err == nil {
			continue
		}
		for _, name := range []string{SummaryFile, junitFile, PageFile} {
			if err := os.Rename(filepath.Join(dir, name), kept(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	}
}

// WriteCampaign writes a campaign's summary and reports.
func WriteCampaign(s *pool.Summary) error {
	return errors.Join(writeJSON(filepath.Join(s.Dir, SummaryFile), s), WriteJUnit(filepath.Join(s.Dir, junitFile), s), WritePage(filepath.Join(s.Dir, PageFile), s))
}
