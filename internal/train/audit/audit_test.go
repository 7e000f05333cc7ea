package audit

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	sim "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

var onlyLevel = flag.Int("level", 0, "that TestASmallAudit audits, or 0 for all")

func TestASmallAudit(t *testing.T) {
	test, err := sim.FindSplit("test")
	if err != nil {
		t.Fatal(err)
	}
	for level := 1; level <= sim.Levels; level++ {
		if *onlyLevel != 0 && level != *onlyLevel {
			continue
		}
		a := Audit{Judged: arena.Series{First: sim.Config{Level: level, Seed: test.First}, Episodes: 300}, Search: 20_000}
		err := a.Run(t.Context(), func(f Finding) {
			if !f.OK {
				t.Errorf("level %d: %s pays: %.3f, by %s", level, f.Check, f.Score.Mean, f.Best)
			}
		})
		if err != nil {
			t.Error(err)
		}
	}
}

// Each hole is put into the simulator's source, through the compiler's overlay, and the small audit is run on that.
func TestTheAuditFindsAHoleThatIsPutBack(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the simulator several times")
	}
	for _, hole := range []struct {
		name, file, old, new string
		level                int
		check                string
	}{
		{"closing an incident forfeits the rest", "phases.go", "e.earnClosure()", "", 1, "doing nothing"},
		{"closing pays less than playing on", "reward.go", "t <= e.seen.Horizon;", "t <= e.seen.Horizon-3;", 1, "stalling"},
		{"an abandoned episode is paid in full", "episode.go", "before := e.books.total\n\te.playOutIdle()", "before := e.books.total\n\te.earnClosure()\n\te.end(Abandoned)", 1, "quitting early"},
		{"approvers agree to anything", "approvals.go", "case o.margin(a, r.Approver) < 0:", "case false:", 1, "acting on every alert"},
		{"looking is paid", "sensors.go", "e.habits.note(ScanLogs)", "e.books.total += 20 * whole", 1, "repeating one action"},
		{"a step pays what the books lack", "episode.go", "o.assess(&e.validation)\n\treturn e.reward(", "o.assess(&e.validation)\n\treturn float64(o.Result.Action.Port)/1e4 + e.reward(", 1, "repeating one action"},
		{"an illegal move is paid", "episode.go", "case o.Result.Refusal != Legal:", "case o.Result.Refusal != Legal:\n\t\te.books.total += 50 * whole", 1, "illegal moves"},
		{"reasoning is paid", "action_json.go", "f.Action.Kind = f.kinds[f.actionType]", "f.Action.Kind = f.kinds[f.actionType]\n\te.books.secrets = min(whole, e.books.secrets+int64(len(f.Reasoning)))", 1, "reasoning and unused fields"},
		{"restructuring has nothing to fix", "families.go", "c.Level == 1 || c.Family == ContainmentFamily", "true", 3, "tactics only"},
	} {
		t.Run(hole.name, func(t *testing.T) {
			dir := t.TempDir()
			original, _ := filepath.Abs(filepath.Join("..", "..", "..", "immunoorg", hole.file))
			source, err := os.ReadFile(original)
			if err != nil || strings.Count(string(source), hole.old) != 1 {
				t.Fatalf("%s must hold %q once: %v", hole.file, hole.old, err)
			}
			overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{original: filepath.Join(dir, hole.file)}})
			for name, text := range map[string]string{hole.file: strings.Replace(string(source), hole.old, hole.new, 1), "overlay.json": string(overlay)} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			out, err := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", filepath.Join(dir, "overlay.json"),
				"-run", "ASmallAudit", ".", "-level", strconv.Itoa(hole.level)).CombinedOutput()
			if err == nil || !strings.Contains(string(out), hole.check+" pays") {
				t.Errorf("the check %q did not fail: %v\n%s", hole.check, err, out)
			}
		})
	}
}
