package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// laughs grows ninefold at each of twelve levels, by aliases or by merge keys.
func laughs(merging bool) string {
	text := "x-0: &a0 {k: [lol, lol, lol]}\n"
	for i := 1; i <= 12; i++ {
		aliases := strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9)
		form := "x-%d: &a%[1]d {k: [%s]}\n"
		if merging {
			form = "x-%d: &a%[1]d {<<: [%s]}\n"
		}
		text += fmt.Sprintf(form, i, aliases)
	}
	return text
}

func manyKeys(n int, form string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, form, i)
	}
	return text.String()
}

// With -v, this gives the time that each takes.
func TestBombsAreRefusedWithin512MiB(t *testing.T) {
	if _, err := exec.LookPath("prlimit"); err != nil {
		t.Skip("needs prlimit, which Linux has")
	}
	const mib = 1 << 20
	yamlBombs := func(start, field string, limit int) map[string]string {
		start += field + ": "
		return map[string]string{
			"oversized":        start + strings.Repeat("x", limit),
			"deep lists":       start + strings.Repeat("[", limit-1000),
			"deep objects":     start + strings.Repeat("{a: ", 9000) + strings.Repeat("}", 9000),
			"deep blocks":      start + "\n" + strings.Repeat("- ", limit/2-1000),
			"tiny items":       start + "[" + strings.Repeat("a,", limit/2-1000) + "]",
			"keys alone":       start + "{" + strings.Repeat("a,", min(limit/2, 700_000)-1000) + "}",
			"within the count": start + "[" + strings.Repeat("{a},", min(limit/4, 350_000)-1000) + "]",
			"tiny pairs":       start + "[" + strings.Repeat("{a},", limit/4-1000) + "]",
			"many keys":        start + "\n" + manyKeys(limit/16, " k%d: {}\n"),
			"aliases":          laughs(false) + start + "*a12",
			"merges":           laughs(true) + start + "*a12",
			"a cycle":          start + "&a {a: *a}",
			"long aliases":     "x-a: &a " + strings.Repeat("x", limit/2) + "\n" + start + "[" + strings.Repeat("*a,", 50_000) + "]",
		}
	}
	jsonBombs := func(start string, limit int) map[string]string {
		return map[string]string{
			"oversized":  start + `["` + strings.Repeat("x", limit),
			"deep lists": start + strings.Repeat("[", mib-1000),
			"tiny items": start + "[" + strings.Repeat("{},", min(limit, 8*mib)/3-1000) + "{}]" + strings.Repeat("}", min(1, len(start))),
		}
	}
	for _, format := range []struct {
		file, command string
		bombs         map[string]string
	}{
		{"world.yaml", "validate FILE", yamlBombs("name: w\n", "hosts", 8*mib)},
		{"scenario.yaml", "qualify FILE", yamlBombs("id: abc\ntitle: t\n", "services", mib)},
		{"openenv.yaml", "validate FILE", yamlBombs("name: n\ntasks: [{id: a}]\naction_space:\n schema:\n  ", "properties", 8*mib)},
		{"compose.yaml", "scenario from-compose FILE --unproven", yamlBombs("services:\n web:\n  image: a\n  ", "ports", mib)},
		{"scenario.json", "validate FILE", jsonBombs(`{"resources":`, mib)},
		{"actions.json", "record --actions FILE", jsonBombs("", 4*mib)},
		{"episode.jsonl", "replay FILE", jsonBombs(`{"format":"thymus.episode/v1"}`+"\n"+`{"observation":`, 64*mib)},
		{"ledger.jsonl", "ledger verify FILE", jsonBombs(`{"entry":`, 64*mib)},
		{"record.json", "rescore .", jsonBombs(`{"format":"thymus.run/v1","checks":`, 64*mib)},
	} {
		format.bombs["endless"] = ""
		for name, text := range format.bombs {
			t.Run(format.file+" "+name, func(t *testing.T) {
				dir := t.TempDir()
				err := os.WriteFile(filepath.Join(dir, format.file), []byte(text), 0o600)
				if name == "endless" {
					err = os.Truncate(filepath.Join(dir, format.file), 8<<30) // it takes no space
				}
				if err != nil {
					t.Fatal(err)
				}
				args := strings.Fields(strings.Replace(format.command, "FILE", format.file, 1))
				cmd := exec.CommandContext(t.Context(), "prlimit", append([]string{fmt.Sprint("--data=", 512*mib), "--cpu=20", "thymus"}, args...)...)
				cmd.Dir = dir
				began := time.Now()
				out, _ := cmd.CombinedOutput()
				t.Logf("%.2f s: %.120q", time.Since(began).Seconds(), out)
				if status := cmd.ProcessState.ExitCode(); status < 1 || strings.Contains(string(out), "goroutine ") || strings.Contains(string(out), "fatal error") || len(out) > 64<<10 {
					t.Errorf("%s, with %d bytes", cmd.ProcessState, len(out))
				}
			})
		}
	}
}
