package govern

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/testneeds"
)

// A host is a real engine, with a clock that a test can put forward.
type host struct {
	*docker.Engine
	ahead time.Duration
}

func (h *host) Now() time.Time { return time.Now().Add(h.ahead) }

func (h *host) Await(ctx context.Context, longest time.Duration) error {
	time.Sleep(min(longest, 50*time.Millisecond))
	return ctx.Err()
}

// A ward is one container, with a proposal for it.
type ward struct {
	*testing.T
	*Governor
	docker    testneeds.Engine
	host      *host
	path      string
	container string
	request   Request
}

func admit(t *testing.T, script string, flags ...string) *ward {
	w := &ward{T: t, docker: testneeds.Docker(t), path: filepath.Join(t.TempDir(), "ledger.db")}
	t.Parallel()
	engine, err := docker.Connect(t.Context(), "")
	w.must(err)
	t.Cleanup(func() { _ = engine.Close() })
	w.host, w.container = &host{Engine: engine}, w.docker.Run(script, flags...)
	w.Governor = w.anotherProcess()
	return w
}

func (w *ward) anotherProcess() *Governor {
	return &Governor{Ledger: openLedger(w.T, w.path), Host: w.host}
}

func (w *ward) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// propose waits until the container allows the capability.
func (w *ward) propose(capability string) {
	w.Helper()
	for range 600 {
		c, err := w.host.Inspect(w.Context(), w.container)
		w.must(err)
		a, err := w.Propose(w.Context(), Origin{SymptomID: c.ID}, &c, capability, "agent", "it is unwell")
		if !errors.Is(err, ErrNotAdvertised) {
			w.must(err)
			w.request = Request{Action: a.ID, PlanHash: a.PlanHash, Actor: "operator"}
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	w.Fatalf("it never allowed %s", capability)
}

// action reads the file afresh.
func (w *ward) action() Action {
	w.Helper()
	all, err := w.anotherProcess().Ledger.Actions(w.Context())
	w.must(err)
	return all[0]
}

func (w *ward) history() string {
	var kinds []string
	for _, e := range w.action().History {
		kinds = append(kinds, e.Kind)
	}
	return strings.Join(kinds, " ")
}

const idle = "sleep 3600"

func TestARefusalIsRecordedAndTouchesNothing(t *testing.T) {
	approve := func(w *ward) { w.must(w.Approve(w.Context(), w.request)) }
	for name, c := range map[string]struct {
		before  func(*ward)
		why     error
		history string
	}{
		"without approval": {func(*ward) {}, ErrWrongState, "refused"},
		"after rejection": {func(w *ward) {
			w.must(w.Reject(w.Context(), w.request))
			if err := w.Approve(w.Context(), w.request); !errors.Is(err, ErrWrongState) {
				w.Errorf("approval after rejection: %v", err)
			}
		}, ErrWrongState, "rejected refused refused"},
		"after a change of mind": {func(w *ward) { approve(w); w.must(w.Reject(w.Context(), w.request)) }, ErrWrongState, "approved rejected refused"},
		"with a wrong hash":      {func(w *ward) { approve(w); w.request.PlanHash = new(Plan).Hash() }, ErrWrongHash, "approved refused"},
		"with no hash":           {func(w *ward) { approve(w); w.request.PlanHash = "" }, ErrWrongHash, "approved refused"},
		"approved under a wrong hash": {func(w *ward) {
			if err := w.Approve(w.Context(), Request{Action: w.request.Action, PlanHash: "0"}); !errors.Is(err, ErrWrongHash) {
				w.Errorf("approval: %v", err)
			}
		}, ErrWrongState, "refused refused"},
		"after expiry":    {func(w *ward) { approve(w); w.host.ahead = PlanLife }, ErrExpired, "approved refused expired"},
		"after a restart": {func(w *ward) { approve(w); w.docker.Do("restart", w.container) }, ErrDrift, "approved refused failed"},
		"after a stop":    {func(w *ward) { approve(w); w.docker.Do("stop", w.container) }, ErrDrift, "approved refused failed"},
		"a second time":   {func(w *ward) { approve(w); w.must(w.Execute(w.Context(), w.request)) }, ErrWrongState, "approved executing completed refused"},
		"after a crash in the middle": {func(w *ward) {
			approve(w)
			_, err := w.advance(w.Context(), w.request, Executing, nil, Approved)
			w.must(err)
			w.Governor = w.anotherProcess()
		}, ErrWrongState, "approved executing refused"},
	} {
		t.Run(name, func(t *testing.T) {
			w := admit(t, idle)
			w.propose("restart")
			c.before(w)
			before := w.docker.Incarnation(w.container)
			if err := w.Execute(t.Context(), w.request); !errors.Is(err, ErrRefused) || !errors.Is(err, c.why) {
				t.Errorf("got %v, want %v", err, c.why)
			}
			if after := w.docker.Incarnation(w.container); after != before {
				t.Errorf("the container was %s, and is %s", before, after)
			}
			if got := w.history(); got != "pending_approval "+c.history {
				t.Errorf("the ledger has: %s", got)
			}
		})
	}
}

func TestOfManyExecutionsAtOnceOneRuns(t *testing.T) {
	w := admit(t, "echo started; "+idle)
	w.propose("restart")
	w.must(w.Approve(t.Context(), w.request))
	results := make([]error, 8)
	var callers sync.WaitGroup
	for i := range results {
		g := w.anotherProcess()
		callers.Go(func() { results[i] = g.Execute(t.Context(), w.request) })
	}
	callers.Wait()
	if ran := slices.DeleteFunc(results, func(err error) bool { return errors.Is(err, ErrWrongState) }); len(ran) != 1 || ran[0] != nil {
		t.Errorf("not refused: %v", ran)
	}
	if got := w.history(); strings.Count(got, "refused") != 7 || strings.Count(got, "executing") != 1 {
		t.Errorf("the ledger has: %s", got)
	}
	w.docker.Do("exec", w.container, "true") // gives it time to print
	if got := w.docker.Do("logs", w.container); got != "started\nstarted" {
		t.Errorf("it logged %q", got)
	}
}

func TestNothingRunsUnrecorded(t *testing.T) {
	w := admit(t, idle)
	w.propose("restart")
	w.must(w.Approve(t.Context(), w.request))
	_, err := w.Ledger.db.ExecContext(t.Context(), "CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'disk full'); END")
	w.must(err)
	before := w.docker.Incarnation(w.container)
	if err := w.Execute(t.Context(), w.request); err == nil || w.docker.Incarnation(w.container) != before {
		t.Errorf("it ran: %v", err)
	}
}

func TestVerification(t *testing.T) {
	// The first start makes it unhealthy, and the second does what the case says.
	second := func(script string) string {
		return "if [ -e /tmp/again ]; then " + script + "; else touch /tmp/again; fi; " + idle
	}
	checked := []string{"--health-cmd=test -e /tmp/well", "--health-interval=1s", "--health-retries=2"}
	for name, c := range map[string]struct {
		script, capability string
		flags              []string
		want               Verification
		note               string
	}{
		"a cure":         {second("touch /tmp/well"), "restart", checked, Verified, "well for 6s"},
		"a slow start":   {second("sleep 4; touch /tmp/well"), "restart", checked, Verified, "well for 6s"},
		"no cure":        {idle, "restart", checked, NotVerified, "the symptom remains"},
		"a relapse":      {second("touch /tmp/once"), "restart", []string{"--health-cmd=rm /tmp/once", "--health-interval=1s", "--health-retries=4"}, NotVerified, "relapsed"},
		"a late relapse": {second("touch /tmp/1 /tmp/2 /tmp/3 /tmp/4"), "restart", []string{"--health-cmd=rm /tmp/1 || rm /tmp/2 || rm /tmp/3 || rm /tmp/4", "--health-interval=1s", "--health-retries=5"}, NotVerified, "relapsed"},
		"no healthcheck": {idle, "restart", nil, Unverified, "no healthcheck"},
		"a start":        {"[ -e /tmp/again ] || exec touch /tmp/again; " + idle, "start", nil, Verified, "well for 6s"},
		"a stop":         {idle, "stop", nil, Unverified, "no other container"},
		"a false start":  {"exit 3", "start", nil, NotVerified, "exited"},
	} {
		t.Run(name, func(t *testing.T) {
			w := admit(t, c.script, c.flags...)
			w.propose(c.capability)
			if err := w.Verify(t.Context(), w.request.Action, 0); !errors.Is(err, ErrWrongState) {
				t.Errorf("verified before it ran: %v", err)
			}
			w.must(errors.Join(w.Approve(t.Context(), w.request), w.Execute(t.Context(), w.request), w.Verify(t.Context(), w.request.Action, 10*time.Second)))
			a := w.action()
			if note := a.History[len(a.History)-1].Note; a.State != Completed || a.Verification != c.want || !strings.Contains(note, c.note) {
				t.Errorf("%s, %s: %s", a.State, a.Verification, note)
			}
		})
	}
}

func TestEachCapabilityHasItsPrecondition(t *testing.T) {
	limited := docker.Limits{Memory: 1 << 20}
	for _, c := range []struct {
		docker.Container
		allows string
	}{
		{docker.Container{Status: "running", HomeNetwork: "net", Networks: []string{"net"}}, "restart stop"},
		{docker.Container{Status: "running", Health: "starting"}, "stop"},
		{docker.Container{Status: "running", AutoRemove: true}, "restart"},
		{docker.Container{Status: "running", HomeNetwork: "net"}, "restart stop reconnect"},
		{docker.Container{Status: "restarting", OOMKilled: true, Limits: limited}, ""},
		{docker.Container{Status: "paused"}, "unpause"},
		{docker.Container{Status: "exited", HomeNetwork: "net", Limits: limited}, "start"},
		{docker.Container{Status: "exited", OOMKilled: true}, "start"},
		{docker.Container{Status: "exited", OOMKilled: true, Limits: limited}, "start raise_memory"},
	} {
		if got := strings.Join(Advertised(&c.Container), " "); got != c.allows {
			t.Errorf("%+v allows %q", c, got)
		}
	}
}

func TestMemoryIsRaisedOnlyFromTheLimitThatWasApproved(t *testing.T) {
	const needs40MiB = "load() { dd if=/dev/zero of=/dev/null bs=40M count=1 || { sleep 1; false; }; }; load || load || load || exit 137; " + idle
	for changed, want := range map[bool]string{false: "running 67108864 67108864", true: "exited 34603008 34603008"} {
		t.Run(want, func(t *testing.T) {
			w := admit(t, needs40MiB, "--memory=32m", "--memory-swap=32m")
			w.propose("raise_memory")
			if w.must(w.Approve(t.Context(), w.request)); changed {
				w.docker.Do("update", "--memory=33m", "--memory-swap=33m", w.container)
			}
			err := w.Execute(t.Context(), w.request)
			got := w.docker.Do("inspect", "--format={{.State.Status}} {{.HostConfig.Memory}} {{.HostConfig.MemorySwap}}", w.container)
			if errors.Is(err, ErrDrift) != changed || got != want {
				t.Error(got, err)
			}
		})
	}
}
