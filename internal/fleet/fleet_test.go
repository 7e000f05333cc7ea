package fleet

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify"
	"github.com/thymus-ops/thymus/internal/qualify/campaign"
	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/record"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
	"github.com/thymus-ops/thymus/internal/testneeds"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type quiet struct{}

func (quiet) Say(string)                               {}
func (quiet) Began(_, _ int)                           {}
func (quiet) Entered(scenario.RunID, record.PhaseName) {}
func (quiet) Finished(*record.Run, score.Score, bool)  {}

// meddled is the rules agent, unless a function of its sessions' count answers first.
type meddled struct {
	agent.Rules
	watches atomic.Int32
	meddle  func(ctx context.Context, watch int32) (*agent.Result, error)
}

func (m *meddled) Work(ctx context.Context, brief tools.Brief, kit agent.Tools) (agent.Result, error) {
	if brief.Job == tools.Watch {
		if result, err := m.meddle(ctx, m.watches.Add(1)); result != nil {
			return *result, err
		}
	}
	return m.Rules.Work(ctx, brief, kit)
}

type rig struct {
	*testing.T
	*Fleet
	who  *meddled
	plan campaign.Plan
	id   string
}

func (r *rig) worker() (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	var working sync.WaitGroup
	working.Go(func() {
		err := r.Work(ctx, Host{Agents: func(llm.Spend) (map[string]campaign.Entrant, error) {
			return map[string]campaign.Entrant{"meddled": {Agent: r.who, AtOnce: 1}}, nil
		}})
		if err != nil {
			r.Error(err)
		}
	})
	stop = func() {
		cancel()
		working.Wait()
	}
	r.Cleanup(stop)
	return stop
}

func (r *rig) submit(repeat campaign.Repeat) *Qualifying {
	r.plan.Repeat = repeat
	return must(r.Qualify(r.Context(), r.plan, "", Options{
		Agents: []string{"meddled"}, LostAfter: time.Minute, Approve: func([]Hire) error { return nil }, Started: func(id string) { r.id = id },
	}, quiet{}))
}

func (r *rig) expect(q *Qualifying, runs, passed, labErrors, lost int) *pool.Summary {
	r.Helper()
	s := must(q.Collect(r.Context(), true))
	if v := s.Scenarios[0]; v.Runs != runs || v.Passed != passed || v.LabErrors != labErrors || s.LostWorkers != lost || len(s.Rejected) > 0 {
		r.Errorf("%+v", s)
	}
	return s
}

