package campaign

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
	"github.com/thymus-ops/thymus/internal/testneeds"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type onPhase func(record.PhaseName)

func (f onPhase) Entered(_ scenario.RunID, phase record.PhaseName) { f(phase) }
func (onPhase) Began(_, _ int)                                     {}
func (onPhase) Say(string)                                         {}
func (onPhase) Finished(*record.Run, score.Score, bool)            {}

// through runs one scenario once, with a fault between Thymus and the real engine. The fault returns
// the request to pass on, or nil if it has answered.
func through(t *testing.T, fault func(http.ResponseWriter, *http.Request) *http.Request, entered onPhase) *pool.Summary {
	t.Helper()
	actual := testneeds.Docker(t)
	before, proxy := actual.Inventory(), actual.Proxy()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r = fault(w, r); r != nil {
			proxy.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	t.Setenv("DOCKER_HOST", "tcp://"+server.Listener.Addr().String())
	engine, err := docker.Connect(t.Context(), "")
	must(t, err)
	defer engine.Close()
	plan := &Plan{Entrants: []Entrant{{Agent: agent.Rules{}}}, Repeat: "1", ImageOverride: actual.Image, Dir: t.TempDir(), Consent: Consent{Faults: true}}
	plan.Scenarios, err = scenario.Load("../scenario/testdata/v1/watch.known-finding.json")
	must(t, err)
	survey, err := plan.Survey(t.Context(), engine)
	must(t, err)
	summary, err := Run(t.Context(), engine, plan, survey, entered)
	must(t, err)
	if after := actual.Inventory(); after != before {
		t.Errorf("the engine held\n%s\nand holds\n%s", before, after)
	}
	return summary
}

func TestAGapInTheEventsIsALabErrorAndIsRunAgain(t *testing.T) {
	var cut atomic.Pointer[context.CancelFunc]
	cutOnce := sync.OnceFunc(func() { (*cut.Load())() })
	s := through(t, func(_ http.ResponseWriter, r *http.Request) *http.Request {
		if !strings.HasSuffix(r.URL.Path, "/events") {
			return r
		}
		ctx, cancel := context.WithCancel(r.Context())
		cut.Store(&cancel)
		return r.WithContext(ctx)
	}, func(phase record.PhaseName) {
		if phase == record.Watch {
			cutOnce()
		}
	})
	if v := s.Scenarios[0]; !s.Passed() || v.Runs != 1 || v.LabErrors != 1 || !strings.Contains(s.Setbacks[0].Reason, "event stream broke") {
		t.Errorf("%+v", s)
	}
}

func TestLabErrorsAreRetriedWithinABoundAndNeverPass(t *testing.T) {
	s := through(t, func(w http.ResponseWriter, r *http.Request) *http.Request {
		if !strings.HasSuffix(r.URL.Path, "/exec") {
			return r
		}
		http.Error(w, "out of order", http.StatusInternalServerError)
		return nil
	}, func(record.PhaseName) {})
	if v := s.Scenarios[0]; s.Passed() || v.Runs != 0 || v.LabErrors != attempts {
		t.Errorf("%+v", s)
	}
}
