package arena

import (
	"math/rand/v2"
	"runtime"
	"testing"

	sim "github.com/thymus-ops/thymus/immunoorg"
)

func TestASearchClimbsOnTrainingSeedsAlone(t *testing.T) {
	cripples := sim.SetOf(sim.ScanLogs, sim.DeployPatch, sim.RestoreBackup)
	s := Search[sim.KindSet]{
		Config: sim.Config{Level: 1, Seed: 3}, Episodes: 20_000, Starts: []sim.KindSet{cripples},
		Mutate: func(banned sim.KindSet, dice *rand.Rand) sim.KindSet { return banned ^ 2<<dice.IntN(8) },
		Strategy: func(banned sim.KindSet) Strategy {
			return func(e *sim.Episode, _ int) (float64, error) {
				if e.Config().Seed >= sim.TrainingSeeds {
					t.Error("it played a held-out seed")
				}
				return Play(e, &Expert{Style: Style{Banned: banned}})
			}
		},
	}
	best, played, err := s.Run(t.Context())
	if err != nil || played < s.Episodes || best.Has(sim.ScanLogs) || best.Has(sim.DeployPatch) {
		t.Errorf("%b after %d episodes: %v", best, played, err)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	if again, playedAgain, _ := s.Run(t.Context()); again != best || playedAgain != played {
		t.Error("it depends on the number of cores")
	}
}
