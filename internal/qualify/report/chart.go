package report

import (
	"math"

	"github.com/thymus-ops/thymus/internal/qualify/pool"
)

// A chart places agents by cost and pass rate, in the units of the page's SVG.
type chart struct {
	Points       []point
	Costs, Rates []tick
}

type point struct {
	Number          int
	Agent           *pool.Standing
	Cost            string
	X, Y, Low, High float64
}

type tick struct {
	At    float64
	Label string
}

// The plot's edges. Agents of unknown cost stand apart, to the right.
const (
	plotLeft, plotRight, plotUnknown = 90.0, 540.0, 640.0
	plotTop, plotBottom              = 20.0, 260.0
)

func chartOf(s *pool.Summary) (c chart) {
	height := func(rate float64) float64 { return plotBottom - rate*(plotBottom-plotTop) }
	dearest := 0.0
	for _, a := range s.Agents {
		if a.CostPerRunUSD != nil {
			dearest = max(dearest, *a.CostPerRunUSD)
		}
	}
	most := 0.01
	if dearest > 0 {
		unit := math.Pow(10, math.Floor(math.Log10(dearest)))
		most = math.Ceil(dearest/unit) * unit
	}
	for i, label := range []string{"0%", "25%", "50%", "75%", "100%"} {
		share := float64(i) / 4
		c.Rates, c.Costs = append(c.Rates, tick{height(share), label}), append(c.Costs, tick{plotLeft + share*(plotRight-plotLeft), Dollars(new(share * most))})
	}
	c.Costs = append(c.Costs, tick{plotUnknown, unknown})

	crowd := map[float64]float64{}
	for i := range s.Agents {
		a, x := &s.Agents[i], plotUnknown
		if a.Runs == 0 {
			continue
		}
		if a.CostPerRunUSD != nil {
			x = plotLeft + *a.CostPerRunUSD/most*(plotRight-plotLeft)
		}
		// Agents of one cost, as all free ones are, stand side by side.
		beside := crowd[x]
		crowd[x] += 22
		c.Points = append(c.Points, point{i + 1, a, Dollars(a.CostPerRunUSD), x + beside, height(a.PassRate.Mean), height(a.PassRate.Low), height(a.PassRate.High)})
	}
	return c
}
