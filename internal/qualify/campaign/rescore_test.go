package campaign

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/report"
	"github.com/thymus-ops/thymus/internal/qualify/score"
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

func rescore(t testing.TB, dirs ...string) *Pool {
	t.Helper()
	pool, err := Rescore(t.Context(), dirs...)
	must(t, err)
	return pool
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
	store(t, third, 200, func(r *record.Run) { r.Watch.Findings[0].Severity = "critical" })
	store(t, third, 201, func(r *record.Run) { r.Agent.Version = "another" })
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

func BenchmarkRescoreTenThousand(b *testing.B) {
	root := b.TempDir()
	for n := range 10_000 {
		store(b, root, n, nil)
	}
	for b.Loop() {
		if v := rescore(b, root).Scenarios[0]; v.Passed != 10_000 {
			b.Fatalf("%+v", v)
		}
	}
}
