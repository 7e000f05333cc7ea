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
type Sample struct{ N, Mean, Squares float64 }

// Add adds one value.
func (s *Sample) Add(x float64) { s.Merge(Sample{N: 1, Mean: x}) }

// Merge adds all the values of another sample.
func (s *Sample) Merge(other Sample) {
	if other.N == 0 {
		return
	}
	n, gap := s.N+other.N, other.Mean-s.Mean
	s.Squares += other.Squares + gap*gap*s.N*other.N/n
	s.Mean += gap * other.N / n
	s.N = n
}

// Interval returns the mean with Student's t interval, cut to the range that the values can take.
// Fewer than two values say nothing about spread, so they give the whole range.
func (s *Sample) Interval(least, most float64) Interval {
	if s.N < 2 {
		return Interval{s.Mean, least, most}
	}
	degrees := s.N - 1
	x := mathext.InvRegIncBeta(degrees/2, 0.5, 0.05)
	margin := math.Sqrt(degrees*(1-x)/x) * math.Sqrt(s.Squares/degrees/s.N)
	return Interval{s.Mean, max(least, s.Mean-margin), min(most, s.Mean+margin)}
}

// P95 returns the least of some values that 95% of them do not exceed, or 0 if there are none.
func P95[T int | float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[(95*len(values)+99)/100-1]
}
