package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/thymus-ops/thymus/internal/train/recording"
)

func serve(t *testing.T, args ...string) *daemon {
	return startDaemon(t, exec.CommandContext(t.Context(), "thymus", append([]string{"serve", "--addr=127.0.0.1:0"}, args...)...)).whenListening()
}

func TestAnEpisodeIsPlayedWatchedAndOpenedInTheBrowser(t *testing.T) {
	t.Parallel()
	b := openBrowser(t, serve(t, "--token=sesame").url+"/web")
	b.press("[name=token]", "sesame"+enter)
	b.choose("[name=level]", "1")
	b.press("#start", enter)
	b.shows("#position", "Move 0 of 0")
	for moves, kind := 1, "isolate_node"; b.text(element("#ending")+".hidden") == "true"; moves, kind = moves+1, "wait" {
		b.is(element("#truth") + ".disabled")
		b.choose("[name=kind]", kind)
		b.press("#act", enter)
		b.shows("#position", fmt.Sprintf("Move %d of", moves))
	}
	b.shows("#ending", "Played by a person")
	b.press("#truth", " ")
	b.shows("#secrets", "In truth")

	b.choose("[name=level]", "3")
	b.choose("[name=player]", "expert")
	b.press("#start", enter)
	b.is(element("#truth") + ".disabled && " + element(".request"))
	b.press("#run", enter)
	b.photograph("game")
	b.fitsAPhone("game")
	seek := func(to string) {
		b.is(fmt.Sprintf(`(%[1]s.value = %[2]s, %[1]s.dispatchEvent(new Event("input")))`, element("#scrub"), to))
	}
	seek("1000")
	b.shows("#ending", "Played by expert")
	b.press("#truth", " ")
	b.press("#theme", enter)
	seek("22")
	b.is(element("#organisation .halo") + " && document.querySelectorAll('#reward .area').length === 5")
	b.photograph("truth")

	stored, err := os.ReadFile("../train/recording/testdata/episode-v1.jsonl")
	file := filepath.Join(t.TempDir(), "episode.jsonl")
	if err == nil {
		err = os.WriteFile(file, []byte("\ufeff"+strings.NewReplacer("\n", "\r\n", `"player":"`, `"player":"<img src=x>`).Replace(string(stored))), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.SetUploadFiles("#file", []string{file}))
	b.is(element("#ending") + ".hidden")
	seek("1000")
	b.shows("#ending", "Played by <img src=x>")
}

func TestThePageIsToldNoTruthUntilTheEnd(t *testing.T) {
	t.Parallel()
	d, token := serve(t, "--token=sesame"), []string{"Authorization", "Bearer sesame"}
	const asked = `{"seed": "7", "level": 2, "family": "standard", "actions": [{"action_type": "diagnostic", "parameters": {"steps": 30}}, {"action_type": "diagnostic"}]`
	if status := d.status("POST", "/web/episode", asked+"}"); status != http.StatusUnauthorized {
		t.Error(status)
	}
	if status, reply := d.call("POST", "/web/episode", asked+"}", token...); status != http.StatusOK || strings.Count(reply, `"truth":{"directive":""}`) != 2 {
		t.Errorf("%d %.300s", status, reply)
	}
	_, whole := d.call("POST", "/web/episode", asked+`, "give_up": true}`, token...)
	var frames []recording.Frame
	if _, err := recording.Read(strings.NewReader(whole), func(f recording.Frame) { frames = append(frames, f) }); err != nil || len(frames) != 4 || len(frames[0].Truth.Flaws) == 0 {
		t.Errorf("%v, in %d frames", err, len(frames))
	}
}
