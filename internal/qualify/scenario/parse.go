package scenario

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/thymus-ops/thymus/internal/userfile"
)

// maxFileMiB limits a scenario file.
const maxFileMiB = 1

// Parse reads a file in the format that its name implies. Its error is a *userfile.Problems, with every fault that it has.
func Parse(file string, data []byte) (*Scenario, error) {
	parse := parseV1
	if userfile.Is(file, userfile.YAML...) {
		parse = parseShort
	}
	s, err := parse(file, data)
	if err == nil {
		s.File = userfile.File{Name: filepath.Base(file), Data: data}
	}
	return s, err
}

// maxValues bounds the work of validation, since an empty object is two bytes and can have a dozen faults.
const maxValues = 20_000

func parseV1(file string, data []byte) (*Scenario, error) {
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	if problem, ok := syntaxProblem(data); ok {
		return nil, userfile.Report(file, problem)
	}
	c := checker{data: data, line: 1, lines: map[string]int{}, misshapen: map[string]bool{}, decoder: json.NewDecoder(bytes.NewReader(data))}
	c.decoder.UseNumber()
	c.walk("", reflect.TypeFor[Scenario]())
	if len(c.lines) > maxValues {
		return nil, userfile.Report(file, userfile.Problem{Line: 1, Message: fmt.Sprintf("it is over the limit of %d values", maxValues)})
	}

	s := new(Scenario)
	// It fills in what it can around a value of the wrong type, and the walk has reported those.
	if err := json.Unmarshal(data, s); err != nil && len(c.problems) == 0 {
		c.report("", "%v", err)
	}
	if !c.misshapen[""] {
		c.validate(s)
	}
	if len(c.problems) == 0 {
		return s, nil
	}
	return nil, userfile.Report(file, c.problems...)
}

func syntaxProblem(data []byte) (userfile.Problem, bool) {
	switch {
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return userfile.Problem{Line: 1, Message: "the file is not UTF-8 text; save it as UTF-8"}, true
	case len(bytes.TrimSpace(data)) == 0:
		return userfile.Problem{Line: 1, Message: "the file is empty"}, true
	}
	syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage)))
	if !bad {
		return userfile.Problem{}, false
	}
	return userfile.Problem{Line: 1 + bytes.Count(data[:max(0, syntax.Offset-1)], []byte("\n")), Message: "not JSON: " + syntax.Error()}, true
}

// A checker gathers a file's problems. encoding/json stops at the first and gives no line, so the
// checker walks the tokens beside the Go types.
type checker struct {
	data      []byte
	decoder   *json.Decoder
	read      int64 // how far line has counted
	line      int
	lines     map[string]int // by path
	misshapen map[string]bool
	problems  []userfile.Problem
}

// report notes a problem at the nearest place that the file has. Below a value of the wrong type it would be noise.
func (c *checker) report(path, format string, args ...any) {
	line := 0
	for place := path; ; place = userfile.Parent(place) {
		if c.misshapen[place] {
			return
		}
		if line == 0 {
			line = c.lines[place]
		}
		if place == "" {
			break
		}
	}
	c.problems = append(c.problems, userfile.Problem{Line: line, Path: path, Message: fmt.Sprintf(format, args...)})
}

// next returns the next token of JSON that is known to be valid.
func (c *checker) next() json.Token {
	token, _ := c.decoder.Token()
	offset := c.decoder.InputOffset()
	c.line, c.read = c.line+bytes.Count(c.data[c.read:offset], []byte("\n")), offset
	return token
}

func (c *checker) skip(first json.Token) {
	for depth, token := 0, first; ; token = c.next() {
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth == 0 {
			return
		}
	}
}

func (c *checker) walk(path string, t reflect.Type) {
	token := c.next()
	c.lines[path] = c.line
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[json.RawMessage]() || token == nil && path != "":
		c.skip(token)
	case token == json.Delim('[') && kind == reflect.Slice:
		for i := 0; c.decoder.More(); i++ {
			c.walk(fmt.Sprintf("%s[%d]", path, i), t.Elem())
		}
		c.next()
	case token == json.Delim('{') && (kind == reflect.Struct || kind == reflect.Map):
		c.walkObject(path, t)
	case !fits(token, kind):
		c.report(path, "must be %s", userfile.Shape(kind))
		c.misshapen[path] = true
		c.skip(token)
	}
}

func fits(token json.Token, kind reflect.Kind) bool {
	switch v := token.(type) {
	case string:
		return kind == reflect.String
	case bool:
		return kind == reflect.Bool
	case json.Number:
		_, notWhole := strconv.Atoi(v.String())
		_, notNumber := v.Float64()
		return kind == reflect.Int && notWhole == nil || kind == reflect.Float64 && notNumber == nil
	}
	return false
}

func (c *checker) walkObject(path string, t reflect.Type) {
	seen := map[string]bool{}
	for c.decoder.More() {
		key, _ := c.next().(string)
		name, member, known := memberOf(t, key)
		place := strings.TrimPrefix(path+"."+name, ".")
		switch c.lines[place] = c.line; {
		case !known:
			c.report(place, "unknown field; the fields here are %s", strings.Join(fieldsOfV1(t), ", "))
		case seen[name]:
			c.report(place, "is given twice")
		default:
			seen[name] = true
			c.walk(place, member)
			continue
		}
		c.skip(c.next())
	}
	c.next()
}

func fieldsOfV1(t reflect.Type) []string {
	names := userfile.FieldNames(t, "json")
	for t.Field(len(names)-1).Tag.Get("v1") == "-" {
		names = names[:len(names)-1]
	}
	return names
}

// memberOf matches a key as encoding/json does, whatever its letter case.
func memberOf(t reflect.Type, key string) (name string, member reflect.Type, known bool) {
	quoted := fmt.Sprintf("%.60q", key)
	if t.Kind() == reflect.Map {
		return strconv.Quote(key), t.Elem(), true
	}
	for i, name := range fieldsOfV1(t) {
		if strings.EqualFold(name, key) {
			return name, t.Field(i).Type, true
		}
	}
	return quoted, nil, false
}
