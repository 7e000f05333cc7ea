// Package evolve searches for the reorganisations that help a company most, against an attacker that
// evolves too. The expert answers every attack, so what differs between candidates is the org chart alone.
package evolve

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	sim "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

// An Evolution is a search to run. Its result depends on its fields alone.
type Evolution struct {
	Company     sim.Company // with its Level set
	Generations int
	MaxChanges  int
	Episodes    int // that each org chart plays in a generation
	Judged      int // test seeds for each reported figure
	Seed        uint64
}

// A Generation is how the best of each side stand.
type Generation struct {
	Number  int     `json:"number"`
	Gain    float64 `json:"gain"`    // of the best org chart over today's, on that generation's seeds
	Hardest float64 `json:"hardest"` // the reward that the best attacker leaves to the best org chart
}

// The size of each side.
const (
	charts    = 16
	attackers = 8
)

// Effort returns about how many episodes Run plays.
func (ev *Evolution) Effort() int {
	return ev.Generations*ev.Episodes*(charts+3+5*attackers/4) + ev.Judged*(2*HardWorlds+6+3*ev.MaxChanges)
}

// A chart is today's org chart after some changes.
type chart []sim.Action

// An attacker is a choice of campaigns, and the world that has them.
type attacker struct {
	campaigns []sim.CampaignPlan
	world     *sim.World
}

type search struct {
	*Evolution
	dice      *rand.Rand
	ordinary  attacker // whose campaigns each seed draws
	start     *sim.Observation
	champions []attacker // of each generation, so that the defence cannot forget them
}

// Run evolves both sides on training seeds, chooses on validation seeds, and reports on test seeds.
func (ev *Evolution) Run(ctx context.Context, progress func(Generation)) (*Report, error) {
	s := &search{Evolution: ev, dice: rand.New(rand.NewPCG(ev.Seed, 0))}
	var err error
	if s.ordinary, err = s.attackerWith(ev.Company.Campaigns); err != nil {
		return nil, err
	}
	first, err := sim.New(sim.Config{World: s.ordinary.world, Level: ev.Company.Level})
	if err != nil {
		return nil, err
	}
	s.start = first.Observation()

	defence, offence := []chart{nil}, []attacker{s.anyAttacker()}
	var history []Generation
	for n := 1; n <= ev.Generations; n++ {
		seed, g := s.dice.Uint64N(sim.TrainingSeeds/2), Generation{Number: n}
		if offence, g.Hardest, err = s.attack(ctx, offence, defence[0]); err != nil {
			return nil, err
		}
		s.champions = append(s.champions, offence[0])

		opponents := s.opponents()
		today, err := s.play(ctx, nil, opponents, seed, ev.Episodes)
		if err != nil {
			return nil, err
		}
		defence, g.Gain, err = breed(s, defence, charts, s.mutateChart, func(c chart) (float64, error) {
			returns, err := s.play(ctx, c, opponents, seed, ev.Episodes)
			return returns.Mean() - today.Mean(), err
		})
		if err != nil {
			return nil, err
		}
		progress(g)
		history = append(history, g)
	}
	return s.report(ctx, defence, history)
}

// attack breeds one generation of attackers against an org chart, and returns the least reward that they leave it.
func (s *search) attack(ctx context.Context, offence []attacker, c chart) ([]attacker, float64, error) {
	seed := s.dice.Uint64N(sim.TrainingSeeds / 2)
	offence, best, err := breed(s, offence, attackers, s.mutateAttacker, func(a attacker) (float64, error) {
		returns, err := s.play(ctx, c, []attacker{a}, seed, s.Episodes/4)
		return -returns.Mean(), err
	})
	return offence, -best, err
}

// breed fills a population with the survivors' mutants, and returns its best third, best first, with the best fitness.
func breed[G any](s *search, survivors []G, size int, mutate func(G) G, fitness func(G) (float64, error)) ([]G, float64, error) {
	type scored struct {
		genome  G
		fitness float64
	}
	all := make([]scored, size)
	for i := range all {
		var err error
		if i < len(survivors) {
			all[i].genome = survivors[i]
		} else {
			all[i].genome = mutate(survivors[s.dice.IntN(len(survivors))])
		}
		if all[i].fitness, err = fitness(all[i].genome); err != nil {
			return nil, 0, err
		}
	}
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.fitness, a.fitness) })
	best := make([]G, size/3)
	for i := range best {
		best[i] = all[i].genome
	}
	return best, all[0].fitness, nil
}

// opponents are half ordinary attackers, so that the defence cannot live on guessing the champions' flaws.
func (s *search) opponents() []attacker {
	evolved := []attacker{s.champions[len(s.champions)-1]}
	for range 3 {
		evolved = append(evolved, s.champions[s.dice.IntN(len(s.champions))])
	}
	return append(slices.Repeat([]attacker{s.ordinary}, len(evolved)), evolved...)
}

// play shares consecutive seeds out among the opponents.
func (s *search) play(ctx context.Context, c chart, opponents []attacker, seed uint64, episodes int) (all arena.Returns, err error) {
	for i, a := range opponents {
		world, err := a.world.After(c)
		if err != nil {
			return nil, err
		}
		first := sim.Config{World: world, Level: s.Company.Level, Seed: seed + uint64(len(all))}
		returns, err := arena.Series{First: first, Episodes: episodes*(i+1)/len(opponents) - len(all)}.Returns(ctx, arena.ExpertAgent.Play)
		if err != nil {
			return nil, err
		}
		all = append(all, returns...)
	}
	return all, nil
}
