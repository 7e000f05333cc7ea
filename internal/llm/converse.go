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

// A Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// The roles.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
)

// A Form is what an answer must be.
type Form struct {
	Schema *jsonschema.Schema
	Strict bool                    // every field is required, so a hosted model can be held to the schema
	Accept func(json []byte) error // gets one object, and says what is wrong with it
}

// ErrMalformed means that an answer was not of its form, even after a correction.
var ErrMalformed = errors.New("does not answer in the form asked for")

// Converse gets the next turn, and corrects one of the wrong form once.
func (m *Model) Converse(ctx context.Context, messages []Message, form Form) (used Tokens, err error) {
	request := m.request()
	if m.viaTool {
		request["tools"] = []object{{"type": "function", "function": object{"name": "answer", "parameters": form.Schema}}}
		request["tool_choice"] = object{"type": "function", "function": object{"name": "answer"}}
	} else {
		request["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "strict": form.Strict, "schema": form.Schema}}
	}
	for range 2 {
		request["messages"] = messages
		reply, tokens, failure := m.complete(ctx, request)
		if errors.Is(failure, errRefused) {
			failure = fmt.Errorf("%w: %w", ErrOutage, failure) // the model did not write this request
		}
		if used.Add(tokens); failure != nil {
			return used, failure
		}
		if answer := objectIn(reply.said); answer == nil {
			err = fmt.Errorf("the answer must be one JSON object, with the keys %s", strings.Join(form.Schema.PropertyOrder, ", "))
		} else if err = form.Accept(answer); err == nil {
			return used, nil
		}
		messages = append(slices.Clip(messages), Message{Assistant, fmt.Sprintf("%.1000s.", reply.said)}, Message{User, "Answer again: " + err.Error()})
		err = fmt.Errorf("%s %w: %w; it said %.200q", m.Name, ErrMalformed, err, reply.said)
	}
	return used, err
}

// objectIn forgives thinking aloud, a code fence, and a call that is printed as text.
func objectIn(said string) []byte {
	if _, after, thought := strings.Cut(said, "</think>"); thought {
		said = after
	}
	start, end := strings.Index(said, "{"), strings.LastIndex(said, "}")
	var call struct{ Arguments json.RawMessage }
	if start < 0 || end < start || json.Unmarshal([]byte(said[start:end+1]), &call) != nil {
		return nil
	}
	if len(call.Arguments) > 0 && call.Arguments[0] == '{' {
		return call.Arguments
	}
	return []byte(said[start : end+1])
}
