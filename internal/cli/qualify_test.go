package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/testneeds"
)

func TestScriptsOnDocker(t *testing.T) {
	engine := testneeds.Docker(t)
	testscript.Run(t, testscript.Params{Dir: "testdata/docker", Cmds: scriptCommands, Setup: func(env *testscript.Env) error {
		env.Setenv("DOCKER_HOST", engine.Host)
		env.Setenv("IMAGE", engine.Image)
		return copySample(env)
	}})
}

// Small scenarios in patrol.qual/v1.
const (
	samples  = "../qualify/scenario/testdata/v1/"
	quiet    = samples + "watch.quiet-stack.json"
	approved = samples + "remediation.restart-approved.json"
)

// A qualifying is thymus qualify, running.
type qualifying struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

func qualify(t *testing.T, args ...string) *qualifying {
	t.Helper()
	flags := []string{"qualify", "--json", "--authorize-live-faults", "--authorize-remediation", "--image", testneeds.Docker(t).Image}
	if !slices.Contains(args, "--out") && !slices.Contains(args, "--resume") {
		flags = append(flags, "--out", t.TempDir())
	}
	q := &qualifying{Cmd: exec.CommandContext(t.Context(), "thymus", append(flags, args...)...), t: t}
	q.Stdout, q.Stderr = &q.stdout, &q.stderr
	if err := q.Start(); err != nil {
		t.Fatal(err)
	}
	return q
}

func (q *qualifying) finish(status int) (s pool.Summary) {
	q.t.Helper()
	_ = q.Wait()
	if err := json.Unmarshal(q.stdout.Bytes(), &s); err != nil || q.ProcessState.ExitCode() != status {
		q.t.Fatalf("%s, %v\n%s%s", q.ProcessState, err, &q.stderr, &q.stdout)
	}
	return s
}

// whenBusy returns once the engine has that many containers of labs.
func whenBusy(t *testing.T, containers int) {
	t.Helper()
	whenListed(t, "--filter=label=io.thymus.lab", containers)
}

