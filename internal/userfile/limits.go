package userfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
)

// Limits of any YAML file. The library bounds its depth.
const (
	maxMarks      = 700_000 // each makes a node or two, of 200 bytes
	maxKeys       = 2000    // of one object, since the library compares each with every other
	maxAliasedMiB = 8
)

// CheckYAML refuses a file that would cost another library too much, or that has a common slip, and leaves other faults to that. Such a library does more with each entry, so it allows fewer.
func CheckYAML(file string, data []byte) error {
	if problems := tooMany(data, maxMarks/10); problems != nil {
		return Report(file, problems...)
	}
	loader, err := yaml.NewLoader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	var all yaml.Node
	for {
		document := new(yaml.Node)
		if err := loader.Load(document); err != nil {
			return Report(file, append(slipOf(data, err), tooLarge(&all)...)...)
		}
		all.Content = append(all.Content, document)
	}
}

// ParseYAML reads one document within the limits.
func ParseYAML(file string, data []byte) (*yaml.Node, error) {
	document, problems := new(yaml.Node), tooMany(data, maxMarks)
	if problems == nil {
		err := yaml.Load(data, document)
		if problems = slipOf(data, err); problems == nil {
			problems = libraryProblems(err)
		}
	}
	if problems == nil {
		problems = tooLarge(document)
	}
	return document, Report(file, problems...)
}

func tooMany(data []byte, most int) []Problem {
	marks := 0
	for _, mark := range []string{",", "[", "{", ":", "?", "- ", "-\t", "-\n", "-\r"} {
		marks += bytes.Count(data, []byte(mark))
	}
	if marks > most {
		return []Problem{{Line: 1, Message: fmt.Sprintf("it is over the limit of %d entries, counting commas, colons, dashes, brackets and question marks", most)}}
	}
	return nil
}

func tooLarge(document *yaml.Node) (problems []Problem) {
	const nodeBytes, most = 16, maxAliasedMiB << 20
	sizes, aliased := map[*yaml.Node]int{}, 0
	var measure func(n *yaml.Node) int
	measure = func(n *yaml.Node) int {
		if n.Kind == yaml.AliasNode {
			size, ended := sizes[n.Alias]
			if aliased += size; !ended {
				problems = append(problems, Problem{Line: n.Line, Message: "an alias is inside what it names"})
			} else if aliased > most {
				problems = append(problems, Problem{Line: n.Line, Message: fmt.Sprintf("its aliases come to over %d MiB", maxAliasedMiB)})
			}
			return size
		}
		if n.Kind == yaml.MappingNode && len(n.Content) > 2*maxKeys {
			problems = append(problems, Problem{Line: n.Line, Message: fmt.Sprintf("an object has over %d entries", maxKeys)})
		}
		size := nodeBytes + len(n.Value)
		for i := 0; i < len(n.Content) && problems == nil; i++ {
			size += measure(n.Content[i])
		}
		if n.Anchor != "" {
			sizes[n] = size
		}
		return size
	}
	measure(document)
	return problems
}

// maxValueMiB bounds one value of a file that may hold any number.
const maxValueMiB = 32

// JSONLines returns a function that decodes the next value.
func JSONLines(r io.Reader) func(into any) error {
	limited := &io.LimitedReader{R: unicode.UTF8BOM.NewDecoder().Reader(r)}
	values := json.NewDecoder(limited)
	return func(into any) error {
		limited.N = maxValueMiB << 20
		err := values.Decode(into)
		if err != nil && limited.N == 0 {
			return fmt.Errorf("a line is over the limit of %d MiB", maxValueMiB)
		}
		return err
	}
}
