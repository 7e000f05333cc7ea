package report

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// write renames a finished file into place, so that a killed campaign leaves no half of one.
func write(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path+".part", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		w := bufio.NewWriter(file)
		if err = errors.Join(fill(w), w.Flush(), file.Close()); err == nil {
			err = os.Rename(file.Name(), path)
		}
		_ = os.Remove(file.Name()) // it is gone unless something failed
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func writeText(path, text string) error {
	return write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func writeJSON(path string, value any) error {
	return write(path, func(w io.Writer) error {
		e := json.NewEncoder(w)
		e.SetIndent("", " ")
		return e.Encode(value)
	})
}
