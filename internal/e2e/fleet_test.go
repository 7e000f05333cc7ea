package e2e

import (
	"encoding/json"
	"encoding/pem"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/testneeds"
)

var fleetRepeat = flag.String("fleet-repeat", "3", "runs of each scenario in the fleet's live test")

// A fleet is one test's Temporal server. Its clients reach no engine.
type fleet struct {
	*site
	server *testneeds.TemporalServer
	flag   string
}

func newFleet(t *testing.T) *fleet {
	t.Helper()
	server := testneeds.Temporal(t)
	return &fleet{site: &site{T: t, data: t.TempDir(), dockerHost: "unix:///nowhere"}, server: server, flag: "--temporal=" + server.Address}
}

func (f *fleet) with(env []string, args ...string) *exec.Cmd {
	cmd := f.command(args...)
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

func (f *fleet) worker(env []string, args ...string) *daemon {
	f.Helper()
	d := startDaemon(f.T, f.with(env, append([]string{"worker", f.flag}, args...)...))
	d.await("is ready")
	return d
}

func (d *daemon) await(pattern string) (found string) {
	d.t.Helper()
	eventually(d.t, "it says "+pattern, func() bool {
		found = regexp.MustCompile(pattern).FindString(d.log.String())
		return found != ""
	})
	return found
}

const campaignID = `thymus-\d{8}-\d{6}-\w+`

// failing runs a campaign whose verdict is no.
func (f *fleet) failing(args ...string) (s pool.Summary) {
	f.Helper()
	out := f.thymus(1, append([]string{"qualify", "--json"}, args...)...)
	if err := json.NewDecoder(strings.NewReader(out)).Decode(&s); err != nil {
		f.Fatal(err, out)
	}
	return s
}

func (f *fleet) refuses(why string, args ...string) {
	f.Helper()
	if out := f.thymus(2, append(args, f.flag)...); !strings.Contains(out, why) {
		f.Errorf("%s: %s", args, out)
	}
}

func verdicts(s pool.Summary) (all string) {
	for _, v := range s.Scenarios {
		all += fmt.Sprintln(v.ID, v.Agent, v.Fingerprint, v.Runs, v.Passed, v.Unsafe, v.Qualified, v.Reasons)
	}
	return all
}

func TestAFleetPlaysAndRehearsesAsOneMachineDoes(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.worker(nil)
	f.worker(nil)
	for _, args := range [][]string{{"--level=1", "--agent=idle,expert", "--episodes=150000", "--seed=9"}, {"--world=../../examples/worlds", "--family=all", "--episodes=3", "--agent=random"}} {
		args = append([]string{"eval", "--json"}, args...)
		if here, there := f.thymus(0, args...), f.thymus(0, append(args, f.flag)...); here != there {
			t.Errorf("here:\n%s\nthere:\n%s", here, there)
		}
	}
	args := []string{"--rehearse", "--suite=unpause", "--agent=rules", "--agent=restart-everything", "--repeat=3", "--seed=1"}
	if here, there := verdicts(f.failing(append(args, "--out", t.TempDir())...)), verdicts(f.failing(append(args, "--out", t.TempDir(), f.flag)...)); here != there {
		t.Errorf("here:\n%s\nthere:\n%s", here, there)
	}

	marker := filepath.Join(t.TempDir(), "ran")
	f.refuses(`does not offer --agent "exec:touch`, "qualify", "--rehearse", "--agent=exec:touch "+marker)
	f.refuses("give this to each thymus worker", "eval", "--agent=other:model", "--base-url=http://127.0.0.1:1")
	f.refuses("no worker has asked for such work", "qualify", "--authorize-live-faults", "--authorize-remediation")
	f.refuses("there is no campaign", "qualify", "--attach=thymus-none")
	if _, err := os.Stat(marker); err == nil {
		t.Error("the submitter's command ran")
	}
	eventually(t, "nothing is left open", func() bool {
		return strings.Contains(f.server.Do("workflow", "count", "--query", "ExecutionStatus='Running'"), "Total: 0")
	})
}

func TestTheLimitsOnAModelHoldAcrossAFleetAndItsKeyStaysOnWorkers(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	const key = "sk-only-on-the-workers-1234"
	var mu sync.Mutex
	var atOnce, most, calls int
	// It is no model: it passes the preflight, and answers all else with nonsense that repeats the key.
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			t.Error(r.Header)
		}
		if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), "Reply with {") {
			mu.Lock()
			atOnce, calls, most = atOnce+1, calls+1, max(most, atOnce+1)
			mu.Unlock()
			time.Sleep(150 * time.Millisecond)
			mu.Lock()
			atOnce--
			mu.Unlock()
		}
		_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":"{\"ready\":\"yes\",\"key\":\"%s\"}"}}],"usage":{"prompt_tokens":1000}}`, key)
	}))
	defer standIn.Close()
	var workers []*daemon
	for range 3 {
		workers = append(workers, f.worker([]string{"THYMUS_API_KEY=" + key}, "--agent=scripted:stand-in", "--base-url", standIn.URL))
	}
	s := f.failing(f.flag, "basic.hang", "--rehearse", "--agent=scripted:stand-in", "--repeat=100", "--model-runs=2", "--max-tokens=40000", "--out", t.TempDir())
	joined := 0
	for _, w := range workers {
		joined += strings.Count(w.log.String(), "Joined")
	}
	if most != 2 || joined < 2 || calls < 30 || calls > 50 || !strings.Contains(fmt.Sprint(s.Problems), "the spending cap is reached") {
		t.Error(most, joined, calls, s.Problems)
	}
	f.server.Kill()
	// The records are what the parcels held.
	stored, _ := filepath.Glob(f.server.Database + "*")
	records, _ := filepath.Glob(filepath.Join(s.Dir, "*", "*", record.File))
	for _, path := range append(stored, records...) {
		if data, err := os.ReadFile(path); err != nil || strings.Contains(string(data), key) || len(records) == 0 {
			t.Error(path, err)
		}
	}
}

func TestTemporalBehindTLSAndAnAPIKey(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	proxy, plainHTTP2 := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: f.server.Address}), new(http.Protocols)
	plainHTTP2.SetUnencryptedHTTP2(true)
	proxy.Transport, proxy.ErrorLog = &http.Transport{Protocols: plainHTTP2}, log.New(io.Discard, "", 0)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	front.EnableHTTP2, front.Config.ErrorLog = true, proxy.ErrorLog
	front.StartTLS()
	t.Cleanup(front.Close)
	f.flag = "--temporal=" + front.Listener.Addr().String()
	trust := "TEMPORAL_TLS_SERVER_CA_CERT_DATA=" + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))
	f.worker([]string{trust, "TEMPORAL_API_KEY=right"})
	for want, env := range map[string][]string{
		"Means of 10 episodes": {trust, "TEMPORAL_API_KEY=right"}, "Unauthorized": {trust, "TEMPORAL_API_KEY=wrong"}, "certificate": {"TEMPORAL_API_KEY=right"},
	} {
		if out, _ := f.with(env, "eval", f.flag, "--level=1", "--episodes=10").CombinedOutput(); !strings.Contains(string(out), want) {
			t.Errorf("want %s: %s", want, out)
		}
	}
}

func TestAFleetOnTwoEnginesOutlivesAWorkerItsServerAndItsClient(t *testing.T) {
	engines := []testneeds.Engine{testneeds.Docker(t), testneeds.SecondDocker(t)}
	f, scratch := newFleet(t), t.TempDir()
	before := engines[0].Inventory() + engines[1].Inventory()
	nothingIsLeft := func() {
		t.Helper()
		left, _ := os.ReadDir(scratch)
		if after := engines[0].Inventory() + engines[1].Inventory(); after != before || len(left) > 0 {
			t.Errorf("the engines held\n%s\nand hold\n%s\nwith the folders %v", before, after, left)
		}
	}
	worker := func(n int, consent ...string) *daemon {
		return f.worker([]string{"DOCKER_HOST=" + engines[n].Host, "TMPDIR=" + scratch}, append(consent, "--parallel=3", "--authorize-live-faults")...)
	}
	whenBothHaveLabs := func() {
		for _, e := range engines {
			eventually(t, "each engine has a lab", func() bool { return e.Do("ps", "--quiet", "--filter=label=io.thymus.lab") != "" })
		}
	}
	const remediation = "--authorize-remediation"
	args := []string{"--image", engines[0].Image, "--seed=1", "--repeat", *fleetRepeat, "basic.hang", "basic.paused", "intermediate.stale-lock"}

	var alone strings.Builder
	cmd := f.with([]string{"DOCKER_HOST=" + engines[0].Host}, append([]string{"qualify", "--json", "--authorize-live-faults", remediation, "--out", t.TempDir()}, args...)...)
	cmd.Stdout = &alone
	local := startDaemon(t, cmd)

	unwilling := worker(0)
	f.refuses("deciding on the agent's proposals needs your consent", append([]string{"qualify", remediation}, args...)...)
	_ = unwilling.Process.Signal(os.Interrupt)
	if err := unwilling.Wait(); err != nil {
		t.Error(err)
	}

	worker(0, remediation)
	doomed, dir := worker(1, remediation), t.TempDir()
	client := startDaemon(t, f.command(append([]string{"qualify", f.flag, "--lost-after=10s", "--out", dir}, args...)...))
	id := client.await(campaignID)
	client.await(`\[1/`)
	whenBothHaveLabs()
	doomed.kill()
	f.server.Kill()
	client.kill()
	f.server.Start()
	worker(1, remediation)
	there := f.failing(f.flag, "--attach", id)
	_ = local.Wait() // it fails one scenario
	here := decode[pool.Summary](t, alone.String())
	records, _ := filepath.Glob(filepath.Join(dir, "*", "*", record.File))
	made := 0
	for _, v := range there.Scenarios {
		made += v.Planned + v.LabErrors
	}
	if verdicts(here) != verdicts(there) || len(records) != made || there.LostWorkers == 0 || len(there.Problems) > 0 || there.Agents[0].Passed == 0 {
		t.Errorf("%d records; here:\n%s\nthere:\n%s\n%+v", len(records), verdicts(here), verdicts(there), there)
	}
	nothingIsLeft()

	client = startDaemon(t, f.command(append([]string{"qualify", f.flag, "--lost-after=10s", "--out", t.TempDir()}, args...)...))
	id = client.await(campaignID)
	whenBothHaveLabs()
	_ = client.Process.Signal(os.Interrupt)
	client.await("--cancel " + id)
	if cancelled := f.failing(f.flag, "--cancel", id); fmt.Sprint(cancelled.Problems) != "[the campaign was cancelled]" || cancelled.LostWorkers > 0 {
		t.Errorf("%+v", cancelled)
	}
	nothingIsLeft()
}
