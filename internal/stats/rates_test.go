package stats

import (
	"math/rand/v2"
	"testing"
)

func TestAllOfAndP95(t *testing.T) {
	if AllOf(2, 3, 4) != 0.5 || AllOf(3, 2, 4) != 0 || AllOf(22, 22, 22) != 1 {
		t.Error(AllOf(2, 3, 4), AllOf(3, 2, 4), AllOf(22, 22, 22))
	}
	for n, want := range map[int]int{1: 0, 19: 18, 20: 18, 22: 20, 100: 94} {
		if got := P95(rand.New(rand.NewPCG(1, 2)).Perm(n)); got != want {
			t.Errorf("of 0 to %d: %d", n-1, got)
		}
	}
}

func TestTheIntervalOfADifferenceHoldsTheTruth(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	draw := func(rate float64, runs int) Rate {
		passes := 0
		for range runs {
			if dice.Float64() < rate {
				passes++
			}
		}
		return Rate{passes, runs}
	}
	const experiments = 2000
	for _, c := range []struct {
		scenarios, runs int
		rate, gap       float64
	}{{1, 22, 0.9, 0}, {1, 22, 0.95, 0.4}, {10, 1, 0.5, 0}, {10, 1, 0.9, 0.3}, {10, 3, 0.5, 0}, {60, 1, 0.5, 0}, {60, 2, 0.8, 0.2}, {10, 22, 0.99, 0.1}} {
		missed := 0
		for range experiments {
			var a, b []Rate
			for range c.scenarios {
				a, b = append(a, draw(c.rate, c.runs)), append(b, draw(c.rate-c.gap, c.runs))
			}
			if d := MeanDifference(a, b); d.Low > c.gap || d.High < c.gap {
				missed++
			}
		}
		if missed > experiments*5/100 {
			t.Errorf("%+v: %d of %d", c, missed, experiments)
		}
	}
	apart, alike := MeanDifference([]Rate{{22, 22}}, []Rate{{11, 22}}), MeanDifference([]Rate{{22, 22}}, []Rate{{22, 22}})
	if apart.Low < 0.2 || apart.High > 0.8 || alike.Low > -0.1 || alike.High > 0.25 || MeanDifference([]Rate{{3, 3}, {3, 3}}, []Rate{{0, 1}, {0, 1}}).Low > 0 {
		t.Error(apart, alike)
	}
}
