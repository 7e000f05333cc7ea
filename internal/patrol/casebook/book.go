// Package casebook is what Patrol knows and has been told: findings, actions, pauses and tokens. All of
// it is worked out from the ledger, so it survives a crash, and every process on a folder sees the same.
package casebook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

// LedgerFile is the one file of a folder that holds anything.
const LedgerFile = "ledger.db"

// A Book is safe for concurrent use.
type Book struct {
	Ledger *govern.Ledger
	duty   *flock.Flock

	mu      sync.Mutex
	state   *State
	changed chan struct{}
}

// Create opens the book in a folder, and starts one if there is none.
func Create(ctx context.Context, dir string) (*Book, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; choose another folder with --data", err)
	}
	ledger, err := govern.OpenLedger(ctx, filepath.Join(dir, LedgerFile))
	if err != nil {
		return nil, err
	}
	return &Book{Ledger: ledger, duty: flock.New(filepath.Join(dir, "lock")), state: new(State), changed: make(chan struct{})}, nil
}

// Open fails where there is no book, so that a wrong folder cannot pass for a quiet host, or swallow an emergency stop.
func Open(ctx context.Context, dir string) (*Book, error) {
	if _, err := os.Stat(filepath.Join(dir, LedgerFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no ledger; start thymus patrol, or name its folder with --data", dir)
	}
	return Create(ctx, dir)
}

// Close also gives up the duty.
func (b *Book) Close() error { return errors.Join(b.Ledger.Close(), b.duty.Close()) }

// TakeDuty makes this the one process that executes the book's actions, unless another is. It lasts until Close.
func (b *Book) TakeDuty(ctx context.Context, patience time.Duration) (taken bool, err error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	taken, err = b.duty.TryLockContext(limited, 50*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return false, nil
	}
	return taken, err
}

// State catches up with the ledger. Nothing changes what it returns.
func (b *Book) State(ctx context.Context) (*State, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	next := b.state
	err := b.Ledger.Since(ctx, b.state.Head, func(line govern.Line) error {
		if next == b.state {
			next = b.state.clone()
		}
		return next.apply(&line)
	})
	if err != nil {
		return nil, fmt.Errorf("read the ledger: %w", err)
	}
	if next != b.state {
		close(b.changed)
		b.state, b.changed = next, make(chan struct{})
	}
	return next, nil
}

// Changed is closed once anyone in this process has read past a state.
func (b *Book) Changed(since *State) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if since == b.state {
		return b.changed
	}
	closed := make(chan struct{})
	close(closed)
	return closed
}

// Write appends entries.
func (b *Book) Write(ctx context.Context, entries ...govern.Entry) error {
	return b.decide(ctx, func(*State) ([]govern.Entry, error) { return entries, nil })
}

// decide appends what follows from a state that nobody can change meanwhile.
func (b *Book) decide(ctx context.Context, from func(*State) ([]govern.Entry, error)) error {
	err := b.Ledger.Append(ctx, func() ([]govern.Entry, error) {
		s, err := b.State(ctx)
		if err != nil {
			return nil, err
		}
		return from(s)
	})
	if err == nil {
		_, err = b.State(ctx)
	}
	return err
}

// Entry makes an entry that is about no action. Its data may be nil.
func Entry(kind, subject string, by Word, data any) govern.Entry {
	e := govern.Entry{Kind: kind, Subject: subject, Time: time.Now().UTC(), Actor: by.Actor, Note: by.Note}
	if data != nil {
		e.Data, _ = json.Marshal(data) // it is one of this package's plain types
	}
	return e
}

// A Word is who said something, and why.
type Word struct {
	Actor string `json:"actor"`
	Note  string `json:"note,omitempty"`
}

// Own is Patrol's own word.
func Own(format string, args ...any) Word { return Word{govern.Own, fmt.Sprintf(format, args...)} }

func refused(format string, args ...any) error {
	return fmt.Errorf("%w: %s", govern.ErrRefused, fmt.Sprintf(format, args...))
}
