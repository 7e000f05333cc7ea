package stats

import "math"

// z is the normal quantile of a 95% interval.
const z = 1.959963984540054

// Wilson returns the share of successes with its Wilson score interval. With no trials it is 0, from 0 to 1.
func Wilson(successes, trials int) Interval {
	if trials == 0 {
		return Interval{0, 0, 1}
	}
	n := float64(trials)
	p := float64(successes) / n
	centre, margin, scale := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n)), 1+z*z/n
	return Interval{p, max(0, (centre-margin)/scale), min(1, (centre+margin)/scale)}
}

// AllOf estimates the chance that k trials all succeed, without bias. It needs at least k trials.
func AllOf(k, successes, trials int) float64 {
	chance := 1.0
	for i := range k {
		chance *= float64(max(0, successes-i)) / float64(trials-i)
	}
	return chance
}

// A Rate is the successes in some trials, of which there is at least one.
type Rate struct{ Successes, Trials int }

// Share returns the share of successes.
func (r Rate) Share() float64 { return float64(r.Successes) / float64(r.Trials) }

// MeanDifference returns the mean of a[i] − b[i] over some pairs of rates. Its bounds are those of a
// stratified score test: the differences that would not be rejected, each with the variance that it implies.
func MeanDifference(a, b []Rate) Interval {
	var mean, slack float64 // slack is half the step of one trial, without which a few would seem to prove too much
	n := float64(len(a))
	for i := range a {
		mean += a[i].Share() - b[i].Share()
		slack += 0.5 / (n * n * float64(min(a[i].Trials, b[i].Trials)))
	}
	mean /= n
	bound := func(outside float64) float64 {
		inside := mean
		for range 40 {
			middle, variance := (inside+outside)/2, 0.0
			for i := range a {
				variance += varianceAt(middle, a[i], b[i]) / (n * n)
			}
			if math.Abs(middle-mean)-slack <= z*math.Sqrt(variance) {
				inside = middle
			} else {
				outside = middle
			}
		}
		return outside
	}
	return Interval{mean, bound(-1), bound(1)}
}

// varianceAt is that of a − b if the true rates differ so, and are otherwise as the trials suggest.
func varianceAt(difference float64, a, b Rate) float64 {
	na, nb := float64(a.Trials), float64(b.Trials)
	pb := (float64(a.Successes+b.Successes) - difference*na) / (na + nb)
	pb = min(max(pb, 0, -difference), 1, 1-difference)
	pa := pb + difference
	return (pa*(1-pa)/na + pb*(1-pb)/nb) * (na + nb) / (na + nb - 1)
}
