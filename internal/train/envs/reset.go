package envs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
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
	Family     string            `json:"family"`
	World      string            `json:"world"`
	EpisodeID  string            `json:"episode_id"`
	View       string            `json:"view"`
	MaxSteps   *int              `json:"max_steps"`
	Actions    []json.RawMessage `json:"actions"`
}

const (
	resetArgNames = "seed, split, index, task, difficulty, family, world, episode_id, view, max_steps and actions"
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
	if err := next.start(&args, s.worlds, curriculum.Level()); err != nil {
		spareGames.Put(next)
		return openenv.Result{}, openenv.Invalid(fmt.Errorf("reset: %w", err))
	}
	if s.game != nil {
		spareGames.Put(s.game)
	}
	s.game, s.curriculum = next, curriculum
	return openenv.Result{Done: s.episode.Done()}, nil
}

func (g *game) start(args *resetArgs, worlds []*immunoorg.World, curriculumLevel int) error {
	if err := args.check(); err != nil {
		return err
	}
	seed, seeded, err := args.seed()
	if err != nil {
		return err
	}
	config := immunoorg.Config{Seed: seed, MaxSteps: *cmp.Or(args.MaxSteps, new(0))}
	if config.Family, err = immunoorg.ParseFamily(cmp.Or(args.Family, immunoorg.Standard.String())); err != nil {
		return err
	}
	task, levels, err := args.levels()
	if err != nil {
		return err
	}
	if levels, err = args.narrow(&config, levels, worlds); err != nil {
		return err
	}
	config.Level = levels[seed/uint64(max(1, len(worlds)))%uint64(len(levels))]
	if g.adaptive = !seeded && len(levels) == immunoorg.Levels; g.adaptive {
		config.Level = curriculumLevel
	}
	if err := g.episode.Reset(config); err != nil {
		return err
	}
	g.id, g.task, g.asText, g.reasoning = args.EpisodeID, cmp.Or(task, immunoorg.TaskAt(config.Level)), args.View == "text", nil
	if g.id == "" {
		g.id = uuid.NewSHA1(uuid.Nil, fmt.Appendln(nil, seed, config.Level, config.MaxSteps, config.Family, config.World.Name())).String()
	}
	err = Replay(&g.episode, args.Actions, func(move immunoorg.Move, _ json.RawMessage) error {
		_, err := g.play(move, nil)
		return err
	})
	g.briefing = true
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

// levels returns the task, if one was named, and the levels that the arguments allow, lowest first.
func (a *resetArgs) levels() (task string, levels []int, err error) {
	level := 0
	if a.Difficulty != nil {
		if level = *a.Difficulty; level < 1 || level > immunoorg.Levels {
			return "", nil, fmt.Errorf("difficulty is %d; it must be 1 to %d", level, immunoorg.Levels)
		}
	}
	levels, err = immunoorg.TaskLevels(cmp.Or(a.Task, immunoorg.CurriculumTask), level)
	return a.Task, levels, err
}

// narrow sets the world, which the seed picks among those that can be played, and returns its levels.
// Where no task is named, that is only the lowest.
func (a *resetArgs) narrow(c *immunoorg.Config, levels []int, worlds []*immunoorg.World) ([]int, error) {
	candidates := worlds
	if a.World != "" {
		i := slices.IndexFunc(worlds, func(w *immunoorg.World) bool { return strings.EqualFold(w.Name(), strings.TrimSpace(a.World)) })
		if i < 0 {
			return nil, fmt.Errorf("unknown world %.60q; this server has %s", a.World, worldNames(worlds))
		}
		candidates = worlds[i : i+1]
	} else if len(worlds) == 0 {
		candidates = []*immunoorg.World{nil}
	}
	var unplayable error
	playable := func(w *immunoorg.World) []int {
		some, err := (&immunoorg.Config{World: w, Family: c.Family}).PlayableLevels(levels)
		unplayable = cmp.Or(unplayable, err)
		return some
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(w *immunoorg.World) bool { return len(playable(w)) == 0 })
	if len(candidates) == 0 {
		return nil, unplayable
	}
	c.World = candidates[c.Seed%uint64(len(candidates))]
	if a.Task == "" {
		return playable(c.World)[:1], nil
	}
	return playable(c.World), nil
}

func worldNames(worlds []*immunoorg.World) string {
	var names []string
	for _, w := range worlds {
		names = append(names, w.Name())
	}
	return cmp.Or(strings.Join(names, ", "), "none; start it with --world")
}
