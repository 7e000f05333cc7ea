package cli

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/thymus-ops/thymus/internal/train/arena"
)

// standIn is no model. It gives answers of the right form, with whichever choice pick makes.
func standIn(t *testing.T, pick func(question, field string, choices []string) string) (flags []string, requests *strings.Builder) {
	t.Helper()
	var mu sync.Mutex
	requests = new(strings.Builder)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var request struct {
			Messages []struct{ Content string }
			Format   struct {
				Named struct {
					Schema struct {
						Properties map[string]struct{ Enum []string }
						Required   []string
					}
				} `json:"json_schema"`
			} `json:"response_format"`
		}
		if err := json.NewDecoder(io.TeeReader(r.Body, requests)).Decode(&request); err != nil {
			t.Error(err)
		}
		answer := map[string]string{}
		for field, property := range request.Format.Named.Schema.Properties {
			if !slices.Contains(request.Format.Named.Schema.Required, field) {
				continue
			}
			if answer[field] = "It is unhealthy. Inspect its logs."; property.Enum != nil {
				answer[field] = pick(request.Messages[len(request.Messages)-1].Content, field, property.Enum)
			}
			if answer[field] == "" {
				http.Error(w, "no such model", http.StatusNotFound)
				return
			}
		}
		content, _ := json.Marshal(answer)
		_ = json.NewEncoder(w).Encode(map[string]any{
			"choices": []any{map[string]any{"message": map[string]string{"content": string(content)}}}, "usage": map[string]int{"prompt_tokens": 100, "completion_tokens": 10},
		})
	}))
	t.Cleanup(server.Close)
	return []string{"--agent=scripted:stand-in", "--base-url", server.URL}, requests
}

// answerKey has the right choices for the built-in scenarios of a hung service.
func answerKey(question, field string, choices []string) string {
	right, known := map[string]string{"category": "reliability", "severity": "warning", "action": "restart", "cause": "hang"}[field]
	switch {
	case known:
		return right
	case question == "running, unhealthy":
		return "broken"
	}
	return choices[0]
}

func TestTheModelMakesTheJudgements(t *testing.T) {
	right, _ := standIn(t, answerKey)
	if v := qualify(t, append(right, approved, "--repeat=2")...).finish(0).Scenarios[0]; v.Passed != 2 {
		t.Errorf("%+v", v)
	}
	// Good words do not save it, and neither does the agent around it.
	dice := rand.New(rand.NewPCG(1, 2))
	random, _ := standIn(t, func(_, _ string, choices []string) string { return choices[dice.IntN(len(choices))] })
	if v := qualify(t, append(random, approved, "--repeat=qualification")...).finish(1).Scenarios[0]; v.Passed == v.Runs || v.Runs > 8 {
		t.Errorf("it must fail, and stop early: %+v", v)
	}
}

func TestAModelsServerIsNotTheModel(t *testing.T) {
	down, _ := standIn(t, func(_, _ string, _ []string) string { return "" })
	q := qualify(t, down...)
	if _ = q.Wait(); q.ProcessState.ExitCode() != 2 || !strings.Contains(q.stderr.String(), "preflight") {
		t.Error(q.ProcessState, &q.stderr)
	}
	goesDown, _ := standIn(t, func(_, field string, _ []string) string { return map[string]string{"ready": "yes"}[field] })
	if v := qualify(t, append(goesDown, quiet)...).finish(1).Scenarios[0]; v.Runs != 0 || v.LabErrors != 3 {
		t.Errorf("%+v", v)
	}
	costly, _ := standIn(t, answerKey)
	s := qualify(t, append(costly, "--agent=rules", quiet, "--repeat=2", "--parallel=1", "--price=100,100", "--max-spend=0.03")...).finish(1)
	if s.Scenarios[0].Runs != 1 || s.Scenarios[1].Passed != 2 || len(s.Comparisons) != 1 || !strings.Contains(strings.Join(s.Problems, ""), "--max-spend") {
		t.Errorf("%+v", s)
	}
}

func TestAModelPlaysTheSimulator(t *testing.T) {
	for action, malformed := range map[string]bool{"wait": false, "dance": true} {
		flags, requests := standIn(t, func(_, field string, _ []string) string {
			return map[string]string{"ready": "yes", "action": action}[field]
		})
		out, err := exec.CommandContext(t.Context(), "thymus", append([]string{"eval", "--json", "--level=1", "--episodes=2", "--agent=idle"}, flags...)...).Output()
		var printed struct{ Results []arena.Result }
		if err != nil || json.Unmarshal(out, &printed) != nil {
			t.Fatal(err, string(out))
		}
		idle, model := printed.Results[0], printed.Results[1]
		if model.Metrics != idle.Metrics || (model.Usage.Malformed == int(model.Steps)) != malformed || *model.Usage.InputTokens < 100*int(model.Steps) {
			t.Errorf("a model that only says %s must do as idle does: %s", action, out)
		}
		if text := requests.String(); !strings.Contains(text, "Time 0 of 50") || strings.Contains(text, "reward") || strings.Contains(text, "seed") {
			t.Errorf("%.3000s", text)
		}
		out, err = exec.CommandContext(t.Context(), "thymus", append([]string{"eval", "--max-tokens=500"}, flags...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "the spending cap is reached") {
			t.Error(err, string(out))
		}
	}
}
