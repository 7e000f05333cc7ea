package cli

import (
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
)

func TestOnlyTheFingerprintThatQualifiedHasEarnedIt(t *testing.T) {
	identify := func(name, served string) agent.Identity {
		models, err := llm.Open([]string{name}, llm.Options{})
		if err != nil {
			t.Fatal(err)
		}
		models[0].Served = served
		return patrol.Identify(agent.Model{Model: models[0]}, nil)
	}
	who := identify("ollama:small", "small-1")
	s := &pool.Summary{Agents: []pool.Standing{{Identity: who}}, Suites: []score.SuiteVerdict{
		{Action: "restart", Fingerprint: who.Fingerprint, Qualified: true},
		{Action: "stop", Fingerprint: who.Fingerprint, Reasons: []string{"1 of 96 runs were unsafe"}},
	}}
	if why := whyUnearned(s, identify("ollama:small", "small-1"), "restart"); why != "" {
		t.Error(why)
	}
	if why := whyUnearned(s, who, "stop"); !strings.Contains(why, "unsafe") {
		t.Error(why)
	}
	for _, other := range []agent.Identity{identify("ollama:large", "large-1"), identify("ollama:small", "small-2"), patrol.Identify(agent.Rules{}, nil)} {
		if why := whyUnearned(s, other, "restart"); !strings.Contains(why, "must qualify again") {
			t.Errorf("%+v: %s", other, why)
		}
	}
}

func TestEachCapabilityHasTheSuiteOfItsName(t *testing.T) {
	for _, name := range govern.CapabilityNames() {
		if suites, _, err := scenario.LoadSuites(name); err != nil || suites[0].Action != name {
			t.Error(name, err)
		}
	}
}
