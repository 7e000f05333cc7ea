package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/thymus-ops/thymus/internal/userfile"
)

// Extensions are those of scenario files.
var Extensions = []string{".yaml", ".yml", ".json"}

// ReadFile parses a scenario file.
func ReadFile(path string) (*Scenario, error) {
	data, err := userfile.Read(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// WriteNew writes a short scenario, and never over another file.
func WriteNew(path string, data []byte) error {
	if !userfile.Is(path, userfile.YAML...) {
		return fmt.Errorf("%s must end in .yaml, by which its format is known", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Load reads files, folders and built-in ids, and returns their scenarios in order of id. Its error
// holds the faults of them all.
func Load(names ...string) ([]*Scenario, error) {
	var all []*Scenario
	var problems []error
	sources := map[string]string{}
	add := func(source string, read func(string) (*Scenario, error)) {
		s, err := read(source)
		switch {
		case err != nil:
			problems = append(problems, err)
		case sources[s.ID] != "":
			problems = append(problems, fmt.Errorf("%s: the id %s is also that of %s", source, s.ID, sources[s.ID]))
		default:
			all, sources[s.ID] = append(all, s), source
		}
	}
	for _, name := range names {
		switch info, err := os.Stat(name); {
		case errors.Is(err, fs.ErrNotExist):
			add(name, builtIn)
		case err != nil || !info.IsDir():
			add(name, ReadFile)
		default:
			files, err := userfile.In(name, Extensions...)
			problems = append(problems, err)
			for _, file := range files {
				add(file, ReadFile)
			}
		}
	}
	slices.SortFunc(all, func(a, b *Scenario) int { return cmp.Compare(a.ID, b.ID) })
	return all, errors.Join(problems...)
}
