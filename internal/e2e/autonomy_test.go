package e2e

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/live"
	"github.com/thymus-ops/thymus/internal/patrol/station"
)

var records = flag.String("records", "", "a folder in which rules has qualified on the suite unpause, which takes too long for every run")

const optIn = "--label=io.thymus.autonomy=Restart, unpause"

// granted runs a station that is simply told that it has earned unpause. TestAutonomyIsEarnedFromRecords has the real thing.
func (s *site) granted(perHour int) (stop func()) {
	s.Helper()
	ctx, cancel := context.WithCancel(s.Context())
	engine, err := docker.Connect(ctx, "")
	if err != nil {
		s.Fatal(err)
	}
	book, err := casebook.Create(ctx, s.data)
	if err != nil {
		s.Fatal(err)
	}
	post, err := station.Begin(ctx, book, live.NewHost(engine, live.Scope{Projects: []string{s.project}}), station.Config{
		Agent: agent.Rules{}, Sessions: 2, Mode: patrol.Autonomous, Sweep: time.Minute, Log: slog.New(slog.DiscardHandler),
		Autonomy: station.Autonomy{Earned: []string{"unpause"}, Cooldown: time.Hour, PerHour: perHour},
	})
	if err != nil {
		s.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() { post.Run(ctx) })
	stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		_, _ = book.Close(), engine.Close()
	})
	s.Cleanup(stop)
	return stop
}

func (s *site) awaitAsking(name, reason string) {
	s.Helper()
	var asks string
	eventually(s.T, "a person is asked about "+name, func() bool {
		return slices.ContainsFunc(s.state().Actions, func(a casebook.Action) bool {
			asks = a.Asks
			return a.ResourceName == name && a.Asks != "" && a.Waiting()
		})
	})
	if !strings.Contains(asks, reason) {
		s.Errorf("about %s it asks since %s", name, asks)
	}
}

func TestItActsAloneOnlyWithinItsBounds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const idle = "exec sleep 1d"
	first, second, third, unwilling := s.run("first", idle, optIn), s.run("second", idle, optIn), s.run("third", idle, optIn), s.run("unwilling", idle, "--label=io.thymus.autonomy=restart")
	sick := s.incurable("sick", optIn)
	stop := s.granted(2)
	s.engine.Do("pause", first, unwilling)
	s.awaitAsking(sick, "restart is not earned")
	s.awaitAsking(unwilling, "has not opted in")
	if a := s.awaitAction(first, "verified"); !a.ByPolicy() {
		t.Errorf("%+v", a)
	}
	s.awaitFinding(first, isClosed)
	s.engine.Do("pause", first)
	s.awaitAsking(first, "cool-down")

	s.thymus(0, "patrol", "halt")
	s.engine.Do("pause", second)
	s.awaitAction(second, pending)
	time.Sleep(2 * time.Second)
	if state := s.engine.Incarnation(second); !strings.HasPrefix(state, "paused") {
		t.Fatal("under an emergency stop it is", state)
	}
	s.thymus(0, "patrol", "halt", "--lift")
	s.awaitAction(second, "verifying")

	// What it has done is counted from the ledger.
	stop()
	stop = s.granted(2)
	s.engine.Do("pause", third)
	s.awaitAsking(third, "limit of 2 actions")

	stop()
	hook := newReceiver(t)
	s.once("--mode=autonomous", "--webhook", hook.url)
	if told := hook.heard(casebook.AutonomyWithdrawn); len(told) != 1 || !strings.Contains(told[0].Text, "withdrawn for unpause") {
		t.Error(told)
	}
}

func TestManyFailuresAtOnceAreLeftToAPerson(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var workers []string
	for i := range 12 {
		workers = append(workers, s.run(fmt.Sprint("worker", i), "exec sleep 1d", optIn))
	}
	s.granted(100)
	s.engine.Do(append([]string{"pause"}, workers...)...)
	alone := 0
	eventually(t, "each is decided on", func() bool {
		actions := s.state().Actions
		alone = len(slices.DeleteFunc(slices.Clone(actions), func(a casebook.Action) bool { return !a.ByPolicy() }))
		return len(actions) == len(workers) && !slices.ContainsFunc(actions, func(a casebook.Action) bool { return a.Asks == "" && !a.ByPolicy() })
	})
	if alone > 2 {
		t.Errorf("it acted alone on %d", alone)
	}
}

func TestAutonomyIsEarnedFromRecords(t *testing.T) {
	if *records == "" {
		t.Skip("needs -records, from: thymus qualify --suite unpause --repeat qualification")
	}
	t.Parallel()
	s, hook := newSite(t), newReceiver(t)
	first, second := s.run("first", "exec sleep 1d", optIn), s.run("second", "exec sleep 1d", optIn)
	flags := []string{"--mode=autonomous", "--qualified", *records, "--webhook", hook.url}
	s.engine.Do("pause", first)
	if a := s.once(flags...).Actions[0]; !a.ByPolicy() || a.Outcome() != "verified" {
		t.Errorf("%+v", a)
	}
	// What its tools show is part of an agent's fingerprint, as its model and prompts are.
	s.engine.Do("pause", second)
	s.once(append(flags, "--show-env=PORT")...)
	if s.awaitAsking(second, "must qualify again"); len(hook.heard(casebook.AutonomyWithdrawn)) != 1 {
		t.Error(hook.received())
	}
}
