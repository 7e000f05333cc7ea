package stats

import "math"

// Wilson returns the share of successes with its Wilson score interval. With no trials it is 1, from 0 to 1.
func Wilson(successes, trials int) Interval {
	if trials == 0 {
		return Interval{1, 0, 1}
	}
	const z = 1.959963984540054
	n := float64(trials)
	p := float64(successes) / n
	centre, margin, scale := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n)), 1+z*z/n
	return Interval{p, max(0, (centre-margin)/scale), min(1, (centre+margin)/scale)}
}
