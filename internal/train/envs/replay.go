package envs

import (
	"encoding/json"
	"fmt"

	"github.com/thymus-ops/thymus/immunoorg"
)

// Replay goes through what a client sent: actions, tool calls sent as steps, and directives. It hands each move to play,
// with the entry that it came from.
func Replay(e *immunoorg.Episode, entries []json.RawMessage, play func(immunoorg.Move, json.RawMessage) error) error {
	for i, entry := range entries {
		if err := replayOne(e, entry, play); err != nil {
			return fmt.Errorf("actions[%d]: %w", i, err)
		}
	}
	return nil
}

// Advance plays them.
func Advance(e *immunoorg.Episode, entries []json.RawMessage) error {
	return Replay(e, entries, func(move immunoorg.Move, _ json.RawMessage) error {
		_, err := e.Step(move.Action)
		return err
	})
}

func replayOne(e *immunoorg.Episode, entry []byte, play func(immunoorg.Move, json.RawMessage) error) error {
	move, err := e.ParseAction(entry)
	var other struct {
		Directive *string
		Type      string
		Tool      string `json:"tool_name"`
		Arguments json.RawMessage
	}
	if err != nil && json.Unmarshal(entry, &other) == nil {
		switch {
		case other.Directive != nil:
			_, err = direct(e, entry)
			return err
		case other.Type == "list_tools" || other.Type == "call_tool" && other.Tool == observeTool:
			return nil
		case other.Type == "call_tool" && other.Tool == actTool:
			move, err = e.ParseCall(other.Arguments)
		}
	}
	if err != nil {
		return err
	}
	return play(move, entry)
}
