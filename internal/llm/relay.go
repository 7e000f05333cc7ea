package llm

import (
	"context"
	"encoding/json"
	"fmt"
)

// Relay sends another program's chat request to this model, whichever it names, and returns the whole reply
// at once. An error is the request's own fault, unless it is an ErrOutage or ErrSpent.
func (m *Model) Relay(ctx context.Context, body []byte) (reply []byte, used Tokens, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, used, fmt.Errorf("the request is not a JSON object: %w", err)
	}
	request := object{}
	for name, value := range fields {
		if name != "stream" && name != "stream_options" {
			request[name] = value
		}
	}
	request["model"] = m.ID
	c, used, err := m.complete(ctx, request)
	return c.whole, used, err
}

// AsStream gives a reply as the events of a stream, for a program that asked for one.
func AsStream(reply []byte) ([]byte, error) {
	var chunk object
	if err := json.Unmarshal(reply, &chunk); err != nil {
		return nil, err
	}
	chunk["object"] = "chat.completion.chunk"
	for _, choice := range objectsIn(chunk["choices"]) {
		message, _ := choice["message"].(object)
		for i, call := range objectsIn(message["tool_calls"]) {
			call["index"] = i
		}
		choice["delta"] = message
		delete(choice, "message")
	}
	data, err := json.Marshal(chunk)
	return fmt.Appendf(nil, "data: %s\n\ndata: [DONE]\n\n", data), err
}

func objectsIn(list any) (objects []object) {
	items, _ := list.([]any)
	for _, item := range items {
		if o, ok := item.(object); ok {
			objects = append(objects, o)
		}
	}
	return objects
}
