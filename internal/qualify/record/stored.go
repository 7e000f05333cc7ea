package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/thymus-ops/thymus/internal/userfile"
)

// The files of a run's folder.
const (
	File         = "record.json"
	LedgerFile   = "ledger.db"
	ChecksumFile = "SHA256SUMS"
)

// MaxFileMiB bounds each of them.
const MaxFileMiB = 256

// Unfinished ends the name of a run's folder until all its files are written.
const Unfinished = ".unfinished"

// Checksums returns those of a run's record and ledger, as sha256sum writes them.
func Checksums(dir string) (sums []byte, err error) {
	sums, _, err = readSummed(dir)
	return sums, err
}

func readSummed(dir string) (sums, record []byte, err error) {
	if record, err = userfile.Read(filepath.Join(dir, File), MaxFileMiB); err != nil {
		return nil, nil, err
	}
	sums = fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(record), File)
	// A run that failed at once has no ledger.
	switch ledger, err := userfile.Read(filepath.Join(dir, LedgerFile), MaxFileMiB); {
	case err == nil:
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(ledger), LedgerFile)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, nil, err
	}
	return sums, record, nil
}

// Read opens the run in a folder, and refuses one that has changed since it was written.
func Read(dir string) (*Run, error) {
	sums, data, err := readSummed(dir)
	if err != nil {
		return nil, err
	}
	written, err := userfile.Read(filepath.Join(dir, ChecksumFile), 1)
	if err != nil {
		return nil, fmt.Errorf("it has no checksums: %w", err)
	}
	if !bytes.Equal(sums, written) {
		return nil, fmt.Errorf("it does not match its %s, so it has been damaged or edited", ChecksumFile)
	}
	r := new(Run)
	switch err := json.Unmarshal(data, r); {
	case r.Format != "" && r.Format != Format:
		return nil, fmt.Errorf("it has the format %.60q, and this thymus reads %s; upgrade thymus", r.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("it is not a run's record: %w", err)
	case r.Format == "" || r.Scenario == nil:
		return nil, errors.New("it is not a run's record")
	}
	return r, nil
}
