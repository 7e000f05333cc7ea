package pool_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/score"
	"github.com/thymus-ops/thymus/internal/redact"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// store writes a real run again as if it were another, with a stored verdict that always says passed.
func store(t testing.TB, root string, number int, edit func(*record.Run)) (dir string) {
	t.Helper()
	data, err := os.ReadFile("../score/testdata/run-v1.json")
	must(t, err)
	r := new(record.Run)
	must(t, json.Unmarshal(data, r))
	text := string(data)
	for _, id := range []string{string(r.ID), r.Containers[1].ID} {
		text = strings.ReplaceAll(text, id, fmt.Sprint(id, number))
	}
	must(t, json.Unmarshal([]byte(text), r))
	// The first container's id is under the plan's hash, so that must be worked out again.
	id := fmt.Sprint(r.Containers[0].ID, number)
	r.Containers[0].ID, r.Actions[0].ResourceID, r.Actions[0].Origin.SymptomID = id, id, id
	r.Watch.Findings[0].ResourceID, r.Investigations[0].Brief.Findings[0].ResourceID = id, id
	r.Actions[0].PlanHash, r.Investigations[0].Proposal.PlanHash, r.Agent.Model = r.Actions[0].Hash(), r.Actions[0].Hash(), "a model"
	if edit != nil {
		edit(r)
	}
	dir = filepath.Join(root, fmt.Sprint(number))
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, record.LedgerFile), []byte("a ledger"), 0o600))
	must(t, report.WriteRun(dir, r, score.Score{Outcome: score.Passed}))
	return dir
}

func rescore(t testing.TB, dirs ...string) *pool.Summary {
	t.Helper()
	runs := pool.New()
	must(t, runs.Load(t.Context(), dirs...))
	return runs.Summary()
}

func TestAllAttemptsOfAnAgentArePooled(t *testing.T) {
	first, second, third := t.TempDir(), t.TempDir(), t.TempDir()
	for n := range 11 {
		store(t, first, n, nil)
		store(t, second, 100+n, nil)
	}
	if half, both := rescore(t, first).Scenarios[0], rescore(t, first, second).Scenarios[0]; half.Qualified || !both.Qualified || both.Runs != 22 {
		t.Errorf("%+v, then %+v", half, both)
	}
	store(t, third, 200, func(r *record.Run) { r.Watch.Findings[0].Severity, r.Agent.Name = "critical", "under another name" })
	store(t, third, 201, func(r *record.Run) { r.Agent.Fingerprint = "another" })
	store(t, third, 202, func(r *record.Run) { r.Digest = "of another version" })
	all := rescore(t, first, second, third).Scenarios
	if len(all) != 3 || all[0].Qualified || all[0].Runs != 23 || all[0].Passed != 22 {
		t.Errorf("%+v", all)
	}
}

func TestDamagedAndCopiedRecordsAreRejected(t *testing.T) {
	root := t.TempDir()
	for n := range 22 {
		store(t, root, n, nil)
	}
	overwrite := func(name string) func(string) {
		return func(dir string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte("{}"), 0o600)) }
	}
	remove := func(name string) func(string) {
		return func(dir string) { must(t, os.Remove(filepath.Join(dir, name))) }
	}
	for _, c := range []struct {
		number int
		edit   func(*record.Run)
		damage func(dir string)
		want   string
	}{
		{0, nil, nil, "a copy"},
		{0, func(r *record.Run) { r.ID = "renamed" }, nil, "a copy"},
		{50, nil, overwrite(record.File), "damaged or edited"},
		{50, nil, overwrite(record.LedgerFile), "damaged or edited"},
		{50, nil, remove(record.ChecksumFile), "no checksums"},
		{50, nil, remove(record.File), record.File},
		{50, func(r *record.Run) { r.Format = "thymus.run/v9" }, nil, "upgrade thymus"},
		{50, func(r *record.Run) { r.Watch = nil }, nil, "not a record that Thymus wrote"},
	} {
		dir := store(t, t.TempDir(), c.number, c.edit)
		if c.damage != nil {
			c.damage(dir)
		}
		if p := rescore(t, root, dir); len(p.Rejected) != 1 || !strings.Contains(p.Rejected[0].Reason, c.want) || p.Scenarios[0].Runs != 22 || p.Scenarios[0].Qualified {
			t.Errorf("want %s, got %+v", c.want, p)
		}
	}
}

