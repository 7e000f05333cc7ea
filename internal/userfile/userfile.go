// Package userfile reads the files that people write, and reports their faults with their lines.
package userfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Problem is one fault of a file, with its place.
type Problem struct {
	Line    int
	Path    string // such as faults[0].oracle
	Message string
}

// Problems is all the faults of a file, as an error.
type Problems struct {
	File string
	List []Problem
}

// Report returns the problems in order of line, or nil if there are none.
func Report(file string, list ...Problem) error {
	if len(list) == 0 {
		return nil
	}
	slices.SortStableFunc(list, func(a, b Problem) int { return a.Line - b.Line })
	return &Problems{file, list}
}

func (p *Problems) Error() string {
	const shown = 100
	var lines []string
	for _, problem := range p.List[:min(shown, len(p.List))] {
		if problem.Path != "" {
			problem.Message = problem.Path + ": " + problem.Message
		}
		lines = append(lines, fmt.Sprintf("%s:%d: %s", p.File, problem.Line, problem.Message))
	}
	if len(p.List) > shown {
		lines = append(lines, fmt.Sprintf("%s: and %d more", p.File, len(p.List)-shown))
	}
	return strings.Join(lines, "\n")
}

// Parent returns the path that holds a path, or "" for the whole file.
func Parent(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }

// A File is one that has been read, for another machine to check for itself.
type File struct {
	Name string
	Data []byte
}

// Read refuses a file over the limit without reading it all.
func Read(path string, limitMiB int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	limit, size := int64(limitMiB)<<20, int64(0)
	if info, err := file.Stat(); err == nil {
		size = info.Size() // a pipe has none
	}
	var data bytes.Buffer
	if size <= limit {
		data.Grow(int(size) + bytes.MinRead)
		size, err = data.ReadFrom(io.LimitReader(file, limit+1))
	}
	if size > limit {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, limitMiB)
	}
	return data.Bytes(), err
}

// Is reports whether a file has one of the extensions, in any letter case.
func Is(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// Expand returns a folder's files, as In does. Any other name stands for itself.
func Expand(name string, extensions ...string) ([]string, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return In(name, extensions...)
	}
	return []string{name}, nil
}

// In lists a folder's files with the given extensions. It skips schemas, and the hidden files that editors and macOS leave.
func In(dir string, extensions ...string) (files []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if !entry.IsDir() && Is(name, extensions...) && !strings.HasSuffix(name, ".schema.json") && !strings.HasPrefix(name, ".") {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no %s file", dir, strings.Join(extensions, " or "))
	}
	return files, err
}
