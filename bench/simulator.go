package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/immunoorg"
)

// inPython takes the steps a second that a script prints, as nanoseconds a step.
func inPython(ctx context.Context, name, script string, arguments ...string) measure {
	return measure{name, func() (float64, error) {
		out, err := exec.CommandContext(ctx, *python, slices.Concat([]string{script}, arguments, []string{fmt.Sprint(length.Seconds())})...).Output()
		if err != nil {
			return 0, fmt.Errorf("%w; does -python have what %s imports?", err, script)
		}
		rate, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
		return 1e9 / rate, err
	}}
}

func cartPole(ctx context.Context) measure {
	return inPython(ctx, "Gymnasium CartPole-v1", "bench/yardsticks.py", "cartpole")
}

func benchPython(ctx context.Context) error {
	measures := []measure{cartPole(ctx)}
	for _, job := range []string{"vector 2 1024", "vector 2 64", "vector 4 1024", "gym 2", "json 1", "json 4", "text 1"} {
		measures = append(measures, inPython(ctx, job, "bench/from_python.py", strings.Fields(job)...))
	}
	return compare("A step from Python: the interface, the level, and a batch's size", "ns", measures)
}

func benchSimulator(ctx context.Context) error {
	measures := []measure{cartPole(ctx)}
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
