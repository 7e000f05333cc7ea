package casebook

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// relapseWithin is how soon a container's next trouble counts as the same finding.
const relapseWithin = 10 * time.Minute

// MayClose keeps a finding that comes and goes from doing so more than once in that time.
func (f *Finding) MayClose() bool {
	return f.Recurrences < 2 || time.Since(f.DetectedAt) > relapseWithin
}

// Report opens a finding on a container, unless it has one. It goes by name, which outlasts recreation.
func (b *Book) Report(ctx context.Context, found tools.Finding, agent string) error {
	return b.decide(ctx, func(s *State) ([]govern.Entry, error) {
		kind, last := Opened, lastOf(s.Findings, func(f *Finding) bool { return f.Resource == found.Resource })
		switch found.ID = "fnd-" + strings.ToLower(rand.Text()[:12]); {
		case s.Pause.Holds() || last != nil && last.IsOpen():
			return nil, nil
		case last != nil && (last.Snoozed.Holds() || time.Since(last.Closed.At) < relapseWithin):
			kind, found.ID = Reopened, last.ID
		}
		return []govern.Entry{Entry(kind, found.ID, Word{Actor: agent}, found)}, nil
	})
}

// An Order is something that a person tells Patrol, besides a decision.
type Order struct {
	Word
	Finding string        // where it is about one
	For     time.Duration // where it lasts
}

// The longest that an order may last, since what is forgotten must not stay silent.
const (
	MaxPause  = 24 * time.Hour
	MaxSnooze = 30 * 24 * time.Hour
	maxNote   = 1000
)

func (w Word) check() error {
	if len(w.Note) > maxNote {
		return refused("the reason is over %d bytes", maxNote)
	}
	return nil
}

// Give records an order: Acknowledged, Snoozed, RetryAsked, Paused, Resumed, Halted or HaltLifted.
func (b *Book) Give(ctx context.Context, kind string, o Order) error {
	e := Entry(kind, o.Finding, o.Word, nil)
	if longest := map[string]time.Duration{Paused: MaxPause, Snoozed: MaxSnooze}[kind]; longest > 0 {
		if e.ExpiresAt = e.Time.Add(o.For); o.For < time.Second || o.For > longest {
			return refused("it cannot last %s; give from 1s to %.0fh", o.For, longest.Hours())
		}
	}
	return b.decide(ctx, func(s *State) ([]govern.Entry, error) {
		if kind == Acknowledged || kind == Snoozed || kind == RetryAsked {
			if f := s.Finding(o.Finding); f == nil || !f.IsOpen() {
				return nil, refused("no finding %.60q is open", o.Finding)
			}
		}
		if kind == Resumed && !s.Pause.Holds() || kind == HaltLifted && !s.Halt.Holds() || kind == Halted && s.Halt.Holds() {
			return nil, nil
		}
		return []govern.Entry{e}, o.check()
	})
}
