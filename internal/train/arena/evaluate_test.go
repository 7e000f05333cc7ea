package arena

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/immunoorg"
)

func onTestSeeds(t *testing.T, agent string, level int) Metrics {
	t.Helper()
	split, err := immunoorg.FindSplit("test")
	if err != nil {
		t.Fatal(err)
	}
	result, err := Evaluate(t.Context(), Series{immunoorg.Config{Level: level, Seed: split.First}, 1000}, Entrant{Name: agent})
	if err != nil {
		t.Fatal(err)
	}
	return result.Metrics
}

func TestTheExpertClearlyBeatsIdleAndRandom(t *testing.T) {
	for level := 1; level <= immunoorg.Levels; level++ {
		idle, random, expert := onTestSeeds(t, "idle", level), onTestSeeds(t, "random", level), onTestSeeds(t, "expert", level)
		if expert.TotalReward.Low < max(idle.TotalReward.High, random.TotalReward.High)+0.1 {
			t.Errorf("level %d: expert %v, idle %v, random %v", level, expert.TotalReward, idle.TotalReward, random.TotalReward)
		}
		if expert.ThreatsContainedRatio.Low < 0.95 || expert.Downtime.High > idle.Downtime.Low/2 {
			t.Errorf("level %d: expert contains %v with downtime %v; idle's is %v", level, expert.ThreatsContainedRatio, expert.Downtime, idle.Downtime)
		}
	}
}

// A change to the rules or to a player shows here as a shift in what the manual publishes.
func TestThePublishedBaselinesHold(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/training.md")
	if err != nil {
		t.Fatal(err)
	}
	for level := 1; level <= immunoorg.Levels; level++ {
		for _, agent := range AgentNames {
			m := onTestSeeds(t, agent, level)
			row := fmt.Sprintf("| %d | `%s` | %.3f ± %.3f | %.3f | %.1f | %.3f | %.1f |", level, agent, m.TotalReward.Mean, m.TotalReward.High-m.TotalReward.Mean,
				m.ThreatsContainedRatio.Mean, m.TimeToContainment.Mean, m.OrgEfficiency.Mean, m.Downtime.Mean)
			if !strings.Contains(string(manual), row) {
				t.Errorf("docs/training.md lacks the row\n%s", row)
			}
		}
	}
}

func TestResultsDoNotDependOnTheNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := onTestSeeds(t, "random", 2)
	runtime.GOMAXPROCS(8)
	if eight := onTestSeeds(t, "random", 2); one != eight {
		t.Errorf("%+v on one core, %+v on eight", one, eight)
	}
}

func TestDifficultyRisesWithLevel(t *testing.T) {
	for level := 2; level <= immunoorg.Levels; level++ {
		easier, harder := onTestSeeds(t, "expert", level-1), onTestSeeds(t, "expert", level)
		if harder.TotalReward.High >= easier.TotalReward.Low || harder.TimeToContainment.Mean <= easier.TimeToContainment.Mean {
			t.Errorf("level %d: %+v, after %+v", level, harder, easier)
		}
	}
}
