package scenario

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/userfile"
)

//go:embed catalogue/*.json
var catalogue embed.FS

// BuiltIn returns the catalogue, in order of id.
func BuiltIn() (all []*Scenario, err error) {
	entries, err := catalogue.ReadDir("catalogue")
	for i := 0; i < len(entries) && err == nil; i++ {
		var s *Scenario
		s, err = builtIn(strings.TrimSuffix(entries[i].Name(), ".json"))
		all = append(all, s)
	}
	return all, err
}

// Source returns the file of a built-in scenario.
func Source(id string) ([]byte, error) {
	data, err := catalogue.ReadFile("catalogue/" + id + ".json")
	if err != nil {
		return nil, fmt.Errorf("%s is no built-in scenario; list those with: thymus scenario list", id)
	}
	return data, nil
}

func builtIn(id string) (*Scenario, error) {
	data, err := Source(id)
	if err != nil {
		return nil, fmt.Errorf("no such file or folder, and %w", err)
	}
	return Parse(id, data)
}

// ReadFile parses a scenario file.
func ReadFile(path string) (*Scenario, error) {
	data, err := userfile.Read(path, maxFileMiB)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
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
			files, err := userfile.In(name, ".json")
			problems = append(problems, err)
			for _, file := range files {
				add(file, ReadFile)
			}
		}
	}
	slices.SortFunc(all, func(a, b *Scenario) int { return cmp.Compare(a.ID, b.ID) })
	return all, errors.Join(problems...)
}