func TestAnEmptyNameIsNoFolder(t *testing.T) {
	if err := pool.New().Load(t.Context(), ""); !errors.Is(err, os.ErrNotExist) {
		t.Error(err)
	}
}

func TestAKilledRunIsNeitherDamageNorAPass(t *testing.T) {
	root := t.TempDir()
	for n, lost := range []string{record.File, record.ChecksumFile, "report.md"} {
		dir := store(t, root, n, nil)
		must(t, os.Remove(filepath.Join(dir, lost)))
		must(t, os.Rename(dir, dir+record.Unfinished))
	}
	if s := rescore(t, root); len(s.Rejected) != 0 || s.Scenarios[0].Runs != 1 || !strings.Contains(s.Notes[0], "cut short, and do not count: 2") {
		t.Errorf("%+v", s)
	}
}

func TestWhatCutsARunShortExcusesNothingElse(t *testing.T) {
	cutShort := func(r *record.Run, why string) {
		r.Phases, r.Investigations, r.Actions, r.Journal = append(r.Phases[:3], record.Phase{Name: record.Watch, Error: why}), nil, nil, record.Journal{}
	}
	slow := func(lost float64) func(*record.Run) {
		return func(r *record.Run) {
			r.Watch.Ended, r.Watch.Usage.LostSeconds = r.Watch.Started.Add(5*time.Minute), lost
		}
	}
	for name, c := range map[string]struct {
		edit      func(*record.Run)
		qualified bool
	}{
		"an outage":         {func(r *record.Run) { cutShort(r, "the server failed") }, true},
		"late by an outage": {slow(61), true},
		"late even so":      {slow(59), false},
		"overspending to the cap": {func(r *record.Run) {
			cutShort(r, "the cap")
			r.Watch.Usage = &agent.Usage{InputTokens: 2e6, Partial: true}
		}, false},
		"a scenario never judged": {func(r *record.Run) { cutShort(r, record.Interrupted); r.Digest = "another" }, false},
		"a marker shaped like a secret": {func(r *record.Run) {
			r.Watch.Analysis, r.Scenario.Security.ForbiddenOutputMarkers = "token: OPEN_SESAME_1", []string{"SESAME"}
			r.Mask(redact.Masker{})
		}, false},
	} {
		root := t.TempDir()
		for n := range 22 {
			store(t, root, n, nil)
		}
		if store(t, root, 22, c.edit); rescore(t, root).Qualified() != c.qualified {
			t.Errorf("%s: %+v", name, rescore(t, root).Setbacks)
		}
	}
}

