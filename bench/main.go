// Command bench measures Thymus beside its yardsticks, as ratios in one run. It needs Linux, and a
// Python with the immunoorg package. Run it from the root of the repository.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"
)

var (
	python       = flag.String("python", "python3", "a Python that has the immunoorg package")
	rounds       = flag.Int("rounds", 9, "times that each figure is taken, in turn with its yardstick, for up to three minutes; the median is reported")
	length       = flag.Duration("length", time.Second, "of one round")
	stockDir     = flag.String("stock", "", "a folder with a stock_env.py to compare with, instead of yardsticks.py")
	only         = flag.String("only", "", "run only these parts, with commas between")
	withDocker   = flag.Bool("docker", false, "also run the parts that create containers, or need the temporal command")
	soakLength   = flag.Duration("soak", 20*time.Minute, "of the part soak")
	countingAt   = flag.String("serve-counting", "", "serve at this address; the soak starts its server this way")
	image        = flag.String("image", "busybox:1.37", "that qualify's labs and patrol's services run")
	scenarioName = flag.String("scenario", "internal/qualify/scenario/testdata/v1/remediation.restart-approved.json", "that qualify runs: one whose fault is health_process_stop, and whose cure is a restart")
	labs         = flag.Int("labs", 22, "that qualify runs side by side")
	services     = flag.Int("services", 200, "that patrol watches")
	records      = flag.String("qualified", "", "a folder in which rules has qualified on the suite restart, so that patrol may act alone")
	liveRuns     = flag.String("live", "", "a folder of live runs by built-in agents, for rehearsal to repeat")
	floorAt      = flag.String("serve-floor", "", "serve fixed replies at this address; bench starts itself this way")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if *floorAt != "" {
		return serveFloor(*floorAt)
	}
	if *countingAt != "" {
		os.Exit(serveCounting(*countingAt, flag.Arg(0)))
	}
	wanted := strings.FieldsFunc(*only, func(r rune) bool { return r == ',' })
	var names []string
	parts := []struct {
		name      string
		run       func(context.Context) error
		byDefault bool
	}{
		{"simulator", benchSimulator, true}, {"python", benchPython, true}, {"server", benchServer, true}, {"memory", benchMemory, true},
		{"interfaces", benchInterfaces, true}, {"commands", benchCommands, true}, {"agents", benchAgents, true},
		{"qualify", benchQualify, *withDocker}, {"catalogue", benchCatalogue, *withDocker}, {"patrol", benchPatrol, *withDocker},
		{"fleet-overhead", withFleet(benchFleetOverhead), *withDocker}, {"fleet-scaling", withFleet(benchFleetScaling), *withDocker},
		{"fleet-memory", withFleet(benchFleetMemory), false}, {"rehearsal", benchRehearsal, false}, {"soak", benchSoak, false},
	}
	for _, part := range parts {
		names = append(names, part.name)
	}
	if slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) }) {
		return fmt.Errorf("-only takes %s", strings.Join(names, ", "))
	}
	for _, part := range parts {
		if slices.Contains(wanted, part.name) || len(wanted) == 0 && part.byDefault {
			if err := part.run(ctx); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return nil
}

// A measure takes one figure once.
type measure struct {
	name string
	take func() (float64, error)
}

// compare takes the measures in turn, since a shared machine's speed drifts. Each is a time, and the
// first is the yardstick. It prints each median, and the median of the yardstick's ratio to it.
func compare(title, unit string, measures []measure) error {
	began := time.Now()
	times, ratios := make([][]float64, len(measures)), make([][]float64, len(measures))
	for round := 0; round < *rounds && time.Since(began) < 3*time.Minute; round++ {
		for i, m := range measures {
			figure, err := m.take()
			if err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
			times[i] = append(times[i], figure)
			ratios[i] = append(ratios[i], times[0][round]/figure)
		}
	}
	fmt.Println(title)
	for i, m := range measures {
		fmt.Printf("  %-44s %8.1f %s %6.2fx\n", m.name, median(times[i]), unit, median(ratios[i]))
	}
	return nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
