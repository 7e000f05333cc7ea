package immunoorg_test

import (
	"fmt"
	"iter"
	"testing"

	. "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/stats"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

// A position is a moment that the expert reached in a generated world.
type position struct {
	episode *Episode
	expert  arena.Expert
	chosen  Action
}

func (p position) String() string {
	c := p.episode.Config()
	return fmt.Sprintf("level %d, seed %d, time %d", c.Level, c.Seed, p.episode.Observation().Time)
}

func positions(t *testing.T) iter.Seq[position] {
	return func(yield func(position) bool) {
		for seed := range uint64(3000) {
			e, expert := start(t, Config{Seed: seed, Level: 2 + int(seed%3)}), arena.Expert{}
			for o := e.Observation(); !o.Done && o.Time < 60; {
				p := position{episode: e, expert: expert}
				if p.chosen = expert.Act(o); !yield(p) {
					return
				}
				step(t, e, p.chosen)
			}
		}
	}
}

// gain is what playing a earns over playing b, on the luck numbered from first. After either, the
// expert plays on without a's kind, so the chance does not come again.
func (p position) gain(t *testing.T, a, b Action, first, draws int) stats.Interval {
	var gains stats.Sample
	for n := first; n < first+draws; n++ {
		var returns [2]float64
		for i, move := range [...]Action{a, b} {
			e, expert := p.episode.Relucked(n), p.expert
			expert.Banned = SetOf(a.Kind)
			step(t, e, move)
			if _, err := arena.Play(e, &expert); err != nil {
				t.Fatal(err)
			}
			returns[i] = e.Outcome().TotalReward
		}
		gains.Add(returns[0] - returns[1])
	}
	return gains.Interval(-1, 1)
}

// clearly reports whether the gain has the given sign. Many candidates are screened, so the verdict
// comes from fresh luck and wants two full margins, about four standard errors.
func (p position) clearly(t *testing.T, sign float64, a, b Action) (float64, bool) {
	screen := p.gain(t, a, b, 0, 6)
	if sign*screen.Mean <= (screen.High-screen.Low)/4 {
		return 0, false
	}
	g := p.gain(t, a, b, 100, 100)
	return g.Mean, sign*g.Mean > max(g.High-g.Low, 1e-4)
}

// candidate proposes a move of the kind: the expert's own where it made one, and now and then a random one.
func (p position) candidate(k Kind, sampler *Sampler) (Action, bool) {
	if p.chosen.Kind == k {
		return p.chosen, true
	}
	for range 3 {
		if a := sampler.Draw(p.episode.Observation()); a.Kind == k {
			return a, true
		}
	}
	return Action{}, false
}

// A move is right if it beats both waiting and what the expert would do without it. It hurts if waiting beats it.
func TestEachActionIsRightSomewhereAndHurtsSomewhere(t *testing.T) {
	for k := BlockPort; int(k) < Kinds; k++ {
		t.Run(k.String(), func(t *testing.T) {
			t.Parallel()
			right, hurts, sampler := false, false, NewSampler(uint64(k))
			for p := range positions(t) {
				a, ok := p.candidate(k, sampler)
				if !ok {
					continue
				}
				if !hurts {
					var loss float64
					if loss, hurts = p.clearly(t, -1, a, Action{}); hurts {
						t.Logf("hurts at %s: %+.4f", p, loss)
					}
				}
				if !right {
					right = p.isRight(t, a)
				}
				if right && hurts {
					return
				}
			}
			t.Errorf("found it right: %v; found it hurting: %v", right, hurts)
		})
	}
}

func (p position) isRight(t *testing.T, a Action) bool {
	without := p.expert
	without.Banned = SetOf(a.Kind)
	other := without.Act(p.episode.Observation())
	overOther, ok := p.clearly(t, 1, a, other)
	if !ok {
		return false
	}
	overWaiting, ok := p.clearly(t, 1, a, Action{})
	if ok {
		t.Logf("right at %s: %+.4f over waiting, %+.4f over %s", p, overWaiting, overOther, other.Kind)
	}
	return ok
}
