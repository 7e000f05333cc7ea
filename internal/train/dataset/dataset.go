// Package dataset writes episodes as conversations, for supervised and preference training.
package dataset

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"

	sim "github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

// Format is the version of a row.
const Format = "thymus.dataset/v1"

// A Row is one line of a dataset. It has messages, or else a prompt with a chosen and a rejected answer.
type Row struct {
	Format       string `json:"format"`
	RulesVersion int    `json:"rules_version"`
	Seed         uint64 `json:"seed"`
	Difficulty   int    `json:"difficulty"`
	Family       string `json:"family"`
	World        string `json:"world,omitempty"`

	Reward   float64     `json:"reward"`         // of the whole episode; in a pair, after the chosen answer
	Noise    json.Number `json:"noise,omitzero"` // the chance that each move is a random one; never whole, or a loader would take the column for integers
	Messages []Message   `json:"messages,omitempty"`

	RejectedReward *float64  `json:"rejected_reward,omitempty"`
	Prompt         []Message `json:"prompt,omitempty"`
	Chosen         []Message `json:"chosen,omitempty"`
	Rejected       []Message `json:"rejected,omitempty"`

	Tools json.RawMessage `json:"tools"`
}

// A Maker makes the row of an episode, which depends on its configuration alone. There may be none.
type Maker func(c sim.Config, withRules bool) (*Row, error)

// FindMaker returns the maker of a kind of dataset.
func FindMaker(kind string) (Maker, error) {
	switch kind {
	case "expert":
		return trajectories(0), nil
	case "mixed":
		return trajectories(0, 0.05, 0.15, 0.4, 1), nil
	case "preferences":
		return pair, nil
	}
	return nil, fmt.Errorf("unknown kind %q; choose expert, mixed or preferences", kind)
}

func newRow(c sim.Config) *Row {
	return &Row{
		Format: Format, RulesVersion: sim.RulesVersion, Tools: tools(),
		Seed: c.Seed, Difficulty: c.Level, Family: c.Family.String(), World: c.World.Name(),
	}
}

func luck(c sim.Config) *rand.Rand { return rand.New(rand.NewPCG(c.Seed, uint64(c.Level))) }

// trajectories gives each episode one of some levels of noise.
func trajectories(noises ...float64) Maker {
	return func(c sim.Config, withRules bool) (*Row, error) {
		chat, err := begin(c, withRules)
		if err != nil {
			return nil, err
		}
		var expert arena.Expert
		dice := luck(c)
		noise, sampler, o := noises[dice.IntN(len(noises))], sim.NewSampler(dice.Uint64()), chat.episode.Observation()
		for !o.Done {
			var action sim.Action
			if dice.Float64() < noise {
				expert.Watch(o)
				action = sampler.Draw(o)
			} else {
				action = expert.Act(o)
			}
			if err := chat.play(action); err != nil {
				return nil, err
			}
		}
		row := newRow(c)
		row.Reward, row.Noise = chat.episode.Outcome().TotalReward, json.Number(fmt.Sprintf("%.2f", noise))
		chat.messages = append(chat.messages, Message{Role: "assistant", Content: "Done."})
		row.Messages = chat.messages
		return row, nil
	}
}

const (
	leastMargin = 0.002 // of the episode's reward, by which a rejected move ends worse
	tries       = 32
)

// pair forks one of the expert's states, and plays on from its move and from a random one, with the same luck. A random
// move that ends better is passed over: it has mostly guessed what is hidden, which no player could learn.
func pair(c sim.Config, withRules bool) (*Row, error) {
	whole, err := sim.New(c)
	if err != nil {
		return nil, err
	}
	if _, err := arena.Play(whole, new(arena.Expert)); err != nil {
		return nil, err
	}
	chat, err := begin(c, withRules)
	if err != nil {
		return nil, err
	}
	var expert arena.Expert
	dice, o := luck(c), chat.episode.Observation()
	for range dice.IntN(whole.Observation().Steps) {
		if err := chat.play(expert.Act(o)); err != nil {
			return nil, err
		}
	}

	row, sampler := newRow(c), sim.NewSampler(dice.Uint64())
	row.Reward = whole.Outcome().TotalReward
	bystander := expert // which must not remember playing the chosen move
	bystander.Watch(o)
	chosen := expert.Act(o)
	for range tries {
		fork, player, rejected := chat.episode.Fork(), bystander, sampler.Draw(o)
		if _, err := fork.Step(rejected); err != nil {
			return nil, err
		}
		if _, err := arena.Play(fork, &player); err != nil {
			return nil, err
		}
		if reward := fork.Outcome().TotalReward; reward <= row.Reward-leastMargin {
			row.Prompt, row.Chosen, row.Rejected, row.RejectedReward = chat.messages, []Message{call(o, chosen)}, []Message{call(o, rejected)}, &reward
			return row, nil
		}
	}
	return nil, nil
}