func TestOnTemporal(t *testing.T) {
	server := testneeds.Temporal(t)
	test := func(name string, meddle func(context.Context, int32) (*agent.Result, error), body func(*rig)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := &rig{T: t, Fleet: must(Dial(t.Context(), server.Address, rand.Text(), func(string) {})), who: &meddled{meddle: meddle}}
			t.Cleanup(r.Close)
			r.plan = campaign.Plan{Scenarios: must(scenario.Load("basic.hang")), Rehearsal: true, Dir: t.TempDir()}
			body(r)
		})
	}
	plainly := func(context.Context, int32) (*agent.Result, error) { return nil, nil }
	missOn := func(missed int32) func(context.Context, int32) (*agent.Result, error) {
		return func(_ context.Context, watch int32) (*agent.Result, error) {
			if watch == missed {
				return new(agent.Result), nil
			}
			return nil, nil
		}
	}

	test("a parcel may be larger than a payload, and is written once", nil, func(r *rig) {
		large := make([]byte, 5<<20)
		_, _ = rand.Read(large)
		if err := r.put(r.Context(), "large", large); err != nil {
			r.Fatal(err)
		}
		if err := r.put(r.Context(), "large", []byte("other")); !errors.Is(err, errTaken) {
			r.Error(err)
		}
		var back []byte
		if pieces := must(r.get(r.Context(), "large", &back)); !bytes.Equal(back, large) || len(pieces) < len(large)/pieceBytes {
			r.Error(len(back), len(pieces))
		}
	})

	test("a failure is never run again", missOn(1), func(r *rig) {
		r.worker()
		if r.expect(r.submit("2"), 2, 1, 0, 0); r.who.watches.Load() != 2 {
			r.Error(r.who.watches.Load())
		}
	})

	test("a failure ends a series that must qualify", missOn(2), func(r *rig) {
		r.worker()
		r.plan.StopEarly = true
		r.expect(r.submit("9"), 2, 1, 0, 0)
	})

	test("lab errors are run again within a bound, and counted", func(_ context.Context, watch int32) (*agent.Result, error) {
		if watch <= 4 {
			return new(agent.Result), agent.ErrOutage
		}
		return nil, nil
	}, func(r *rig) {
		r.worker()
		if r.expect(r.submit("2"), 1, 1, 4, 0).Passed() {
			r.Error("it passed")
		}
	})

	reached := make(chan struct{})
	test("a lost worker is counted, and its run made again", func(ctx context.Context, watch int32) (*agent.Result, error) {
		if watch > 1 {
			return nil, nil
		}
		close(reached)
		<-ctx.Done()
		return new(agent.Result), ctx.Err()
	}, func(r *rig) {
		stop := r.worker()
		q := r.submit("1")
		<-reached
		stop()
		r.worker()
		r.expect(q, 1, 1, 0, 1)
	})

	proceed := make(chan struct{})
	test("a result that a lost worker had sent outranks the retry's", func(context.Context, int32) (*agent.Result, error) {
		<-proceed
		return nil, nil
	}, func(r *rig) {
		r.worker()
		q := r.submit("1")
		failed := qualify.Rehearse(r.Context(), qualify.Job{ID: qualify.NewRunID(), Scenario: r.plan.Scenarios[0], Agent: &meddled{meddle: missOn(1)}})
		if err := r.put(r.Context(), parcelName(r.id, 0), result{Runs: []storedRun{{Record: failed}}}); err != nil {
			r.Error(err)
		}
		close(proceed)
		r.expect(q, 1, 0, 0, 0)
	})

	test("a failure that comes after the retry's pass still counts, as does a change on the engine", plainly, func(r *rig) {
		r.worker()
		q := r.submit("1")
		for _, err := r.get(r.Context(), parcelName(r.id, 0), new(result)); err != nil; _, err = r.get(r.Context(), parcelName(r.id, 0), new(result)) {
			time.Sleep(100 * time.Millisecond)
		}
		cutOff := &hand{Fleet: r.Fleet, lifetime: r.Context()}
		failed := qualify.Rehearse(r.Context(), qualify.Job{ID: qualify.NewRunID(), Scenario: r.plan.Scenarios[0], Agent: &meddled{meddle: missOn(1)}})
		err := errors.Join(
			cutOff.deliver(r.id, parcelName(r.id, 0), &result{Outcome: outcome{Failed: true}, Runs: []storedRun{{Record: failed}}}),
			cutOff.putLate(r.id, &result{Ending: campaign.Ending{Taints: []string{"changed"}}}),
		)
		if s := r.expect(q, 2, 1, 0, 0); err != nil || s.Passed() || len(s.Problems) != 1 {
			r.Error(err, s.Problems)
		}
	})

	test("a client that comes after many legs, and after the workers, gets every run", plainly, func(r *rig) {
		stop := r.worker()
		r.legEvents = 20
		first := r.submit("12")
		for _, s, _ := r.find(r.Context(), r.id, Qualification); !s.isOver(); _, s, _ = r.find(r.Context(), r.id, Qualification) {
			time.Sleep(100 * time.Millisecond)
		}
		stop()
		if legs := server.Do("workflow", "list", "--query", "WorkflowId='"+r.id+"'"); strings.Count(legs, "ContinuedAsNew") < 3 {
			r.Error(legs)
		}
		if err := CheckCollected(r.plan.Dir); err == nil || !strings.Contains(err.Error(), r.id) {
			r.Error(err)
		}
		if _, err := r.AttachQualifying(r.Context(), r.id, r.plan.Dir, quiet{}); !errors.Is(err, errClaimed) {
			r.Error(err)
		}
		_ = first.folder.lock.Close() // as its ending would
		r.expect(must(r.AttachQualifying(r.Context(), r.id, "", quiet{})), 12, 12, 0, 0)
		if err := CheckCollected(r.plan.Dir); err != nil {
			r.Error(err)
		}
		// Attaching again adds nothing.
		r.expect(must(r.AttachQualifying(r.Context(), r.id, r.plan.Dir, quiet{})), 12, 12, 0, 0)
	})

	test("resuming makes only the missing runs", missOn(1), func(r *rig) {
		r.worker()
		r.plan.Seed = 5
		r.expect(r.submit("1"), 1, 0, 0, 0)
		r.plan.Seed, r.plan.Resume = 4, true
		if r.expect(r.submit("3"), 3, 2, 0, 0); r.who.watches.Load() != 3 {
			r.Error(r.who.watches.Load())
		}
	})
}
