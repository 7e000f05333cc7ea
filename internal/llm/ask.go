package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Question wants a string for each of its fields.
type Question struct {
	System, Text string
	Fields       []Field
	Examples     []Example
}

// An Example is put as an earlier turn. A small model follows those far better than a list in the question.
type Example struct{ Text, Answer string }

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
	messages := []Message{{System, q.System}}
	for _, e := range q.Examples {
		messages = append(messages, Message{User, e.Text}, Message{Assistant, e.Answer})
	}
	used, err = m.Converse(ctx, append(messages, Message{User, q.Text}), Form{Schema: m.schema(q.Fields), Strict: true, Accept: func(given []byte) (err error) {
		answer, err = parse(given, q.Fields)
		return err
	}})
	return answer, used, err
}

// Preflight fails unless the model can be reached and answers in form.
func (m *Model) Preflight(ctx context.Context) error {
	_, _, err := m.Ask(ctx, Question{System: "Answer in JSON.", Text: `Reply with {"ready": "yes"}.`, Fields: []Field{{Name: "ready", Choices: []string{"yes", "no"}}}})
	if err != nil {
		return fmt.Errorf("the preflight of %s failed, and nothing was started: %w", m.Name, err)
	}
	return nil
}

func parse(data []byte, fields []Field) (Answer, error) {
	var given object
	if err := json.Unmarshal(data, &given); err != nil {
		return nil, err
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
