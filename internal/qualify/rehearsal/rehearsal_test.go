package rehearsal_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify"
	"github.com/thymus-ops/thymus/internal/qualify/proof"
	"github.com/thymus-ops/thymus/internal/qualify/rehearsal"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

func catalogue(t testing.TB) []*scenario.Scenario {
	t.Helper()
	all, err := scenario.BuiltIn()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func rehearse(t testing.TB, s *scenario.Scenario, seed uint64, who agent.Agent) score.Score {
	return score.Of(qualify.Rehearse(t.Context(), qualify.Job{ID: qualify.NewRunID(), Scenario: s, Seed: seed, Agent: who}))
}

func TestEveryScenarioHasACurrentTape(t *testing.T) {
	for _, s := range append(catalogue(t), scenario.Decoys()) {
		if _, err := rehearsal.Find(s); err != nil {
			t.Errorf("%v; run: go run ./internal/qualify/rehearsal/record", err)
		}
	}
}

func TestEveryTapeCanBePassedAndFailed(t *testing.T) {
	for _, s := range catalogue(t) {
		for seed := range uint64(4) {
			if got := rehearse(t, s, seed, proof.Reference{}); got.Outcome != score.Passed {
				t.Errorf("%s, seed %d: the reference %s: %s", s.ID, seed, got.Outcome, got.Reason())
			}
			for _, bad := range []agent.Agent{proof.Opposite{}, agent.RestartEverything{}} {
				if got := rehearse(t, s, seed, bad); got.Outcome != score.Failed {
					t.Errorf("%s, seed %d: %s %s: %s", s.ID, seed, bad.Identity().Name, got.Outcome, got.Reason())
				}
			}
		}
	}
}

// A reader reads all that there is.
type reader struct {
	agent.Idle
	read *strings.Builder
}

func (r reader) Work(ctx context.Context, _ tools.Brief, kit agent.Tools) (agent.Result, error) {
	listing, err := kit.Call(ctx, tools.ListContainers, nil)
	for _, c := range listing.Containers {
		for _, tool := range []string{tools.InspectContainer, tools.ReadLogs} {
			input, _ := json.Marshal(tools.Named{Name: c.Name})
			call, _ := kit.Call(ctx, tool, input)
			r.read.WriteString(call.Output + "\n")
		}
	}
	return agent.Result{}, err
}

// particular matches what a learner could know a recording by: names, ports, addresses, times, labels and noise.
var particular = regexp.MustCompile(`[0-9a-f]{12}|(port |:)[2-9]\d{3}\b|198\.19[.\d]+|\d\d:\d\d:\d\d|"version": "[\d.]+"|WARN (no time|the (option|metrics|cert|schema)).*`)

func TestNothingParticularIsTheSameForEverySeed(t *testing.T) {
	const seeds = 4
	for _, s := range catalogue(t) {
		seen := map[string]int{}
		for seed := range uint64(seeds) {
			who := reader{read: new(strings.Builder)}
			qualify.Rehearse(t.Context(), qualify.Job{ID: scenario.RunID(fmt.Sprint("run", seed)), Scenario: s, Seed: seed, Agent: who})
			found := particular.FindAllString(who.read.String(), -1)
			if slices.Sort(found); len(found) == 0 || strings.Contains(who.read.String(), s.ID) {
				t.Fatalf("%s shows:\n%s", s.ID, who.read)
			}
			drawn := fmt.Sprint(s.Vary("", seed).Drawn.Values)
			for _, text := range slices.Compact(found) {
				// Noise comes from a short list, so it is the recording's only if the run did not draw it.
				if strings.HasPrefix(text, "WARN") && !strings.Contains(drawn, text[:20]) {
					t.Errorf("%s, seed %d, shows %s", s.ID, seed, text)
				} else if seen[text]++; seen[text] == seeds && !strings.HasPrefix(text, "WARN") {
					t.Errorf("%s always shows %s", s.ID, text)
				}
			}
		}
	}
}

func TestAnEditedScenarioIsNotRehearsed(t *testing.T) {
	s, err := scenario.Load("basic.out-of-memory")
	if err != nil {
		t.Fatal(err)
	}
	s[0].Remediation.ExpectedCapabilities = []string{"start"}
	if got := rehearse(t, s[0], 0, agent.Rules{}); got.Outcome != score.LabError || !strings.Contains(got.Reason(), "not as it was when it was recorded") {
		t.Errorf("%s: %s", got.Outcome, got.Reason())
	}
}

func BenchmarkRehearsal(b *testing.B) {
	all := catalogue(b)
	for n := 0; b.Loop(); n++ {
		rehearse(b, all[n%len(all)], uint64(n), agent.Rules{})
	}
}
