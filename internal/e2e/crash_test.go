package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/testneeds"
)

var kills = flag.Int("kills", 20, "rounds of kill -9")

// decideAll approves most of what is pending, and returns the decisions that were acknowledged.
func (s *site) decideAll(url, token string, dice *rand.Rand) map[string]govern.State {
	acknowledged, state := map[string]govern.State{}, s.state()
	post := func(path, body string) bool {
		request, _ := http.NewRequestWithContext(s.Context(), http.MethodPost, url+"/api/"+path, strings.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
	for _, f := range state.OpenFindings() {
		switch a := state.LastAction(f.ID); {
		case a == nil:
		case a.State == govern.PendingApproval:
			verb, decision := "approve", govern.Approved
			if dice.IntN(5) == 0 {
				verb, decision = "reject", govern.Rejected
			}
			if post("actions/"+a.ID+"/"+verb, fmt.Sprintf(`{"plan_hash": %q}`, a.PlanHash)) {
				acknowledged[a.ID] = decision
			}
		case !a.Live() && len(f.Explained) > 0:
			post("findings/"+f.ID+"/retry", "")
		}
	}
	return acknowledged
}

func TestKillingItLosesNothingAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	s, hook, dice := newSite(t), newReceiver(t), rand.New(rand.NewPCG(1, 2))
	// Each worker stops again as soon as it is started. So actions keep coming, and a repeat would succeed.
	for i := range 4 {
		s.incurable(fmt.Sprint("web", i), "--env=NEEDS="+s.run(fmt.Sprint("worker", i), "true"))
	}
	changes, token, decided := s.watchChanges(), s.token("tester"), map[string]govern.State{}
	flags := []string{"patrol", "--mode=approval", "--addr=127.0.0.1:0", "--project", s.project, "--webhook", hook.url}

	for round := range *kills {
		d := startDaemon(t, s.command(flags...))
		if round%5 == 0 { // while it starts
			time.Sleep(time.Duration(dice.IntN(200)) * time.Millisecond)
			d.kill()
			continue
		}
		d.whenListening()
		dead := make(chan struct{})
		time.AfterFunc(time.Duration(dice.IntN(1500))*time.Millisecond, func() {
			d.kill()
			close(dead)
		})
		for alive := true; alive; {
			maps.Copy(decided, s.decideAll(d.url, token, dice))
			select {
			case <-dead:
				alive = false
			case <-time.After(30 * time.Millisecond):
			}
		}
	}
	d := s.patrol("--mode=approval", "--webhook", hook.url)
	eventually(t, "some decision is made", func() bool {
		maps.Copy(decided, s.decideAll(d.url, token, dice))
		return strings.Contains(changes.String(), "start")
	})
	eventually(t, "every approval is seen through", func() bool {
		return !slices.ContainsFunc(s.state().Actions, func(a casebook.Action) bool { return a.State == govern.Approved || a.Underway() })
	})

	state, begun, completed, cutShort := s.state(), map[string]int{}, map[string]int{}, 0
	for id, decision := range decided {
		if !state.Action(id).Reached(decision) {
			t.Errorf("%s was acknowledged as %s, and is not", id, decision)
		}
	}
	for _, a := range state.Actions {
		executions := len(slices.DeleteFunc(slices.Clone(a.History), func(e govern.Entry) bool { return e.Kind != string(govern.Executing) }))
		if executions > 1 || executions == 1 && (a.Decision() == nil || a.Decision().Kind != string(govern.Approved) || a.Decision().Actor != "token:tester") {
			t.Errorf("%+v", a)
		}
		call := a.ResourceID + "/" + a.Capability + "\n"
		if begun[call] += executions; a.Reached(govern.Completed) {
			completed[call]++
		} else {
			cutShort += executions
		}
	}
	// The engine's side of it: no call beyond those that the ledger began, and none missing of those that it completed.
	explained := 0
	for call := range begun {
		made := strings.Count(changes.String(), call)
		if explained += made; made > begun[call] || made < completed[call] {
			t.Errorf("the engine got %d calls of %s, for %d executions, of which %d completed", made, call, begun[call], completed[call])
		}
	}
	if explained != strings.Count(changes.String(), "\n") {
		t.Error("some calls were of no action:", changes)
	}
	eventually(t, "every proposal is announced", func() bool {
		told := hook.heard("action_proposed")
		return !slices.ContainsFunc(state.Actions, func(a casebook.Action) bool {
			return a.Investigation != nil && !slices.ContainsFunc(told, func(e casebook.Event) bool { return e.Action == a.ID })
		})
	})
	s.thymus(0, "ledger", "verify")
	t.Logf("%d kills, %d decisions, %d calls to the engine, %d executions cut short", *kills, len(decided), explained, cutShort)
}

func TestWithAFullDiskNothingRunsUnrecorded(t *testing.T) {
	t.Parallel()
	s, hook := newSite(t), newReceiver(t)
	s.data = testneeds.SmallDisk(t, 4)
	worker := s.run("worker", "exec sleep 1d")
	s.engine.Do("pause", worker)
	a := s.once("--mode=approval").Actions[0]
	s.thymus(0, "action", "approve", a.ID, "--no-wait")

	// The disk fills once Patrol has started, between the approval and the execution.
	filler, sweeps := filepath.Join(s.data, "filler"), new(atomic.Int32)
	changes := s.watchChanges(func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/containers/json") && sweeps.Add(1) == 1 && os.WriteFile(filler, make([]byte, 5<<20), 0o600) == nil {
			t.Error("the disk is not full")
		}
	})
	d := startDaemon(t, s.command("patrol", "--mode=approval", "--addr=127.0.0.1:0", "--project", s.project, "--webhook", hook.url)).whenListening()
	eventually(t, "a person is told", func() bool { return len(hook.heard("patrol_trouble")) > 0 })
	if told := hook.heard("patrol_trouble")[0].Text; changes.String() != "" || !strings.Contains(told, "full") || d.status("GET", "/health", "") == http.StatusOK {
		t.Fatal(told, changes)
	}
	if err := os.Remove(filler); err != nil {
		t.Fatal(err)
	}
	s.awaitAction(worker, "verified")
	eventually(t, "Patrol is healthy again", func() bool { return d.status("GET", "/health", "") == http.StatusOK })
	if strings.Count(changes.String(), "\n") != 1 {
		t.Error(changes)
	}
}

func TestAnEditedLedgerIsDetected(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.token("first")
	s.token("second")
	export, file := s.thymus(0, "ledger", "export"), filepath.Join(t.TempDir(), "export.jsonl")
	lines := strings.SplitAfter(export, "\n")
	for text, status := range map[string]int{
		export: 0, strings.ReplaceAll(export, "\n", "\r\n"): 0, "\ufeff" + export: 0, "": 2,
		strings.Replace(export, "first", "other", 1): 1, lines[0] + lines[2]: 1, lines[0] + lines[1]: 1, export[:len(export)-9]: 1,
	} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		s.thymus(status, "ledger", "verify", file, "--head", s.state().Head.Hash)
	}

	file = filepath.Join(s.data, casebook.LedgerFile)
	data, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, bytes.Replace(data, []byte(`"subject":"first"`), []byte(`"subject":"other"`), 1), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	if out := s.thymus(1, "ledger", "verify") + s.thymus(2, "patrol", "--once"); strings.Count(out, "breaks at entry 1") != 2 {
		t.Error(out)
	}
}
