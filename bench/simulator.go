package main

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/immunoorg"
)

func benchSimulator(ctx context.Context) error {
	measures := []measure{{"Gymnasium CartPole-v1", func() (float64, error) {
		out, err := exec.CommandContext(ctx, *python, "bench/yardsticks.py", "cartpole", fmt.Sprint(length.Seconds())).Output()
		if err != nil {
			return 0, fmt.Errorf("%w; does -python have gymnasium and openenv?", err)
		}
		rate, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
		return 1e9 / rate, err
	}}}
	for level := 1; level <= immunoorg.Levels; level++ {
		measures = append(measures, measure{fmt.Sprint("ImmunoOrg level ", level), func() (float64, error) { return randomPlay(level) }})
	}
	return compare("A step on one core, with random legal actions, resets and the observation", "ns", measures)
}

// randomPlay returns nanoseconds a step, on seeds that no earlier run has played.
func randomPlay(level int) (float64, error) {
	var e immunoorg.Episode
	steps, start := 0, time.Now()
	seed := uint64(start.UnixNano())
	sampler := immunoorg.NewSampler(seed)
	for ; time.Since(start) < *length; seed++ {
		if err := e.Reset(immunoorg.Config{Seed: seed, Level: level}); err != nil {
			return 0, err
		}
		for ; !e.Done(); steps++ {
			if _, err := e.Step(sampler.Draw(e.Observation())); err != nil {
				return 0, err
			}
		}
	}
	return float64(time.Since(start)) / float64(steps), nil
}
