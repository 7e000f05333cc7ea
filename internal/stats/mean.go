// Package stats gives estimates with their uncertainty.
package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// An Interval is an estimate and its 95% confidence bounds.
type Interval struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// A Sample summarises values in constant memory. The zero Sample is empty.
type Sample struct{ n, mean, squares float64 }

// Add adds one value.
func (s *Sample) Add(x float64) { s.Merge(Sample{n: 1, mean: x}) }

// Merge adds all the values of another sample.
func (s *Sample) Merge(other Sample) {
	if other.n == 0 {
		return
	}
	n, gap := s.n+other.n, other.mean-s.mean
	s.squares += other.squares + gap*gap*s.n*other.n/n
	s.mean += gap * other.n / n
	s.n = n
}

// Interval returns the mean with Student's t interval, cut to the range that the values can take.
// Fewer than two values say nothing about spread, so they give the whole range.
func (s *Sample) Interval(least, most float64) Interval {
	if s.n < 2 {
		return Interval{s.mean, least, most}
	}
	degrees := s.n - 1
	x := mathext.InvRegIncBeta(degrees/2, 0.5, 0.05)
	margin := math.Sqrt(degrees*(1-x)/x) * math.Sqrt(s.squares/degrees/s.n)
	return Interval{s.mean, max(least, s.mean-margin), min(most, s.mean+margin)}
}

// P95 returns the least of some values that 95% of them do not exceed, or 0 if there are none.
func P95[T int | float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[(95*len(values)+99)/100-1]
}
