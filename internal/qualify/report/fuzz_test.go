package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/thymus-ops/thymus/internal/qualify/pool"
	"github.com/thymus-ops/thymus/internal/qualify/record"
)

func FuzzRecord(f *testing.F) {
	stored, err := os.ReadFile("../score/testdata/run-v1.json")
	var compact bytes.Buffer
	if err = errors.Join(err, json.Compact(&compact, stored)); err != nil {
		f.Fatal(err)
	}
	f.Add(compact.Bytes())
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		err := os.WriteFile(filepath.Join(dir, record.File), data, 0o600)
		sums, errSums := record.Checksums(dir)
		runs := pool.New()
		if err := errors.Join(err, errSums, os.WriteFile(filepath.Join(dir, record.ChecksumFile), sums, 0o600), runs.Load(t.Context(), dir)); err != nil {
			t.Fatal(err)
		}
		s := runs.Summary()
		if err := pageTemplate().Execute(io.Discard, s); err != nil || ByScenario(s) == "" && len(s.Notes) == 0 {
			t.Error(err, s)
		}
	})
}
