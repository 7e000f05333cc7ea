package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/live"
)

// A ward is many services, with a Patrol over them.
type ward struct {
	engine *docker.Engine
	ids    []string
	book   *casebook.Book
	patrol *process
	posts  atomic.Int64 // to its webhook
}

const wardLabel = "thymus-bench"

func benchPatrol(ctx context.Context) (err error) {
	w := new(ward)
	if w.engine, err = docker.Connect(ctx, ""); err != nil {
		return err
	}
	binary, dir, err := buildThymus(ctx)
	defer func() { _ = os.RemoveAll(dir) }()
	if err != nil {
		return err
	}
	mark := rand.Text()
	defer w.remove(context.WithoutCancel(ctx))
	if err := w.fill(ctx, mark); err != nil {
		return err
	}
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { w.posts.Add(1) }))
	defer hook.Close()
	command := []string{binary, "patrol", "--addr", "ADDRESS", "--data", dir, "--label", wardLabel + "=" + mark, "--webhook", hook.URL, "--mode", "autonomous"}
	if *records != "" {
		command = append(command, "--qualified", *records)
	}
	if w.patrol, err = start(ctx, command...); err != nil {
		return err
	}
	defer w.patrol.stop()
	if w.book, err = casebook.Open(ctx, dir); err != nil {
		return err
	}
	defer w.book.Close()
	for _, part := range []func(context.Context) error{w.quiet, w.storm} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *ward) fill(ctx context.Context, mark string) error {
	w.ids = make([]string, *services)
	return w.each(ctx, 0, len(w.ids), func(i int) (err error) {
		w.ids[i], err = w.engine.Create(ctx, docker.Spec{
			Name: fmt.Sprintf("bench-%.6s-%d", mark, i), Image: *image, Command: []string{"/bin/sh", "-c", "rm -f /hung; exec sleep 1d"},
			Env:    []string{"PORT=8080", "DATABASE_PASSWORD=" + rand.Text(), fmt.Sprintf("DATABASE_URL=postgres://bench-%.6s-0:5432/app", mark)},
			Labels: map[string]string{wardLabel: mark, live.AutonomyLabel: "restart"}, HealthCommand: "test ! -e /hung", Health: docker.Healthcheck{Interval: 30 * time.Second, Retries: 1},
		})
		if err == nil {
			err = w.engine.Start(ctx, w.ids[i])
		}
		return err
	})
}

func (*ward) each(ctx context.Context, from, to int, do func(int) error) error {
	group, _ := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i := from; i < to; i++ {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func (w *ward) remove(ctx context.Context) {
	_ = w.each(ctx, 0, len(w.ids), func(i int) error { // one that was never made cannot be removed
		return w.engine.Remove(ctx, docker.Object{Kind: docker.KindContainer, ID: w.ids[i]})
	})
}

func (w *ward) quiet(ctx context.Context) error {
	const span = 2 * time.Minute // two sweeps
	time.Sleep(35 * time.Second) // until each is healthy
	before, _, err := w.patrol.usage()
	if err != nil {
		return err
	}
	time.Sleep(span)
	after, resident, err := w.patrol.usage()
	fmt.Printf("Patrol over %d containers\n  quiet: %.2f%% of a core, and %.0f MB\n", len(w.ids), 100*(after-before).Seconds()/span.Seconds(), float64(resident)/1e6)
	return cmp.Or(err, ctx.Err())
}

// hang makes some services fail, and returns how long after the engine's event each one's finding was recorded.
func (w *ward) hang(ctx context.Context, from, to int) (waits []float64, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	next, failed := w.engine.Events(ctx, "health_status"), map[string]time.Time{}
	if err := w.each(ctx, from, to, func(i int) error { return w.engine.WriteFiles(ctx, w.ids[i], map[string]string{"/hung": ""}) }); err != nil {
		return nil, err
	}
	for len(failed) < to-from {
		event, err := next()
		if err != nil {
			return nil, err
		}
		if event.Detail == "unhealthy" && slices.Contains(w.ids[from:to], event.ID) {
			failed[event.ID] = event.Time
		}
	}
	for len(waits) < len(failed) && err == nil {
		time.Sleep(time.Second)
		waits = nil
		err = w.book.Ledger.Since(ctx, govern.Head{}, func(line govern.Line) error {
			var f casebook.Finding
			if line.Entry.Kind == casebook.Opened && json.Unmarshal(line.Entry.Data, &f) == nil && !failed[f.ResourceID].IsZero() {
				waits = append(waits, line.Entry.Time.Sub(failed[f.ResourceID]).Seconds())
			}
			return nil
		})
	}
	return waits, err
}

func (w *ward) storm(ctx context.Context) error {
	failures := len(w.ids) / 4
	waits, err := w.hang(ctx, 1, 1+failures)
	if err != nil {
		return err
	}
	time.Sleep(90 * time.Second) // for whatever it goes on to do
	state, err := w.book.State(ctx)
	if err == nil {
		fmt.Printf("  %d failures: a finding %.2f s after the event, and %.2f s at worst; %d notifications, %d restarts, %d left to a person\n",
			failures, median(waits), slices.Max(waits), w.posts.Load(), state.Counts[string(govern.Executing)], state.Counts[casebook.ApprovalAsked])
	}
	return err
}
