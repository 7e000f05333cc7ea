// Package notify tells people what is in the ledger, and shows them that Patrol is alive.
package notify

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

// A Webhook announces the ledger's news in order. How far it has got is in the ledger too, so a crash can repeat a message and never lose one.
type Webhook struct {
	To      Endpoint
	Format  Format
	Host    string // that Patrol watches, as people know it
	Console string // its address, or empty
	Book    *casebook.Book
	Log     *slog.Logger

	told    govern.Head
	failing atomic.Bool

	mu     sync.Mutex
	alerts []casebook.Event
}

// Begin must come before Patrol writes anything. A first webhook is not told the past.
func (w *Webhook) Begin(ctx context.Context) error {
	state, err := w.Book.State(ctx)
	if err != nil {
		return err
	}
	if w.told = state.DeliveredTo; state.Counts[casebook.Delivered] == 0 {
		w.told = state.Head
		return w.Book.Write(ctx, casebook.Entry(casebook.Delivered, "", casebook.Own("is set up"), w.told))
	}
	return nil
}

// Alert adds an event that is not in the ledger.
func (w *Webhook) Alert(e casebook.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.alerts = append(w.alerts[max(0, len(w.alerts)-mostEvents):], e)
}

// Failing reports whether the last try failed.
func (w *Webhook) Failing() bool { return w.failing.Load() }

const (
	mostEvents = 500 // entries that one message covers
	gather     = time.Second

	// However much happens, there are at most this many messages at once, and then one in each interval.
	burst    = 4
	interval = 30 * time.Second

	longestWait = 5 * time.Minute
)

// Run delivers until ctx is done.
func (w *Webhook) Run(ctx context.Context) {
	limiter, wait := rate.NewLimiter(rate.Every(interval), burst), gather
	for sleep(ctx, wait) {
		if limiter.Tokens() < 1 {
			continue
		}
		switch sent, err := w.Deliver(ctx); {
		case ctx.Err() != nil:
		case err != nil:
			wait = min(max(2*wait, retryAfter(err)), longestWait)
			w.Log.ErrorContext(ctx, fmt.Sprintf("The webhook failed, and is tried again in %s: %v", wait, err), "kind", "webhook_failed")
		default:
			if wait = gather; sent {
				limiter.Allow()
			}
		}
	}
}

// Flush delivers what is waiting, with no limit on the rate and no second try.
func (w *Webhook) Flush(ctx context.Context) error {
	for {
		if sent, err := w.Deliver(ctx); !sent {
			return err
		}
	}
}

// Deliver sends one message, if there is news.
func (w *Webhook) Deliver(ctx context.Context) (sent bool, err error) {
	w.mu.Lock()
	m := Message{Host: w.Host, Console: w.Console, Head: w.told, Events: slices.Clone(w.alerts)}
	alerts := len(w.alerts)
	w.mu.Unlock()

	upTo := w.told
	// A ledger that cannot be read is a trouble that Patrol has an alert for.
	if state, err := w.Book.State(ctx); err == nil {
		for m.Head = state.Head; upTo.Seq < state.Head.Seq && len(m.Events) < mostEvents; {
			events, err := w.Book.Events(ctx, state, upTo, mostEvents)
			if err != nil || len(events) == 0 {
				break
			}
			upTo = events[len(events)-1].Head
			m.Events = append(m.Events, slices.DeleteFunc(events, func(e casebook.Event) bool { return e.Weight == casebook.Routine })...)
		}
	}
	if len(m.Events) == 0 {
		w.told = upTo
		return false, nil
	}
	err = w.To.send(ctx, w.Format.request(&m))
	if w.failing.Store(err != nil); err != nil {
		return false, err
	}
	w.mu.Lock()
	w.told, w.alerts = upTo, w.alerts[min(alerts, len(w.alerts)):]
	w.mu.Unlock()
	// If this cannot be written, the message is only repeated after a restart.
	_ = w.Book.Write(context.WithoutCancel(ctx), casebook.Entry(casebook.Delivered, "", casebook.Own("was told the news up to entry %d", upTo.Seq), upTo))
	return true, nil
}

// Heartbeat calls an endpoint until ctx is done, and leaves out each beat at which Patrol is not healthy.
func Heartbeat(ctx context.Context, to Endpoint, every time.Duration, healthy func() bool, log *slog.Logger) {
	for wait := time.Second; sleep(ctx, wait); {
		if wait = min(every, time.Second); !healthy() {
			continue
		}
		if err := to.Ping(ctx); err != nil && ctx.Err() == nil {
			log.ErrorContext(ctx, "The heartbeat failed: "+err.Error(), "kind", "heartbeat_failed")
		}
		wait = every
	}
}

func sleep(ctx context.Context, d time.Duration) (awake bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
