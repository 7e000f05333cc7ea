package casebook

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

func storedExport(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/export-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAStoredBookOpensWhole(t *testing.T) {
	w, dir := &ward{T: t}, t.TempDir()
	stored, err := os.ReadFile("testdata/ledger-v1.db")
	w.must(err)
	w.must(os.WriteFile(filepath.Join(dir, LedgerFile), stored, 0o600))
	w.book, err = Open(t.Context(), dir)
	w.must(err)
	defer w.book.Close()

	s := w.state()
	if len(s.Findings) != 2 || len(s.Actions) != 2 || len(s.Tokens) != 1 || !s.Halt.Holds() || s.Pause.Until.IsZero() {
		t.Fatalf("%+v", s)
	}
	open := s.OpenFindings()
	if len(open) != 1 || !open[0].Acknowledged.Holds() || open[0].Investigation.Diagnosis.Cause != "paused" || s.LastAction(open[0].ID).Decision().Note != "a backup" {
		t.Errorf("%+v", open)
	}
	var export bytes.Buffer
	if w.must(w.book.Ledger.Export(t.Context(), &export)); !bytes.Equal(export.Bytes(), storedExport(t)) {
		t.Error(&export)
	}
}

// No change to an export may pass, but for its white space and the loss of its end.
func FuzzReadExport(f *testing.F) {
	original, written := storedExport(f), map[govern.Head]string{}
	about := func(l govern.Line) string { return l.Entry.Kind + l.Entry.Actor + l.Entry.Note + string(l.Entry.Data) }
	if err := govern.ReadExport(bytes.NewReader(original), func(l govern.Line) error {
		written[l.Head] = about(l)
		return nil
	}); err != nil {
		f.Fatal(err)
	}
	f.Add(original)
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = govern.ReadExport(bytes.NewReader(data), func(l govern.Line) error {
			if written[l.Head] != about(l) {
				t.Errorf("%+v was accepted", l)
			}
			return nil
		})
	})
}