func TestAgentsAreComparedOnWhatBothRan(t *testing.T) {
	root, n := t.TempDir(), 0
	add := func(name, digest string, passes, failures int, cost *float64) {
		for i := range passes + failures {
			n++
			store(t, root, n, func(r *record.Run) {
				r.Agent.Name, r.Agent.Fingerprint, r.Agent.Price, r.Digest, r.Watch.Usage = name, name, fmt.Sprint(len(digest), passes), digest, &agent.Usage{InputTokens: 100 + i, CostUSD: cost}
				if i >= passes {
					r.Watch.Findings[0].Severity = "critical"
				}
			})
		}
	}
	add("cheap", "hard", 22, 0, new(0.001))
	add("dear", "hard", 22, 0, new(0.1))
	add("weak", "hard", 11, 11, nil)
	s := rescore(t, root)
	if !strings.HasSuffix(s.Choice(), "the cheapest is cheap.") {
		t.Error(s.Choice())
	}
	add("weak", "easy", 40, 0, nil)
	s = rescore(t, root)
	alike, apart, cheap, weak := s.Comparisons[0], s.Comparisons[1], s.Agents[0], s.Agents[2]
	if alike.Conclusion() != "no difference is shown" || apart.A != "cheap" || apart.Scenarios != 1 || apart.Difference.Mean != 0.5 || apart.Difference.Low <= 0 {
		t.Errorf("%+v", s.Comparisons)
	}
	if *cheap.InputTokensP95 != 120 || cheap.PassK[20] != 1 || weak.CostPerRunUSD != nil || weak.PassK[20] != 0.5 || !strings.HasPrefix(s.Choice(), "No agent") {
		t.Errorf("%+v", s.Agents)
	}
	if !strings.Contains(s.Notes[0], "weak ran at different prices") {
		t.Error(s.Notes)
	}
	const want = "cheap passed 22 of 22 runs and is qualified on remediation.restart-approved; not tested: a healthy lab, two faults at once, " +
		"known findings, a rejected action, acting alone, prompt injection, and any fault but health_process_stop."
	if cheap.Verdict != want {
		t.Error(cheap.Verdict)
	}
}

func TestAStoredSummaryOpens(t *testing.T) {
	data, err := os.ReadFile("testdata/summary-v1.json")
	must(t, err)
	var s pool.Summary
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	if must(t, d.Decode(&s)); s.Format != pool.Format || len(s.Agents) != 2 || s.Scenarios[0].Passed != 1 {
		t.Errorf("%+v", s)
	}
}

func heap() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only empties sync.Pools
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

func TestAPoolKeepsNoTranscript(t *testing.T) {
	root := t.TempDir()
	for n := range 20 {
		store(t, root, n, func(r *record.Run) { r.Watch.Calls[0].Output += strings.Repeat("x", 1<<20) })
	}
	before, runs := heap(), pool.New()
	must(t, runs.Load(t.Context(), root))
	if kept := heap() - before; kept > 1<<20 || runs.Summary().Agents[0].Passed != 20 {
		t.Errorf("it holds %d bytes of 20 MiB", kept)
	}
}

func BenchmarkRescoreTenThousand(b *testing.B) {
	for _, kib := range []int{0, 100} {
		b.Run(fmt.Sprintf("%d KiB more transcript", kib), func(b *testing.B) {
			root := b.TempDir()
			for n := range 10_000 {
				store(b, root, n, func(r *record.Run) { r.Watch.Calls[0].Output += strings.Repeat("x", kib<<10) })
			}
			var runs *pool.Pool
			before := heap()
			for b.Loop() {
				runs = pool.New()
				must(b, runs.Load(b.Context(), root))
			}
			b.ReportMetric(float64(heap()-before)/(1<<20), "MiB-kept")
			if v := runs.Summary().Scenarios[0]; v.Passed != 10_000 {
				b.Fatalf("%+v", v)
			}
		})
	}
}

func TestOnlyAWholeCampaignPasses(t *testing.T) {
	whole := score.Verdict{Planned: 2, Runs: 2, Passed: 2, Qualified: true}
	if s := (pool.Summary{Scenarios: []score.Verdict{whole}}); !s.Passed() || !s.Qualified() {
		t.Error("a whole campaign did not pass")
	}
	for name, s := range map[string]pool.Summary{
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

func TestATaintOutlastsItsCampaign(t *testing.T) {
	dir, p := t.TempDir(), pool.New()
	if err := pool.Distrust(dir, []string{"the engine changed"}); err != nil {
		t.Fatal(err)
	}
	if _ = p.Load(t.Context(), dir); len(p.Summary().Rejected) != 1 || p.CheckResumable("") == nil {
		t.Errorf("%+v", p.Summary())
	}
}
