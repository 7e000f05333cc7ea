package envs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/openenv"
)

type resetArgs struct {
	Seed       *uint64           `json:"seed"`
	Split      *string           `json:"split"`
	Index      *int              `json:"index"`
	Task       string            `json:"task"`
	Difficulty *int              `json:"difficulty"`
	EpisodeID  string            `json:"episode_id"`
	View       string            `json:"view"`
	MaxSteps   *int              `json:"max_steps"`
	Actions    []json.RawMessage `json:"actions"`
}

const (
	resetArgNames = "seed, split, index, task, difficulty, episode_id, view, max_steps and actions"
	maxIDLength   = 255
)

// spareGames lets a reset build its game aside, so that one that fails changes nothing, and still reuse memory.
var spareGames = sync.Pool{New: func() any { return new(game) }}

func (s *simulator) Reset(data []byte, fallbackID string) (openenv.Result, error) {
	var args resetArgs
	if err := openenv.Decode(data, &args); err != nil {
		return openenv.Result{}, fmt.Errorf("reset: %w; it takes %s", err, resetArgNames)
	}
	args.EpisodeID = cmp.Or(args.EpisodeID, fallbackID)
	curriculum := s.curriculum
	if s.game != nil && s.adaptive {
		curriculum.Record(s.settled().Metrics)
	}

	next := spareGames.Get().(*game)
	if err := next.start(&args, curriculum.Level()); err != nil {
		spareGames.Put(next)
		return openenv.Result{}, openenv.Invalid(fmt.Errorf("reset: %w", err))
	}
	if s.game != nil {
		spareGames.Put(s.game)
	}
	s.game, s.curriculum = next, curriculum
	return openenv.Result{Done: s.episode.Done()}, nil
}

func (g *game) start(args *resetArgs, curriculumLevel int) error {
	if err := args.check(); err != nil {
		return err
	}
	seed, seeded, err := args.seed()
	if err != nil {
		return err
	}
	task, levels, err := args.levels()
	if err != nil {
		return err
	}
	config := immunoorg.Config{Seed: seed, Level: levels[seed%uint64(len(levels))], MaxSteps: *cmp.Or(args.MaxSteps, new(0))}
	if g.adaptive = !seeded && len(levels) > 1; g.adaptive {
		config.Level = curriculumLevel
	}
	if err := g.episode.Reset(config); err != nil {
		return err
	}
	g.id, g.task, g.asText, g.reasoning = args.EpisodeID, task, args.View == "text", nil
	if g.id == "" {
		g.id = uuid.NewSHA1(uuid.Nil, fmt.Append(nil, config)).String()
	}
	for i, entry := range args.Actions {
		if err := g.replay(entry); err != nil {
			return fmt.Errorf("actions[%d]: %w", i, err)
		}
	}
	g.briefing = true
	return nil
}

// replay plays one entry of a fork's prefix: an action, a tool call sent as a step, or a directive.
func (g *game) replay(entry []byte) error {
	move, err := g.episode.ParseAction(entry)
	var other struct {
		Directive *string
		Type      string
		Tool      string `json:"tool_name"`
		Arguments json.RawMessage
	}
	if err != nil && json.Unmarshal(entry, &other) == nil {
		switch {
		case other.Directive != nil:
			_, err = g.direct(entry)
			return err
		case other.Type == "list_tools" || other.Type == "call_tool" && other.Tool == observeTool:
			return nil
		case other.Type == "call_tool" && other.Tool == actTool:
			move, err = g.episode.ParseCall(other.Arguments)
		}
	}
	_, err = g.play(move, err)
	return err
}

func (a *resetArgs) check() error {
	switch {
	case a.View != "" && a.View != "json" && a.View != "text":
		return fmt.Errorf("unknown view %.60q; choose json or text", a.View)
	case a.MaxSteps != nil && *a.MaxSteps < 1:
		return fmt.Errorf("max_steps is %d; it must be at least 1", *a.MaxSteps)
	case utf8.RuneCountInString(a.EpisodeID) > maxIDLength:
		return fmt.Errorf("episode_id is over the limit of %d characters", maxIDLength)
	case len(a.Actions) > 0 && a.Seed == nil && a.Split == nil:
		return errors.New("actions replays an episode, so it needs that episode's seed, or its split and index")
	}
	return nil
}

func (a *resetArgs) seed() (seed uint64, given bool, err error) {
	switch {
	case (a.Split == nil) != (a.Index == nil):
		return 0, false, errors.New("split and index go together")
	case a.Split != nil && a.Seed != nil:
		return 0, false, errors.New("give a seed, or a split and index, but not both")
	case a.Seed != nil:
		return *a.Seed, true, nil
	case a.Split == nil:
		return rand.Uint64N(immunoorg.TrainingSeeds), false, nil
	}
	split, err := immunoorg.FindSplit(*a.Split)
	if err != nil {
		return 0, false, err
	}
	seed, err = split.Seed(*a.Index)
	return seed, true, err
}

// levels returns the task and the levels that the arguments leave open.
func (a *resetArgs) levels() (task string, levels []int, err error) {
	if a.Difficulty == nil {
		task = cmp.Or(a.Task, immunoorg.SingleAttackTask)
		levels, err = immunoorg.TaskLevels(task, 0)
		return task, levels, err
	}
	if *a.Difficulty < 1 || *a.Difficulty > immunoorg.Levels {
		return "", nil, fmt.Errorf("difficulty is %d; it must be 1 to %d", *a.Difficulty, immunoorg.Levels)
	}
	task = cmp.Or(a.Task, immunoorg.TaskAt(*a.Difficulty))
	levels, err = immunoorg.TaskLevels(task, *a.Difficulty)
	return task, levels, err
}
