package govern

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/thymus-ops/thymus/internal/userfile"
)

// ErrEdited means that a ledger is not as it was written.
var ErrEdited = errors.New("the file has been edited")

// A Head is the end of a chain. Its hash covers every entry up to it.
type Head struct {
	Seq  int64  `json:"seq"`
	Hash string `json:"hash"`
}

// A Line is an entry, with the head that it makes.
type Line struct {
	Head
	Entry Entry
	raw   string
}

func chained(previous, action, entry string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(previous+"\n"+action+"\n"+entry)))
}

// follow checks that a row comes next.
func (h Head) follow(r row) (Line, error) {
	l := Line{Head: Head{r.seq, r.hash}, raw: r.entry}
	if r.seq != h.Seq+1 || chained(h.Hash, r.action, r.entry) != r.hash || json.Unmarshal([]byte(r.entry), &l.Entry) != nil {
		return l, fmt.Errorf("the chain breaks at entry %d, so %w", r.seq, ErrEdited)
	}
	return l, nil
}

// Since visits the lines after a head, and fails unless they carry on its chain. The zero Head is the start.
func (l *Ledger) Since(ctx context.Context, head Head, visit func(Line) error) error {
	from, found := head.Seq, head.Seq == 0
	if found {
		from = math.MinInt64 // a row could have been put before the first
	}
	err := eachRow(ctx, l.db, func(r row) error {
		if r.seq == head.Seq && !found {
			found = r.hash == head.Hash
			return nil
		}
		line, err := head.follow(r)
		if err != nil {
			return err
		}
		head = line.Head
		return visit(line)
	}, "WHERE seq >= ?", from)
	if err == nil && !found {
		return fmt.Errorf("entry %d is no longer as it was read, so %w", head.Seq, ErrEdited)
	}
	return err
}

// HeadAt returns the head that an entry made, or the zero Head if there is no such entry.
func (l *Ledger) HeadAt(ctx context.Context, seq int64) (h Head, err error) {
	err = eachRow(ctx, l.db, func(r row) error {
		h = Head{r.seq, r.hash}
		return nil
	}, "WHERE seq = ?", seq)
	return h, err
}

// Check fails if an entry has been changed, or removed from before the last. It cannot show that the
// end was cut off, or that the whole chain was written again: a head that was kept elsewhere does.
func (l *Ledger) Check(ctx context.Context) error {
	return l.Since(ctx, Head{}, func(Line) error { return nil })
}

// ExportFormat is the version of an export: JSON Lines, of this and then of each entry with its seq and hash.
const ExportFormat = "thymus.ledger/v1"

type exported struct {
	Format string `json:"format"`
	Head
	Entry json.RawMessage `json:"entry"`
}

// Export writes every entry, byte for byte as it was hashed.
func (l *Ledger) Export(ctx context.Context, w io.Writer) error {
	out := bufio.NewWriter(w) // which keeps its first error for Flush
	fmt.Fprintf(out, "{\"format\":%q}\n", ExportFormat)
	err := l.Since(ctx, Head{}, func(line Line) error {
		_, err := fmt.Fprintf(out, "{\"seq\":%d,\"hash\":%q,\"entry\":%s}\n", line.Seq, line.Hash, line.raw)
		return err
	})
	return errors.Join(err, out.Flush())
}

// ReadExport visits the lines of an export, and checks their chain.
func ReadExport(r io.Reader, visit func(Line) error) error {
	decode := userfile.JSONLines(r)
	var first exported
	if err := decode(&first); err != nil || first.Format == "" {
		return errors.New("it is not what thymus ledger export writes")
	}
	if first.Format != ExportFormat {
		return fmt.Errorf("it has the format %.60q, and this thymus reads %s; upgrade thymus", first.Format, ExportFormat)
	}
	for head := (Head{}); ; {
		var next exported
		var about struct{ Action string }
		switch err := decode(&next); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil || json.Unmarshal(next.Entry, &about) != nil:
			return fmt.Errorf("entry %d cannot be read, so %w", head.Seq+1, ErrEdited)
		}
		line, err := head.follow(row{next.Seq, about.Action, string(next.Entry), next.Hash})
		if err == nil {
			err = visit(line)
		}
		if err != nil {
			return err
		}
		head = line.Head
	}
}
