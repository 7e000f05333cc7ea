package dataset

import (
	"encoding/json"
	"sync"

	sim "github.com/thymus-ops/thymus/immunoorg"
)

// A Message has the form that Hugging Face's chat templates read.
type Message struct {
	Role    string     `json:"role"`
	Name    string     `json:"name,omitempty"` // of the tool that answers
	Content string     `json:"content"`
	Calls   []ToolCall `json:"tool_calls,omitempty"`
}

// A ToolCall is one move.
type ToolCall struct {
	Type     string   `json:"type"`
	Function Function `json:"function"`
}

// A Function is a tool's name and what it was given.
type Function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

const tool = "act"

var (
	rules = sync.OnceValue(sim.Instructions)
	tools = sync.OnceValue(func() json.RawMessage {
		function := sim.Schema{"name": tool, "description": "Play one action, and see what has changed.", "parameters": sim.ToolSchema()}
		data, _ := json.Marshal([]sim.Schema{{"type": "function", "function": function}}) // maps of strings always encode
		return data
	})
)

// A chat is an episode, and all that its player has read and said.
type chat struct {
	episode  *sim.Episode
	messages []Message
}

func begin(c sim.Config, withRules bool) (*chat, error) {
	e, err := sim.New(c)
	if err != nil {
		return nil, err
	}
	opening := string(e.AppendBriefing(nil))
	if withRules {
		opening = rules() + opening
	}
	return &chat{e, []Message{{Role: "user", Content: opening}}}, nil
}

func call(o *sim.Observation, a sim.Action) Message {
	return Message{Role: "assistant", Calls: []ToolCall{{"function", Function{tool, o.AppendCall(nil, a)}}}}
}

func (c *chat) play(a sim.Action) error {
	said := call(c.episode.Observation(), a)
	_, err := c.episode.Step(a)
	c.messages = append(c.messages, said, Message{Role: "tool", Name: tool, Content: string(c.episode.AppendText(nil))})
	return err
}
