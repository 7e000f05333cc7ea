package immunoorg_test

import (
	"fmt"
	"testing"

	. "github.com/thymus-ops/thymus/immunoorg"
)

// benchmarkSteps times random legal play: drawing the move, the step with its observation, the
// view if there is one, and a reset with a new seed whenever an episode ends.
func benchmarkSteps(b *testing.B, view func(*Episode, []byte) []byte) {
	for level := 1; level <= Levels; level++ {
		b.Run(fmt.Sprint("level", level), func(b *testing.B) {
			var rendered []byte
			config := Config{Level: level}
			e, sampler := start(b, config), NewSampler(1)
			b.ReportAllocs()
			for b.Loop() {
				if e.Done() {
					config.Seed++
					if err := e.Reset(config); err != nil {
						b.Fatal(err)
					}
				}
				if _, err := e.Step(sampler.Draw(e.Observation())); err != nil {
					b.Fatal(err)
				}
				if view != nil {
					rendered = view(e, rendered[:0])
				}
			}
		})
	}
}

func BenchmarkStep(b *testing.B)     { benchmarkSteps(b, nil) }
func BenchmarkStepJSON(b *testing.B) { benchmarkSteps(b, (*Episode).AppendJSON) }
func BenchmarkStepText(b *testing.B) { benchmarkSteps(b, (*Episode).AppendText) }

func start(tb testing.TB, c Config) *Episode {
	tb.Helper()
	e, err := New(c)
	if err != nil {
		tb.Fatal(err)
	}
	return e
}
