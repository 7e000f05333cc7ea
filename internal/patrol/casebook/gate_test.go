package casebook

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// A ward is one paused container. An order can be made to arrive at the last moment, as the engine is asked about it.
type ward struct {
	clock
	*testing.T
	book      *Book
	finding   string
	meanwhile func()
	unpaused  int
}

var worker = docker.Container{ID: "id", Name: "worker", Status: "paused"}

func (w *ward) Inspect(context.Context, string) (docker.Container, error) {
	w.meanwhile()
	return worker, nil
}

func (w *ward) Unpause(context.Context, string) error {
	w.unpaused++
	return nil
}

func (w *ward) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w *ward) state() *State {
	s, err := w.book.State(w.Context())
	w.must(err)
	return s
}

func newWard(t *testing.T) *ward {
	book, err := Create(t.Context(), t.TempDir())
	w := &ward{T: t, book: book}
	w.must(err)
	t.Cleanup(func() { _ = book.Close() })
	w.must(book.Report(t.Context(), tools.Finding{Report: tools.Report{Resource: worker.Name}}, "agent"))
	w.finding = w.state().Findings[0].ID
	return w
}

func (w *ward) propose() (govern.Action, error) {
	a, err := w.book.Governor(w).Propose(w.Context(), govern.Origin{Finding: w.finding}, &worker, "unpause", "agent", "")
	if err == nil {
		w.must(w.book.Write(w.Context(), Entry(Investigated, w.finding, Own(""), Investigation{Action: a.ID, Situation: "paused"})))
	}
	return a, err
}

func TestAnOrderBindsUpToTheLastMoment(t *testing.T) {
	for _, c := range []struct {
		approver, order string
		runs            int
	}{
		{"person", Halted, 0}, {patrol.Policy, Halted, 0}, {patrol.Policy, Paused, 0}, {patrol.Policy, Acknowledged, 0},
		{"person", Paused, 1}, {patrol.Policy, RetryAsked, 1},
	} {
		w := newWard(t)
		a, err := w.propose()
		w.must(err)
		w.must(w.book.Decide(t.Context(), govern.Approved, a.ID, a.PlanHash, Word{Actor: c.approver}))
		w.meanwhile = func() { w.must(w.book.Give(t.Context(), c.order, Order{Finding: w.finding, For: time.Hour})) }
		if err := w.book.Governor(w).Execute(t.Context(), govern.Request{Action: a.ID, PlanHash: a.PlanHash}); w.unpaused != c.runs {
			t.Errorf("%+v: it ran %d times: %v", c, w.unpaused, err)
		}
	}
}

func TestWhatWasRejectedIsProposedAgainOnlyWhenAsked(t *testing.T) {
	w := newWard(t)
	a, err := w.propose()
	w.must(err)
	_, errPending := w.propose()
	w.must(w.book.Decide(t.Context(), govern.Rejected, a.ID, a.PlanHash, Word{Actor: "person"}))
	_, errRejected := w.propose()
	w.must(w.book.Give(t.Context(), RetryAsked, Order{Finding: w.finding}))
	if _, err := w.propose(); err != nil || !errors.Is(errPending, govern.ErrRefused) || !errors.Is(errRejected, govern.ErrRefused) {
		t.Error(errPending, errRejected, err)
	}
}

func TestAFlappingContainerIsNotInvestigatedForEver(t *testing.T) {
	w, investigations := newWard(t), 0
	for ; len(w.state().Findings[0].Explained) == 0 && investigations < 10; investigations++ {
		a, err := w.propose()
		w.must(err)
		w.must(w.book.Governor(w).Withdraw(t.Context(), a.ID, "it is healthy for now"))
	}
	if investigations != 4 {
		t.Error(investigations)
	}
}

func TestOldFindingsAreForgottenAndOpenOnesNever(t *testing.T) {
	s, now := new(State).clone(), time.Now()
	for i := range 1000 {
		f := Finding{Finding: tools.Finding{DetectedAt: now.Add(time.Duration(i-1000) * time.Hour)}, State: "open"}
		if i > 0 {
			f.State, f.Closed.At = "closed", f.DetectedAt
		}
		s.forgetOld(f.DetectedAt)
		s.Findings = append(s.Findings, f)
	}
	if len(s.Findings) > keptLatest+1 || len(s.OpenFindings()) != 1 {
		t.Error(len(s.Findings), len(s.OpenFindings()))
	}
}