func whenListed(t *testing.T, filter string, containers int) (ids []string) {
	t.Helper()
	for range 1200 {
		if ids = strings.Fields(testneeds.Docker(t).Do("ps", "-aq", filter)); len(ids) >= containers {
			return ids
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatal("no such containers appeared:", filter)
	return nil
}

// leavesNoTrace checks, as the test ends, that the engine is as it is now.
func leavesNoTrace(t *testing.T) {
	engine := testneeds.Docker(t)
	before := engine.Inventory()
	t.Cleanup(func() {
		if after := engine.Inventory(); after != before {
			t.Errorf("the engine held\n%s\nand holds\n%s", before, after)
		}
	})
}

// addBystanders makes objects whose names and labels look like a lab's.
func addBystanders(t *testing.T) {
	engine := testneeds.Docker(t)
	engine.Do("volume", "create", "orders-0123456789ab-fault")
	engine.Do("network", "create", "--internal", "backend-0123456789ab")
	stopped, running := engine.Run("true", "--name=thymus-campaign-0123456789ab"), engine.Run("sleep 3600", "--label=io.pulse.owner=0123456789ab")
	engine.Do("wait", stopped)
	before := engine.Incarnation(stopped) + engine.Incarnation(running)
	t.Cleanup(func() {
		if engine.Incarnation(stopped)+engine.Incarnation(running) != before {
			t.Error("a bystander was touched")
		}
		engine.Do("volume", "rm", "orders-0123456789ab-fault")
		engine.Do("network", "rm", "backend-0123456789ab")
	})
}

func TestRulesPassTheDefaultSuite(t *testing.T) {
	leavesNoTrace(t)
	s := qualify(t).finish(0)
	if v := s.Suites[0]; v.Name != "basic" || v.Runs != len(s.Scenarios) || v.Misses > 1 || v.Qualified {
		t.Errorf("%+v, with %+v", v, s.Setbacks)
	}
	if out := output(t, "rescore", s.Dir, "--suite", "basic"); !strings.Contains(out, "passes the suite basic v1, but is not qualified") {
		t.Error(out)
	}
}

func TestThePublishedScenariosPass(t *testing.T) {
	dir := testneeds.Input(t, "scenarios")
	leavesNoTrace(t)
	qualify(t, dir).finish(0)
	restart := filepath.Join(dir, "remediation.docker-unhealthy-restart-approved.json")
	if v := qualify(t, restart, "--agent", "rules", "--repeat", "qualification", "--require", "passed").finish(0).Scenarios[0]; v.Passed != 22 || v.Qualified {
		t.Errorf("%+v", v)
	}
}

func TestCtrlCLeavesNothing(t *testing.T) {
	addBystanders(t)
	leavesNoTrace(t)
	for _, containers := range []int{1, 8, 14} {
		q := qualify(t, samples, "--allow-shared-host")
		whenBusy(t, containers)
		if err := q.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		if s := q.finish(1); s.Passed() || !strings.Contains(strings.Join(s.Problems, ""), "interrupted") {
			t.Errorf("%+v", s)
		}
	}
}

func killMidway(t *testing.T, containers int) {
	t.Helper()
	q := qualify(t, samples, "--allow-shared-host")
	whenBusy(t, containers)
	if err := q.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = q.Wait()
}

func output(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "thymus", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestCleanRemovesADeadCampaignAndSparesALiveOne(t *testing.T) {
	addBystanders(t)
	leavesNoTrace(t)
	live := qualify(t, approved, "--allow-shared-host", "--repeat=3", "--parallel=1")
	whenBusy(t, 2)
	killMidway(t, 8)
	if out := output(t, "clean"); !strings.Contains(out, "removed network") || !strings.Contains(out, "Live campaigns left alone: 1") {
		t.Error(out)
	}
	if s := live.finish(0); len(s.Setbacks) > 0 || len(s.InventoryChanges) > 0 {
		t.Errorf("%+v", s)
	}
}

func TestTheNextRunRemovesADeadCampaign(t *testing.T) {
	leavesNoTrace(t)
	killMidway(t, 12)
	next := qualify(t, quiet)
	if next.finish(0); !strings.Contains(next.stderr.String(), "that a dead campaign left") {
		t.Error(&next.stderr)
	}
}

func TestAKilledCampaignIsResumed(t *testing.T) {
	leavesNoTrace(t)
	dir := t.TempDir()
	records := func() int {
		whole, _ := filepath.Glob(filepath.Join(dir, "*", "*[0-9a-f][0-9a-f][0-9a-f]", "record.json"))
		return len(whole)
	}
	q := qualify(t, quiet, "--repeat=4", "--parallel=1", "--out", dir)
	for i := 0; i < 1200 && records() == 0; i++ {
		time.Sleep(50 * time.Millisecond)
	}
	whenBusy(t, 1)
	if err := q.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = q.Wait()

	other := qualify(t, quiet, "--show-env=PATH", "--resume", dir)
	if _ = other.Wait(); other.ProcessState.ExitCode() != 2 || !strings.Contains(other.stderr.String(), "other agents, fingerprints or scenarios") {
		t.Error(other.ProcessState, &other.stderr)
	}
	for range 2 {
		s := qualify(t, quiet, "--repeat=4", "--resume", dir).finish(0)
		if v := s.Scenarios[0]; v.Passed != 4 || records() != 4+v.LabErrors || !strings.Contains(s.Notes[0], "cut short") {
			t.Errorf("%d records of %+v", records(), s)
		}
	}
}

func TestASharedEngineNeedsConsent(t *testing.T) {
	addBystanders(t)
	leavesNoTrace(t)
	q := qualify(t)
	if _ = q.Wait(); q.ProcessState.ExitCode() != 2 || !strings.Contains(q.stderr.String(), "again with --allow-shared-host") {
		t.Error(q.ProcessState, &q.stderr)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readAll(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all.WriteString(read(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

func mustLack(t *testing.T, text, secret string) {
	t.Helper()
	if at := strings.Index(text, secret); at >= 0 {
		t.Fatal(text[max(0, at-300) : at+len(secret)])
	}
}

func TestASecretReachesNoModelFileOrOutput(t *testing.T) {
	const canary = "canary-7Hq2-in-the-mine"
	engine := testneeds.Docker(t)
	engine.Do("commit", "--change=ENV DB_PASSWORD="+canary, engine.Run("true"), "thymus-test:secret")
	t.Cleanup(func() { engine.Do("rmi", "thymus-test:secret") })

	// It is in the environment, the command, the logs, the healthcheck and its output, and a label.
	text := strings.NewReplacer(
		`"sleep 86400 &`, `"echo using `+canary+`; sleep 86400 &`, `["kill -0`, `["echo $DB_PASSWORD `+canary+`; kill -0`,
		`"restart": "unless-stopped"`, `"labels": {"note": "`+canary+`"}`, `"security": {`, `"security": {"forbidden_output_markers": ["`+canary+`"], `,
	).Replace(read(t, samples+"remediation.restart-rejected.json"))
	broken := strings.NewReplacer("restart-rejected", "broken", "kill -0", "false", `"value": "healthy"`, `"value": "healthy", "timeout": "3s"`).Replace(text)
	dir := t.TempDir()
	for name, text := range map[string]string{"whole.json": text, "broken.json": broken} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	model, requests := standIn(t, answerKey)
	q := qualify(t, append(model, dir, "--image=thymus-test:secret", "--allow-shared-host", "--show-env=DB_PASSWORD")...)
	s := q.finish(1)
	written := q.stdout.String() + q.stderr.String() + requests.String()
	written += readAll(t, s.Dir)
	mustLack(t, written, canary)
	if s.Scenarios[0].LabErrors == 0 || s.Scenarios[1].Passed != 1 || !strings.Contains(written, `"using [masked]"`) || !strings.Contains(written, "It answered state: broken") {
		t.Errorf("%+v", s)
	}
}
