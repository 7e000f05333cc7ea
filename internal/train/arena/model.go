package arena

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/llm"
)

const answerFormat = `Answer with one JSON action, such as:
{"action":"scan_logs","target":"HOST_ID"}
{"action":"wait","parameters":{"steps":10}}
`

// remembered is how many turns a conversation has before it starts again from a briefing, which bounds what a step costs.
const remembered = 12

// EstimateTokens is a little over what a model that never waits for long would use on a series.
func EstimateTokens(s Series) llm.Tokens {
	e, err := immunoorg.New(s.First)
	if err != nil {
		return llm.Tokens{} // playing it will say why
	}
	const bytesPerToken, perTurn, perAnswer = 3, 100, 30
	steps, opening := s.Episodes*e.Observation().Horizon, len(immunoorg.Instructions())+len(e.AppendBriefing(nil))
	return llm.Tokens{Input: steps * (opening/bytesPerToken + perTurn*remembered/2), Output: steps * perAnswer}
}

type modelPlayer struct {
	model  *llm.Model
	schema *jsonschema.Schema
}

func newModelPlayer(model *llm.Model) (*modelPlayer, error) {
	p := &modelPlayer{model: model}
	data, err := json.Marshal(immunoorg.ToolSchema())
	if err = errors.Join(err, json.Unmarshal(data, &p.schema)); err != nil {
		return nil, err
	}
	// Servers that enforce a schema enforce its order too. Reasoning is not scored, and would cost most of the tokens.
	delete(p.schema.Properties, "reasoning")
	p.schema.PropertyOrder = []string{"action", "target", "secondary_target", "parameters"}
	return p, nil
}

func (p *modelPlayer) play(ctx context.Context, e *immunoorg.Episode, t *Tally) (paid float64, err error) {
	system := llm.Message{Role: llm.System, Content: immunoorg.Instructions() + answerFormat}
	var chat []llm.Message
	for !e.Done() {
		fresh := len(chat) == 0 || len(chat) > 2*remembered
		if fresh {
			chat = []llm.Message{system, {Role: llm.User, Content: string(e.AppendBriefing(nil))}}
		}
		action, said, err := p.choose(ctx, e, chat, t)
		if errors.Is(err, llm.ErrOverflow) && !fresh {
			chat = nil
			continue
		}
		if err != nil {
			return 0, err
		}
		reward, err := e.Step(action)
		if paid += reward; err != nil {
			return 0, err
		}
		chat = append(chat, llm.Message{Role: llm.Assistant, Content: said}, llm.Message{Role: llm.User, Content: string(e.AppendText(nil))})
	}
	return paid, nil
}

// choose waits a step if the model gives no action, so that every episode ends.
func (p *modelPlayer) choose(ctx context.Context, e *immunoorg.Episode, chat []llm.Message, t *Tally) (action immunoorg.Action, said string, err error) {
	used, err := p.model.Converse(ctx, chat, llm.Form{Schema: p.schema, Accept: func(answer []byte) error {
		parse := e.ParseCall
		if bytes.Contains(answer, []byte(`"action_type"`)) {
			parse = e.ParseAction // the form that a model may have been trained on
		}
		move, err := parse(answer)
		action, said = move.Action, string(answer)
		return err
	}})
	if t.Used.Add(used); errors.Is(err, llm.ErrMalformed) {
		t.Malformed++
		return immunoorg.Action{}, `{"action":"wait"}`, nil
	}
	return action, said, err
}
