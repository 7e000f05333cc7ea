package report

import (
	"math"
	"strconv"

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

// Agents that are free, or of unknown cost, stand apart on either side of the plot.
const (
	freeColumn, unknownColumn, columnWidth = 120.0, 690.0, 100.0
	plotLeft, plotRight                    = 210.0, 590.0
	plotTop, plotBottom                    = 20.0, 260.0
)

func chartOf(s *pool.Summary) (c chart) {
	height := func(rate float64) float64 { return plotBottom - rate*(plotBottom-plotTop) }
	for i, label := range []string{"0%", "25%", "50%", "75%", "100%"} {
		c.Rates = append(c.Rates, tick{height(float64(i) / 4), label})
	}
	var place func(cost *float64) float64
	place, c.Costs = costAxis(s.Agents)
	crowds := map[float64][]int{}
	for i := range s.Agents {
		if a := &s.Agents[i]; a.Runs > 0 {
			x := place(a.CostPerRunUSD)
			crowds[x] = append(crowds[x], len(c.Points))
			c.Points = append(c.Points, point{i + 1, a, Dollars(a.CostPerRunUSD), x, height(a.PassRate.Mean), height(a.PassRate.Low), height(a.PassRate.High)})
		}
	}
	for _, column := range []float64{freeColumn, unknownColumn} {
		n := float64(len(crowds[column]))
		for i, p := range crowds[column] {
			c.Points[p].X += (float64(i) - (n-1)/2) * min(24, columnWidth/n)
		}
	}
	return c
}

// costAxis is logarithmic, since models' prices differ a thousandfold.
func costAxis(agents []pool.Standing) (place func(cost *float64) float64, ticks []tick) {
	least, most := math.Inf(1), math.Inf(-1)
	for _, a := range agents {
		if cost := a.CostPerRunUSD; cost != nil && *cost > 0 {
			least, most = min(least, math.Floor(math.Log10(*cost))), max(most, math.Floor(math.Log10(*cost))+1)
		}
	}
	if least > most {
		least, most = -3, 0
	}
	at := func(power float64) float64 { return plotLeft + (power-least)/(most-least)*(plotRight-plotLeft) }
	for power := least; power <= most; power += math.Ceil((most - least) / 5) {
		ticks = append(ticks, tick{at(power), "$" + strconv.FormatFloat(math.Pow10(int(power)), 'f', max(0, -int(power)), 64)})
	}
	return func(cost *float64) float64 {
		switch {
		case cost == nil:
			return unknownColumn
		case *cost <= 0:
			return freeColumn
		}
		return at(math.Log10(*cost))
	}, append(ticks, tick{freeColumn, "free"}, tick{unknownColumn, unknown})
}
