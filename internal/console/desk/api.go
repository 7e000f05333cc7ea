package desk

import (
	"errors"
	"net/http"
	"time"

	"github.com/thymus-ops/thymus/internal/console"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/station"
)

func (d *Desk) addAPI(mux *http.ServeMux) {
	mux.HandleFunc("GET /api/status", func(w http.ResponseWriter, r *http.Request) {
		console.Reply(w, http.StatusOK, station.Summarise(visitOf(r).State, d.Status()))
	})
	mux.HandleFunc("GET /api/ledger", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/jsonl")
		if d.Book.Ledger.Export(r.Context(), w) != nil {
			panic(http.ErrAbortHandler) // so that a part cannot pass for the whole
		}
	})
	for verb, decision := range map[string]govern.State{"approve": govern.Approved, "reject": govern.Rejected} {
		mux.Handle("POST /api/actions/{id}/"+verb, command(func(r *http.Request, b *body, by casebook.Word) error {
			return d.Book.Decide(r.Context(), decision, r.PathValue("id"), b.PlanHash, by)
		}))
	}
	for path, kind := range map[string]string{
		"findings/{id}/acknowledge": casebook.Acknowledged, "findings/{id}/snooze": casebook.Snoozed, "findings/{id}/retry": casebook.RetryAsked,
		"pause": casebook.Paused, "resume": casebook.Resumed, "halt": casebook.Halted, "lift": casebook.HaltLifted,
	} {
		mux.Handle("POST /api/"+path, command(func(r *http.Request, b *body, by casebook.Word) error {
			return d.Book.Give(r.Context(), kind, casebook.Order{Word: by, Finding: r.PathValue("id"), For: time.Duration(min(max(b.Minutes, 0), 1e6)) * time.Minute})
		}))
	}
}

type body struct {
	PlanHash string `json:"plan_hash"`
	Reason   string `json:"reason"`
	Minutes  int32  `json:"minutes"`
}

// A command writes to the ledger in its bearer's name.
type command func(*http.Request, *body, casebook.Word) error

func (c command) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var b body
	if !console.Read(w, r, 16, &b) {
		return
	}
	switch err := c(r, &b, casebook.Word{Actor: visitOf(r).Token.Actor(), Note: b.Reason}); {
	case errors.Is(err, govern.ErrRefused):
		console.Refuse(w, http.StatusConflict, "%v", err)
	case err != nil:
		console.Refuse(w, http.StatusServiceUnavailable, "it was not recorded: %v", err)
	default:
		console.Reply(w, http.StatusOK, map[string]bool{"recorded": true})
	}
}
