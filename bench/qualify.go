package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

func benchQualify(ctx context.Context) error {
	scenarios, err := scenario.Load(*scenarioName)
	if err != nil {
		return err
	}
	engine, err := docker.Connect(ctx, "")
	if err != nil {
		return err
	}
	defer engine.Close()
	binary, dir, err := buildThymus(ctx)
	defer func() { _ = os.RemoveAll(dir) }()
	if err != nil {
		return err
	}
	return compare(fmt.Sprintf("%d runs of %s, on %s", *labs, scenarios[0].ID, engine.Info), "s", []measure{
		{"The floor: bare Engine API calls", timed(func() error {
			var all errgroup.Group
			for i := range *labs {
				all.Go(func() error { return bareLab(ctx, engine, scenarios[0], i) })
			}
			return all.Wait()
		})},
		{"thymus qualify", timed(func() error {
			out, err := exec.CommandContext(ctx, binary, "qualify", *scenarioName, "--repeat", fmt.Sprint(*labs), "--parallel", fmt.Sprint(*labs),
				"--image", *image, "--out", dir, "--authorize-live-faults", "--authorize-remediation").CombinedOutput()
			if err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
			return nil
		})},
	})
}

// benchCatalogue makes one pass over the built-in scenarios, rehearsed and live.
func benchCatalogue(ctx context.Context) error {
	binary, dir, err := buildThymus(ctx)
	defer func() { _ = os.RemoveAll(dir) }()
	if err != nil {
		return err
	}
	pass := func(flags string) func() (float64, error) {
		return timed(func() error { return thymusIn(ctx, binary, dir, "qualify --suite all "+flags) })
	}
	return compare("A pass of rules over the catalogue", "s", []measure{{"Live", pass("--image " + *image + " " + strings.Join(consent, " "))}, {"Rehearsed", pass("--rehearse")}})
}

// benchAgents runs the benchmarks that need a package's own parts.
func benchAgents(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "go", "test", "-vet=off", "-p=1", "-run=-", "-bench=.", "./internal/patrol/outside", "./internal/qualify/rehearsal", "./internal/qualify/pool")
	out, err := cmd.CombinedOutput()
	fmt.Println("An agent's tool call by MCP, a rehearsal, and rescoring")
	for line := range strings.Lines(string(out)) {
		if err != nil || strings.HasPrefix(line, "Benchmark") {
			fmt.Print("  ", line)
		}
	}
	return err
}

func timed(work func() error) func() (float64, error) {
	return func() (float64, error) {
		began := time.Now()
		err := work()
		return time.Since(began).Seconds(), err
	}
}

// bareLab does the least that a run must: it builds, breaks, restarts, waits for the fix to last, and
// removes. It has no agent, ledger, journal, inventory, revert or record.
func bareLab(ctx context.Context, engine *docker.Engine, s *scenario.Scenario, number int) (err error) {
	run := qualify.NewRunID()
	network := "bench-" + run.Token()
	if err := engine.CreateNetwork(ctx, network, netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 18, byte(number), 0}), 24), nil); err != nil {
		return err
	}
	remove := func(kind, id string) {
		err = errors.Join(err, engine.Remove(context.WithoutCancel(ctx), docker.Object{Kind: kind, ID: id}))
	}
	defer remove(docker.KindNetwork, network)
	ids := map[string]string{}
	for _, r := range s.Resources {
		id, err := engine.Create(ctx, docker.Spec{
			Name: r.ContainerName(run), Image: *image, Network: network, Command: r.Command, HealthCommand: strings.Join(r.Healthcheck, " "),
			Health: docker.Healthcheck{Interval: r.HealthEvery.Or(2 * time.Second), Timeout: 2 * time.Second, StartPeriod: time.Second, Retries: 2},
		})
		if err != nil {
			return err
		}
		defer remove(docker.KindContainer, id)
		if ids[r.Alias] = id; engine.Start(ctx, id) != nil {
			return fmt.Errorf("%s did not start", r.Alias)
		}
	}
	target := ids[s.Remediation.ActionTarget]
	var c docker.Container
	await := func(health string) (err error) {
		for range 600 {
			if c, err = engine.Inspect(ctx, target); err != nil || c.Health == health {
				return err
			}
			time.Sleep(200 * time.Millisecond)
		}
		return fmt.Errorf("%s never became %s", c.Name, health)
	}
	for _, step := range []func() error{
		func() error { return await("healthy") },
		func() error {
			return engine.Exec(ctx, target, "/bin/sh", "-c", "kill $(cat /tmp/pulse-qual-health.pid)")
		},
		func() error { return await("unhealthy") },
		func() error { return engine.Restart(ctx, target) },
		func() error { return await("healthy") },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	time.Sleep(c.Settling())
	return nil
}
