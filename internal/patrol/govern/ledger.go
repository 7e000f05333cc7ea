package govern

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"time"

	_ "modernc.org/sqlite" // the driver
)

// An Entry is one thing that happened: to an action or, where it names none, to whatever else its writer keeps.
type Entry struct {
	Action string    `json:"action"`
	Kind   string    `json:"kind"` // for an action: the state that it entered, refused, or verification
	Time   time.Time `json:"time"`
	Actor  string    `json:"actor"`
	Note   string    `json:"note,omitempty"`

	Plan         *Plan        `json:"plan,omitempty"`
	ExpiresAt    time.Time    `json:"expires_at,omitzero"`
	PlanHash     string       `json:"plan_hash,omitempty"` // that the actor named
	Verification Verification `json:"verification,omitempty"`

	Subject string          `json:"subject,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// A Ledger is an append-only, hash-chained SQLite file. Several processes may share one.
type Ledger struct {
	db      *sql.DB
	writing sync.Mutex // SQLite's own lock is waited for by sleeping
}

const ledgerVersion = 1

const ledgerSchema = `
CREATE TABLE entries (
	seq    INTEGER PRIMARY KEY,
	action TEXT NOT NULL,
	entry  TEXT NOT NULL,
	hash   TEXT NOT NULL
) STRICT;
CREATE INDEX entries_by_action ON entries (action);
CREATE TRIGGER no_update BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
PRAGMA user_version = 1;`

// OpenLedger opens or creates a ledger, and checks its chain.
func OpenLedger(ctx context.Context, path string) (*Ledger, error) {
	// SQLite would let everyone read a file that it created.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("open the ledger: %w", err)
	}
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	l := &Ledger{db: db}
	var version int // read first, so that a reader takes no write lock
	if err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err == nil && version != ledgerVersion {
		err = l.transact(ctx, migrate)
	}
	if err == nil {
		err = l.Check(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the ledger %s: %w", path, err), db.Close())
	}
	return l, nil
}

// ScratchLedger returns one that is kept in memory, for actions that change nothing real.
func ScratchLedger(ctx context.Context) (*Ledger, error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // each would have a database of its own
	if _, err := db.ExecContext(ctx, ledgerSchema); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Ledger{db: db}, nil
}

func migrate(ctx context.Context, tx *sql.Tx) error {
	var version int
	err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version)
	switch {
	case err == nil && version == 0:
		_, err = tx.ExecContext(ctx, ledgerSchema)
	case err == nil && version > ledgerVersion:
		err = fmt.Errorf("it has format %d, and this thymus reads up to %d; upgrade thymus", version, ledgerVersion)
	}
	return err
}

// Close closes the file.
func (l *Ledger) Close() error { return l.db.Close() }

// transact holds the write lock from the start, so what f reads is still true when it appends.
func (l *Ledger) transact(ctx context.Context, f func(context.Context, *sql.Tx) error) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	tx, err := l.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := f(ctx, tx); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// Append writes the entries that decide returns. Nobody else can write while it decides.
func (l *Ledger) Append(ctx context.Context, decide func() ([]Entry, error)) error {
	return l.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		entries, err := decide()
		for i := 0; i < len(entries) && err == nil; i++ {
			err = appendEntry(ctx, tx, entries[i])
		}
		return err
	})
}

func appendEntry(ctx context.Context, tx *sql.Tx, e Entry) error {
	var previous string
	if err := tx.QueryRowContext(ctx, "SELECT hash FROM entries ORDER BY seq DESC LIMIT 1").Scan(&previous); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO entries (action, entry, hash) VALUES (?, ?, ?)", e.Action, string(data), chained(previous, e.Action, string(data)))
	return err
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

type row struct {
	seq                 int64
	action, entry, hash string
}

func eachRow(ctx context.Context, q querier, visit func(row) error, where string, args ...any) error {
	rows, err := q.QueryContext(ctx, "SELECT seq, action, entry, hash FROM entries "+where+" ORDER BY seq", args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var r row
		if err := rows.Scan(&r.seq, &r.action, &r.entry, &r.hash); err != nil {
			return err
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return rows.Err()
}

// readActions returns actions in the order of their proposal.
func readActions(ctx context.Context, q querier, where string, args ...any) (actions []Action, err error) {
	index := map[string]int{}
	err = eachRow(ctx, q, func(r row) error {
		var e Entry
		if err := json.Unmarshal([]byte(r.entry), &e); err != nil {
			return fmt.Errorf("entry %d: %w", r.seq, err)
		}
		if _, known := index[e.Action]; !known {
			index[e.Action], actions = len(actions), append(actions, Action{})
		}
		actions[index[e.Action]].Apply(e)
		return nil
	}, where, args...)
	return actions, err
}

func readAction(ctx context.Context, q querier, id string) (Action, error) {
	actions, err := readActions(ctx, q, "WHERE action = ? AND action != ''", id)
	if err != nil {
		return Action{}, err
	}
	if len(actions) == 0 {
		return Action{}, fmt.Errorf("no action %.60q is in the ledger", id)
	}
	return actions[0], nil
}

// Action returns one.
func (l *Ledger) Action(ctx context.Context, id string) (Action, error) {
	return readAction(ctx, l.db, id)
}

// Actions returns every action.
func (l *Ledger) Actions(ctx context.Context) ([]Action, error) {
	return readActions(ctx, l.db, "WHERE action != ''")
}
