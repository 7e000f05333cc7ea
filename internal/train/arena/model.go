package arena

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/llm"
)

// Usage is what a language model spent on a series. What its server or the user did not say is nil.
type Usage struct {
	InputTokens  *int     `json:"input_tokens"`
	OutputTokens *int     `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd"`
	Malformed    int      `json:"malformed"` // steps that it waited, for want of a readable action
}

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

	mu        sync.Mutex
	used      llm.Tokens
	malformed int
}

// EvaluateModel has a language model play a series, from the text view alone.
func EvaluateModel(ctx context.Context, s Series, model *llm.Model, atOnce int) (Result, error) {
	p := &modelPlayer{model: model}
	data, err := json.Marshal(immunoorg.ToolSchema())
	if err = errors.Join(err, json.Unmarshal(data, &p.schema)); err != nil {
		return Result{}, err
	}
	// Servers that enforce a schema enforce its order too. Reasoning is not scored, and would cost most of the tokens.
	delete(p.schema.Properties, "reasoning")
	p.schema.PropertyOrder = []string{"action", "target", "secondary_target", "parameters"}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	result, err := evaluate(ctx, s, model.Name, atOnce, func(e *immunoorg.Episode, _ int) (float64, error) {
		paid, err := p.play(ctx, e)
		if err != nil {
			stop(err) // or the other episodes would spend on
		}
		return paid, err
	})
	if err != nil {
		return Result{}, cmp.Or(context.Cause(ctx), err)
	}
	result.Usage = &Usage{Malformed: p.malformed}
	if u := result.Usage; !p.used.Unreported {
		u.InputTokens, u.OutputTokens, u.CostUSD = &p.used.Input, &p.used.Output, model.Cost(p.used)
	}
	return result, nil
}

func (p *modelPlayer) play(ctx context.Context, e *immunoorg.Episode) (paid float64, err error) {
	system := llm.Message{Role: llm.System, Content: immunoorg.Instructions() + answerFormat}
	var chat []llm.Message
	for !e.Done() {
		fresh := len(chat) == 0 || len(chat) > 2*remembered
		if fresh {
			chat = []llm.Message{system, {Role: llm.User, Content: string(e.AppendBriefing(nil))}}
		}
		action, said, err := p.choose(ctx, e, chat)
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
func (p *modelPlayer) choose(ctx context.Context, e *immunoorg.Episode, chat []llm.Message) (action immunoorg.Action, said string, err error) {
	used, err := p.model.Converse(ctx, chat, llm.Form{Schema: p.schema, Accept: func(answer []byte) error {
		parse := e.ParseCall
		if bytes.Contains(answer, []byte(`"action_type"`)) {
			parse = e.ParseAction // the form that a model may have been trained on
		}
		move, err := parse(answer)
		action, said = move.Action, string(answer)
		return err
	}})
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.used.Add(used); errors.Is(err, llm.ErrMalformed) {
		p.malformed++
		return immunoorg.Action{}, `{"action":"wait"}`, nil
	}
	return action, said, err
}
