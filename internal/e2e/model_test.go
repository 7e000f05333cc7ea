package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
)

func TestAQuietHostCallsNoModelAndADeadModelIsNotAllClear(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var calls atomic.Int32
	// It is no model: it passes the preflight, and then refuses everything.
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) > 1 {
			http.Error(w, "no such model", http.StatusNotFound)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": map[string]string{"content": `{"ready": "yes"}`}}}})
	}))
	defer standIn.Close()
	web := s.service("web")
	s.run("finished", "true")
	s.awaitHealth(web, "healthy")
	token, d := s.token("metrics", "--read-only"), s.patrol("--sweep=1s", "--agent=scripted:stand-in", "--base-url", standIn.URL)
	time.Sleep(3 * time.Second)
	if _, metrics := d.call("GET", "/metrics", "", "Authorization", "Bearer "+token); calls.Load() != 1 || !strings.Contains(metrics, "thymus_patrol_containers 2\n") {
		t.Fatal(calls.Load(), metrics)
	}
	s.hang(web)
	eventually(t, "it says that it cannot judge", func() bool { return d.status("GET", "/health", "") == http.StatusServiceUnavailable })
	if _, status := d.call("GET", "/api/status", "", "Authorization", "Bearer "+token); !strings.Contains(status, "cannot judge what is wrong: "+web) {
		t.Error(status)
	}
}

func TestAnAgentThatReportsNothingIsNotAllClear(t *testing.T) {
	t.Parallel()
	s, hook := newSite(t), newReceiver(t)
	job := s.run("job", "exit 3")
	s.engine.Do("wait", job)
	out := s.thymus(0, "patrol", "--once", "--project", s.project, "--agent=idle", "--webhook", hook.url)
	if told := hook.heard(casebook.Unreported); len(told) != 1 || !strings.Contains(told[0].Text, job) || !strings.Contains(out, job) {
		t.Error(told, out)
	}
}

func TestAClaimWithNoEvidenceIsRefusedOnRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	web, job := s.service("web"), s.run("job", "exit 3")
	s.awaitHealth(web, "healthy")
	// This agent says that every container is down.
	summary := s.once("--agent=restart-everything", "--mode=approval")
	if export := s.thymus(0, "ledger", "export"); resources(summary.Findings) != job || !strings.Contains(export, casebook.AgentRefused) || !strings.Contains(export, "refused: "+web) {
		t.Error(export)
	}
}
