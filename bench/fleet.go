package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/qualify/pool"
)

// A fleet is a development server of Temporal's, and the workers that bench has started on it.
type fleet struct {
	binary, dir string
	server      *process
	workers     []*process
}

func withFleet(work func(context.Context, *fleet) error) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		f := new(fleet)
		f.binary, f.dir, err = buildThymus(ctx)
		defer func() { _ = os.RemoveAll(f.dir) }()
		if err == nil {
			f.server, err = start(ctx, "temporal", "server", "start-dev", "--headless", "--port", "PORT", "--db-filename", filepath.Join(f.dir, "temporal.db"))
		}
		if err != nil {
			return err
		}
		defer func() {
			for _, p := range append(f.workers, f.server) {
				p.stop()
			}
		}()
		time.Sleep(3 * time.Second) // it listens before it has a namespace
		return work(ctx, f)
	}
}

func (f *fleet) on(queue string) []string {
	return []string{"--temporal", f.server.address, "--queue", queue}
}

func (f *fleet) hire(ctx context.Context, queue string, n int, flags ...string) error {
	for range n {
		cmd := exec.CommandContext(ctx, f.binary, slices.Concat([]string{"worker"}, f.on(queue), flags)...)
		if err := cmd.Start(); err != nil {
			return err
		}
		f.workers = append(f.workers, &process{cmd: cmd})
	}
	time.Sleep(3 * time.Second)
	return nil
}

// qualify fails unless every run is made, and returns the most memory that the client had.
func (f *fleet) qualify(ctx context.Context, runs int, args ...string) (peak string, err error) {
	dir, err := os.MkdirTemp(f.dir, "runs")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	cmd := exec.CommandContext(ctx, f.binary, slices.Concat([]string{"qualify", "--json", "--out", dir}, args)...)
	if cmd.Stdout = &out; cmd.Start() != nil {
		return "", fmt.Errorf("%s did not start", cmd)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for running := true; running; {
		select {
		case err = <-ended:
			running = false
		case <-time.After(100 * time.Millisecond):
			peak = cmp.Or(peakOf(cmd), peak)
		}
	}
	var s pool.Summary
	if json.Unmarshal([]byte(out.String()), &s) != nil || s.Agents[0].Runs != runs || s.LostWorkers > 0 {
		return "", errors.Join(fmt.Errorf("%s did not make %d runs: %v", cmd, runs, s.Problems), err)
	}
	return peak, nil
}

func peakOf(cmd *exec.Cmd) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // it may have ended
	return strings.Join(strings.Fields(regexp.MustCompile(`VmHWM:.*`).FindString(string(status))), " ")
}

func (f *fleet) timed(ctx context.Context, runs int, args ...[]string) func() (float64, error) {
	return timed(func() error {
		_, err := f.qualify(ctx, runs, slices.Concat(append(args, []string{"--image", *image, "--repeat", fmt.Sprint(runs)})...)...)
		return err
	})
}

var consent = []string{"--authorize-live-faults", "--authorize-remediation"}

func benchFleetOverhead(ctx context.Context, f *fleet) error {
	if err := f.hire(ctx, "one", 1, consent...); err != nil {
		return err
	}
	what := []string{*scenarioName}
	return compare(fmt.Sprintf("%d live runs", *labs), "s", []measure{
		{"On this machine", f.timed(ctx, *labs, what, consent)}, {"Through Temporal, on one worker", f.timed(ctx, *labs, what, f.on("one"))},
	})
}

func benchFleetScaling(ctx context.Context, f *fleet) error {
	// It is no model: it passes the preflight, and keeps every other question waiting for an answer that is wrong.
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), "Reply with {") {
			time.Sleep(10 * time.Second)
		}
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"{\"ready\":\"yes\"}"}}]}`)
	}))
	defer standIn.Close()
	const runs, agent = 16, "--agent=scripted:stand-in"
	flags := append([]string{"--parallel=2", agent, "--base-url", standIn.URL}, consent...)
	if err := errors.Join(f.hire(ctx, "one", 1, flags...), f.hire(ctx, "four", 4, flags...)); err != nil {
		return err
	}
	what := []string{"basic.paused", agent, "--model-runs=100"}
	return compare(fmt.Sprintf("%d live runs that wait on a stand-in for a model, with 2 slots a worker", runs), "s", []measure{
		{"One worker", f.timed(ctx, runs, what, f.on("one"))}, {"Four workers", f.timed(ctx, runs, what, f.on("four"))},
	})
}

func benchFleetMemory(ctx context.Context, f *fleet) error {
	if err := f.hire(ctx, "two", 2); err != nil {
		return err
	}
	const scenarios = 72
	for _, repeat := range []int{139, 1389} {
		began := time.Now()
		peak, err := f.qualify(ctx, scenarios*repeat, append(f.on("two"), "--rehearse", "--suite=all", "--repeat", fmt.Sprint(repeat))...)
		if err != nil {
			return err
		}
		stored, err := os.Stat(filepath.Join(f.dir, "temporal.db"))
		if err != nil {
			return err
		}
		fmt.Printf("%d rehearsals: %.0f s\n  client %s\n  workers %s, %s\n  server %s, with %d MB on disk\n", scenarios*repeat, time.Since(began).Seconds(),
			peak, peakOf(f.workers[0].cmd), peakOf(f.workers[1].cmd), peakOf(f.server.cmd), stored.Size()/1e6)
	}
	return nil
}
