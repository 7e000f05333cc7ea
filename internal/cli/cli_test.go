package cli

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"thymus": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: scriptCommands, Setup: copySample})
}

// copySample gives a script a valid scenario, as sample.json, and some of the project's other files.
func copySample(env *testscript.Env) error {
	for name, source := range map[string]string{"sample.json": "../qualify/scenario/testdata/v1/watch.quiet-stack.json",
		"scenario.schema.json": "../../examples/scenario.schema.json", "openenv.yaml": "../../openenv.yaml",
		"shop.yaml": "../../examples/worlds/shop.yaml", "hospital.yaml": "../../examples/worlds/hospital.yaml", "world.schema.json": "../../examples/world.schema.json",
		"episode-v1.jsonl": "../train/recording/testdata/episode-v1.jsonl",
	} {
		data, err := os.ReadFile(source)
		if err == nil {
			err = os.WriteFile(filepath.Join(env.WorkDir, name), data, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	// edit FILE OLD NEW replaces text.
	"edit": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), args[1], args[2])), 0o600))
	},
	// exits N COMMAND... wants a particular status, where ! exec takes any failure.
	"exits": func(ts *testscript.TestScript, _ bool, args []string) {
		if err := ts.Exec(args[1], args[2:]...); err == nil || err.Error() != "exit status "+args[0] {
			ts.Fatalf("got %v, want exit status %s", err, args[0])
		}
	},
}

func startServer(t *testing.T) (url string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "thymus", "serve", "--addr", "127.0.0.1:0", "--single-episode")
	cmd.Cancel = func() error { return nil }
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if cmd.Process.Signal(os.Interrupt) != nil {
			_ = cmd.Process.Kill()
		}
		if _ = cmd.Wait(); !cmd.ProcessState.Success() && runtime.GOOS != "windows" {
			t.Errorf("after an interrupt: %s", cmd.ProcessState)
		}
	})
	line, err := bufio.NewReader(stderr).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	_, url, _ = strings.Cut(strings.TrimSpace(line), " at ")
	return url
}

func post(t *testing.T, url, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s, %v: %s", response.Status, err, reply)
	}
	return string(reply)
}

func TestTwoProcessesGiveTheSameBytes(t *testing.T) {
	first, second := startServer(t), startServer(t)
	path, body := "/reset", `{"seed":11,"difficulty":4}`
	for range 100 {
		if a, b := post(t, first+path, body), post(t, second+path, body); a != b {
			t.Fatalf("%s\n%s", a, b)
		}
		path, body = "/step", `{"action":{"action_type":"tactical","tactical_action":"scan_logs","target":"app-api-06"}}`
	}
}
