package openenv

import (
	"encoding/json"
	"strings"
)

// toolList describes the tools. JSON-RPC and steps spell the key of the schema differently.
func (s *Spec) toolList(schemaKey string) []object {
	tools := []object{}
	for _, t := range s.Tools {
		tools = append(tools, object{"name": t.Name, "description": t.Description, schemaKey: t.Input})
	}
	return tools
}

func (s *Spec) checkTool(name string) error {
	var names []string
	for _, t := range s.Tools {
		if t.Name == name || s.AnyTool {
			return nil
		}
		names = append(names, t.Name)
	}
	return notFound.errorf("unknown tool %.60q; choose one of %s", name, strings.Join(names, ", "))
}

// A toolResult carries its text three times, because OpenEnv's clients differ in where they look.
type toolResult struct {
	Content    [1]textContent `json:"content"`
	Structured struct {
		Result string `json:"result"`
	} `json:"structured_content"`
	Meta    any    `json:"meta"`
	Data    string `json:"data"`
	IsError bool   `json:"is_error"`
}

type textContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func (s *session) call(name string, args []byte) (reply *toolResult, result Result, err error) {
	if err := s.spec.checkTool(name); err != nil {
		return nil, Result{Done: s.done.Load()}, err
	}
	if len(args) == 0 || string(args) == "null" {
		args = []byte("{}")
	}
	err = s.use(func(env Environment) error {
		var text string
		if text, result, err = env.Call(name, args); err != nil {
			result = Result{Done: s.done.Load()}
			return err
		}
		s.episode.Store(new(env.EpisodeID()))
		s.done.Store(result.Done)
		reply = &toolResult{Content: [1]textContent{{"text", text}}, Data: text}
		reply.Structured.Result = text
		return nil
	})
	return reply, result, err
}

// stepByTool plays list_tools or call_tool as a step, the one way in which a tool call carries a
// reward. A call that fails is still an observation.
func (s *session) stepByTool(dst, data []byte) ([]byte, error) {
	var action struct {
		Type      string          `json:"type"`
		Tool      string          `json:"tool_name"`
		Arguments json.RawMessage `json:"arguments"`
		Metadata  object          `json:"metadata"`
	}
	if err := Decode(data, &action); err != nil {
		return dst, invalid.errorf("an action with a type field lists or calls tools: %w", err)
	}
	switch action.Type {
	case "list_tools":
		dst = appendJSON(dst, object{"tools": s.spec.toolList("input_schema"), "metadata": object{}})
		return appendResult(dst, Result{Done: s.done.Load()}, true), nil
	case "call_tool":
		reply, result, err := s.call(action.Tool, action.Arguments)
		dst = appendJSON(dst, object{"tool_name": action.Tool, "result": reply, "error": toolError(err), "metadata": object{}})
		return appendResult(dst, result, true), nil
	}
	return dst, invalid.errorf("unknown type %.60q; an action with a type field is list_tools or call_tool", action.Type)
}

func toolError(err error) object {
	if err == nil {
		return nil
	}
	kind := "execution_error"
	switch kindOf(err) {
	case notFound:
		kind = "tool_not_found"
	case invalid:
		kind = "invalid_args"
	}
	return object{"error_type": kind, "message": err.Error()}
}
