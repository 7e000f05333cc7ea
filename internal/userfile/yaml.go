package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// YAML is the extensions of YAML files.
var YAML = []string{".yaml", ".yml"}

// Lines gives the line of each path in a file.
type Lines map[string]int

// Of returns the line of a path, or of the nearest that holds it.
func (l Lines) Of(path string) int {
	for l[path] == 0 && path != "" {
		path = Parent(path)
	}
	return max(1, l[path])
}

// DecodeYAML fills in a struct. Keys forgive letter case, and an unknown one is a problem.
func DecodeYAML(file string, document *yaml.Node, into any) (Lines, error) {
	w := walker{lines: Lines{}}
	for _, root := range document.Content {
		w.walk(root, "", reflect.TypeOf(into))
	}
	if len(w.problems) == 0 {
		w.problems = libraryProblems(document.Load(into, yaml.WithKnownFields()))
	}
	return w.lines, Report(file, w.problems...)
}

// Keys returns those at the top of a file, in lower case.
func Keys(document *yaml.Node) (keys []string) {
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		keys = append(keys, strings.ToLower(strings.TrimSpace(pair[0].Value)))
	}
	return keys
}

func libraryProblems(err error) (problems []Problem) {
	if several, ok := errors.AsType[*yaml.LoadErrors](err); ok {
		for _, one := range several.Errors {
			problems = append(problems, libraryProblems(one)...)
		}
	} else if one, ok := errors.AsType[*yaml.LoadError](err); ok {
		problems = []Problem{{Line: max(1, one.Mark.Line), Message: fmt.Sprintf("%.300s", one.Message)}}
	} else if err != nil {
		problems = []Problem{{Line: 1, Message: err.Error()}}
	}
	return problems
}

var noBreakAfterKey = regexp.MustCompile(`(?m)^[ -]*[\w.-]+:\x{a0}`)

// slipOf explains a syntax error that comes of what editors and chat windows leave, or returns nothing. It quotes none of the file.
func slipOf(data []byte, err error) []Problem {
	problems := libraryProblems(err)
	if len(problems) != 1 || errors.Is(err, io.EOF) {
		return nil
	}
	at := problems[0].Line
	lines := bytes.SplitN(data, []byte("\n"), at+1)
	noBreak := noBreakAfterKey.FindIndex(data)
	switch line := string(lines[min(at, len(lines))-1]); {
	case strings.Contains(problems[0].Message, "no documents"):
		return []Problem{{Line: 1, Message: "the file is empty"}}
	case strings.HasPrefix(line, "```"):
		return []Problem{{Line: at, Message: "this is Markdown's fence; keep only the YAML inside it"}}
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return []Problem{{Line: at, Message: "YAML allows no tab here; indent with spaces"}}
	case noBreak != nil:
		return []Problem{{Line: 1 + bytes.Count(data[:noBreak[1]], []byte("\n")), Message: "a no-break space follows the colon; type a plain one"}}
	}
	return nil
}

// A walker goes through the nodes beside the Go types, since the library's messages name no field.
type walker struct {
	lines    Lines
	problems []Problem
}

func (w *walker) report(n *yaml.Node, path, format string, args ...any) {
	w.problems = append(w.problems, Problem{n.Line, path, fmt.Sprintf(format, args...)})
}

// Shape says what a file must give for a field of some kind.
func Shape(kind reflect.Kind) string {
	return map[reflect.Kind]string{
		reflect.String: "a string", reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Float64: "a number",
		reflect.Slice: "a list", reflect.Map: "an object", reflect.Struct: "an object",
	}[kind]
}

// mostProblems is where a walk gives up.
const mostProblems = 1000

func (w *walker) walk(n *yaml.Node, path string, t reflect.Type) {
	if len(w.problems) >= mostProblems {
		return
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if w.lines[path] == 0 {
		w.lines[path] = n.Line
	}
	switch {
	case n.Kind == yaml.AliasNode:
		w.walk(n.Alias, path, t) // the limits have bounded this
	case n.ShortTag() == "!!null" && strings.HasSuffix(path, "]"):
		w.report(n, path, "is empty")
	case n.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		for i, item := range n.Content {
			w.walk(item, fmt.Sprintf("%s[%d]", path, i), t.Elem())
		}
	case n.Kind == yaml.MappingNode && t.Kind() == reflect.Struct:
		w.walkFields(n, path, t)
	case n.Kind == yaml.MappingNode && t.Kind() == reflect.Map:
		for pair := range slices.Chunk(n.Content, 2) {
			if place := path + "." + pair[0].Value; pair[0].Value != "<<" {
				w.lines[place] = pair[0].Line
				w.walk(pair[1], place, t.Elem())
			} else {
				w.walkMerged(pair[1], path, t)
			}
		}
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && (t.Kind() == reflect.Int || t.Kind() == reflect.Float64):
		w.report(n, path, "must be %s, without quotes", Shape(t.Kind()))
	case n.Kind != yaml.ScalarNode || n.Load(reflect.New(t).Interface()) != nil:
		w.report(n, path, "must be %s", Shape(t.Kind()))
	case t.Kind() == reflect.Int && len(n.Value) > 1 && n.Value[0] == '0':
		w.report(n, path, "YAML reads a number that starts with 0 as octal or hexadecimal; leave the 0 out")
	}
}

func (w *walker) walkMerged(n *yaml.Node, path string, t reflect.Type) {
	sources := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		sources = n.Content
	}
	// What is merged may be overridden, so it gives no field its line.
	merged := walker{lines: Lines{}, problems: w.problems}
	for _, source := range sources {
		merged.walk(source, path, t)
	}
	w.problems = merged.problems
}

func (w *walker) walkFields(n *yaml.Node, path string, t reflect.Type) {
	names, seen := FieldNames(t, "yaml"), map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, name := pair[0], strings.ToLower(strings.TrimSpace(pair[0].Value))
		place, field := strings.TrimPrefix(path+"."+name, "."), slices.Index(names, name)
		switch {
		case seen[name]:
			w.report(key, path, "%.60q is given twice", name)
		case field >= 0:
			key.Value, w.lines[place] = name, key.Line
			w.walk(pair[1], place, t.Field(field).Type)
		case name == "<<":
			w.walkMerged(pair[1], path, t)
		default:
			w.report(key, path, "unknown field %.60q; the fields here are %s", key.Value, strings.Join(names, ", "))
		}
		seen[name] = true
	}
}

// FieldNames returns a struct's fields as a tag names them.
func FieldNames(t reflect.Type, tag string) (names []string) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get(tag), ",")
		names = append(names, name)
	}
	return names
}
