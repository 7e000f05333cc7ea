package stats

import (
	"math"
	"testing"
)

func TestInterval(t *testing.T) {
	for _, c := range []struct {
		name        string
		values      []float64
		least, most float64
		want        Interval
	}{
		// t(4) is 2.776445, and the standard error is 0.707107.
		{"textbook", []float64{1, 2, 3, 4, 5}, 0, 10, Interval{3, 1.036757, 4.963243}},
		{"cut to the range", []float64{0, 1}, 0, 1, Interval{0.5, 0, 1}},
		{"one value", []float64{4}, 0, 50, Interval{4, 0, 50}},
		{"no spread", []float64{2, 2, 2}, 0, 10, Interval{2, 2, 2}},
	} {
		var first, second Sample
		for i, x := range c.values {
			if i < 2 {
				first.Add(x)
			} else {
				second.Add(x)
			}
		}
		first.Merge(second)
		got := first.Interval(c.least, c.most)
		if math.Abs(got.Mean-c.want.Mean)+math.Abs(got.Low-c.want.Low)+math.Abs(got.High-c.want.High) > 1e-5 {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestWilson(t *testing.T) {
	for _, c := range []struct {
		successes, trials int
		low, high         float64
	}{{0, 0, 0, 1}, {21, 21, 0.8454, 1}, {22, 22, 0.8513, 1}, {30, 30, 0.8865, 1}, {0, 10, 0, 0.2775}, {5, 10, 0.2366, 0.7634}} {
		if got := Wilson(c.successes, c.trials); math.Abs(got.Low-c.low) > 1e-4 || math.Abs(got.High-c.high) > 1e-4 {
			t.Errorf("%d of %d: %+v", c.successes, c.trials, got)
		}
	}
}
