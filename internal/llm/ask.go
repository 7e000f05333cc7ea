package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Question wants a string for each of its fields.
type Question struct {
	System, Text string
	Fields       []Field
}

// A Field is one of some choices or, with none, a sentence or two.
type Field struct {
	Name    string
	Choices []string
}

// An Answer has a value for each field.
type Answer map[string]string

type object = map[string]any

const longestText = 300

func (m *Model) schema(fields []Field) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	for _, f := range fields {
		property := &jsonschema.Schema{Type: "string"}
		for _, choice := range f.Choices {
			property.Enum = append(property.Enum, choice)
		}
		if f.Choices == nil && m.ownServer {
			property.MaxLength = new(longestText) // which ends a small model's rambling
		}
		s.Properties[f.Name], s.PropertyOrder, s.Required = property, append(s.PropertyOrder, f.Name), append(s.Required, f.Name)
	}
	return s
}

// Ask corrects an answer of the wrong form once. An error is the model's own failure, unless it is an
// ErrOutage or ErrSpent. The tokens count either way.
func (m *Model) Ask(ctx context.Context, q Question) (answer Answer, used Tokens, err error) {
	messages := []object{{"role": "system", "content": q.System}, {"role": "user", "content": q.Text}}
	request := object{"model": m.ID, "max_completion_tokens": 4096}
	if m.ownServer {
		request = object{"model": m.ID, "max_tokens": 2048, "temperature": 0}
	}
	if m.viaTool {
		request["tools"] = []object{{"type": "function", "function": object{"name": "answer", "parameters": m.schema(q.Fields)}}}
		request["tool_choice"] = object{"type": "function", "function": object{"name": "answer"}}
	} else {
		request["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "strict": true, "schema": m.schema(q.Fields)}}
	}
	for range 2 {
		request["messages"] = messages
		said, tokens, failure := m.complete(ctx, request)
		if used.Add(tokens); failure != nil {
			return nil, used, failure
		}
		if answer, err = parse(said, q.Fields); err == nil {
			return answer, used, nil
		}
		messages = append(messages, object{"role": "assistant", "content": fmt.Sprintf("%.1000s.", said)}, object{"role": "user", "content": "Answer again: " + err.Error()})
		err = fmt.Errorf("%s does not answer in the form asked for: %w; it said %.200q", m.Name, err, said)
	}
	return nil, used, err
}

// parse forgives a code fence, and a call that is printed as text.
func parse(said string, fields []Field) (Answer, error) {
	var names []string
	for _, f := range fields {
		names = append(names, f.Name)
	}
	var given object
	start, end := strings.Index(said, "{"), strings.LastIndex(said, "}")
	if start < 0 || end < start || json.Unmarshal([]byte(said[start:end+1]), &given) != nil {
		return nil, errors.New("the answer must be one JSON object, with the keys " + strings.Join(names, ", "))
	}
	if arguments, ok := given["arguments"].(object); ok {
		given = arguments
	}
	answer := Answer{}
	for _, f := range fields {
		value, ok := given[f.Name].(string)
		if answer[f.Name] = strings.TrimSpace(value); !ok {
			return nil, fmt.Errorf("the answer needs a string under %s", f.Name)
		}
		if f.Choices != nil && !slices.Contains(f.Choices, answer[f.Name]) {
			return nil, fmt.Errorf("%s must be one of: %s", f.Name, strings.Join(f.Choices, ", "))
		}
	}
	return answer, nil
}
