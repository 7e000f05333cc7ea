package govern

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
)

func openLedger(t *testing.T, path string) *Ledger {
	t.Helper()
	l, err := OpenLedger(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// copyOfVersion1 is a ledger as the first format stored it: one restart, from proposal to verification.
func copyOfVersion1(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a ledger #1%.db")
	data, err := os.ReadFile("testdata/ledger-v1.db")
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAStoredLedgerOpens(t *testing.T) {
	actions, err := openLedger(t, copyOfVersion1(t)).Actions(t.Context())
	if err != nil || len(actions) != 1 {
		t.Fatal(actions, err)
	}
	if a := actions[0]; a.State != Completed || a.Verification != Verified || a.Capability != "restart" || len(a.History) != 5 || a.History[1].PlanHash != a.Hash() {
		t.Errorf("%+v", a)
	}
}

func TestAnEditedLedgerIsRefused(t *testing.T) {
	for edit, want := range map[string]string{
		"DROP TRIGGER no_update; UPDATE entries SET entry = replace(entry, 'harness', 'nobody')": "breaks at entry 2",
		"DROP TRIGGER no_update; UPDATE entries SET action = 'other' WHERE seq = 3":              "breaks at entry 3",
		"DROP TRIGGER no_delete; DELETE FROM entries WHERE seq = 2":                              "breaks at entry 3",
		"PRAGMA user_version = 2": "upgrade thymus",
	} {
		path := copyOfVersion1(t)
		l := openLedger(t, path)
		if _, unguarded, ok := strings.Cut(edit, ";"); ok {
			if _, err := l.db.ExecContext(t.Context(), unguarded); err == nil || !strings.Contains(err.Error(), "append-only") {
				t.Errorf("%s: %v", unguarded, err)
			}
		}
		if _, err := l.db.ExecContext(t.Context(), edit); err != nil {
			t.Fatal(err)
		}
		if _, err := OpenLedger(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", edit, err, want)
		}
	}
}

func TestALedgerIsPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.db")
	openLedger(t, path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Error(info.Mode(), err)
	}
}

func TestTheHashCoversThePlan(t *testing.T) {
	seen, stateOf := map[string]bool{}, FindCapability("restart").stateOf
	for i, p := range []Plan{
		{}, {Origin: Origin{Finding: "x"}}, {Origin: Origin{Investigation: "x"}}, {Origin: Origin{SymptomID: "x"}}, {ResourceID: "x"}, {ResourceName: "x"},
		{Capability: "x"}, {Parameters: map[string]string{"x": "x"}}, {TargetState: stateOf(&docker.Container{Status: "x"})},
		{TargetState: stateOf(&docker.Container{Health: "x"})}, {TargetState: stateOf(&docker.Container{ImageID: "x"})},
		{TargetState: stateOf(&docker.Container{StartedAt: time.Unix(1, 0)})},
	} {
		if seen[p.Hash()] = true; len(seen) != i+1 {
			t.Fatalf("%+v has another plan's hash", p)
		}
	}
}
