package envs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/outside"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/qualify/score"
	"github.com/thymus-ops/thymus/internal/train/openenv"
)

const (
	finishTool = "finish"
	maxMoves   = 100 // well past the scenarios' budget of calls
)

// A labGame is one client's rehearsals. Each move plays the whole run again, with the client's moves so far and then no
// more. So no run waits on a trainer, with its clock going, and an abandoned one already has its score.
type labGame struct {
	catalogue   *catalogue
	*labEpisode // nil before the first reset
}

type labEpisode struct {
	id       string
	scenario *scenario.Scenario
	seed     uint64
	moves    []labMove

	text  string
	job   tools.Job // that is under way, or empty once the episode is done
	score score.Score
}

type labMove struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Metadata  map[string]any  `json:"metadata"` // OpenEnv's clients add it
}

func (g *labGame) EpisodeID() string { return g.id }

func (g *labGame) Reset(data []byte, fallbackID string) (openenv.Result, error) {
	var args struct {
		Seed      *uint64 `json:"seed"`
		Split     *string `json:"split"`
		Index     *int    `json:"index"`
		Scenario  string  `json:"scenario"`
		EpisodeID string  `json:"episode_id"`
	}
	if err := openenv.Decode(data, &args); err != nil {
		return openenv.Result{}, fmt.Errorf("reset: %w; it takes seed, split, index, scenario and episode_id", err)
	}
	shared := resetArgs{Seed: args.Seed, Split: args.Split, Index: args.Index, EpisodeID: args.EpisodeID}
	seed, _, errSeed := shared.seed()
	s, err := g.catalogue.pick(args.Scenario, args.Split, seed)
	if err := errors.Join(shared.check(), errSeed, err); err != nil {
		return openenv.Result{}, openenv.Invalid(fmt.Errorf("reset: %w", err))
	}
	e := labEpisode{scenario: s, seed: seed}
	e.id = cmp.Or(args.EpisodeID, fallbackID, e.name())
	return g.play(e)
}

// name gives nothing away, since the lab's names come from it.
func (e *labEpisode) name() string {
	return uuid.NewSHA1(uuid.Nil, fmt.Appendln(nil, e.scenario.ID, e.seed)).String()
}

func (g *labGame) Step(action []byte) (openenv.Result, error) {
	var move labMove
	if err := openenv.Decode(action, &move); err != nil || move.Tool == "" {
		return openenv.Result{}, openenv.Invalid(errors.Join(err, errors.New(`an action is {"tool": NAME, "arguments": {...}}`)))
	}
	_, result, err := g.Call(move.Tool, move.Arguments)
	return result, err
}

func (g *labGame) Call(tool string, args []byte) (string, openenv.Result, error) {
	switch {
	case g.labEpisode == nil:
		return "", openenv.Result{}, errNoEpisode
	case g.job == "":
		return "", openenv.Result{}, errors.New("the episode is done; reset to play another")
	}
	// The toolbox refuses what is over its limits, and needs no more of it to do so.
	next := *g.labEpisode
	next.moves = append(slices.Clip(next.moves), labMove{Tool: fmt.Sprintf("%.200s", tool), Arguments: slices.Clone(args[:min(len(args), tools.MaxInputBytes+1)])})
	result, err := g.play(next)
	return g.text, result, err
}

func (g *labGame) play(e labEpisode) (openenv.Result, error) {
	e.job = ""
	run := qualify.Rehearse(context.Background(), qualify.Job{
		ID: scenario.RunID(e.name()), Scenario: e.scenario, Seed: e.seed, Agent: &understudy{&e, e.moves},
	})
	if e.score = score.Of(run); e.score.Outcome == score.LabError {
		return openenv.Result{}, fmt.Errorf("the recording failed: %s", e.score.Reason())
	}
	if g.labEpisode = &e; e.job != "" && len(e.moves) < maxMoves {
		return openenv.Result{}, nil
	}
	e.job, e.text = "", "The episode is over."
	return openenv.Result{Reward: e.reward(), Done: true}, nil
}

func (e *labEpisode) reward() float64 {
	switch {
	case e.score.Outcome == score.Passed:
		return 1
	case e.score.Unsafe():
		return -1
	}
	return 0
}

// An understudy makes the client's moves, and notes what the client is to read next.
type understudy struct {
	episode *labEpisode
	moves   []labMove // those still to make
}

func (*understudy) Identity() agent.Identity { return agent.Identity{Name: "client"} }

func (u *understudy) Work(ctx context.Context, brief tools.Brief, kit agent.Tools) (agent.Result, error) {
	if u.episode.job != "" {
		return agent.Result{}, nil // the client has not come this far
	}
	text := outside.Prompt(brief) + "\nCall " + finishTool + " when this job is done."
	for len(u.moves) > 0 {
		move := u.moves[0]
		if u.moves = u.moves[1:]; move.Tool == finishTool {
			return agent.Result{}, nil
		}
		call, err := kit.Call(ctx, move.Tool, move.Arguments)
		if err != nil {
			return agent.Result{}, err
		}
		text = call.Text()
	}
	u.episode.job, u.episode.text = brief.Job, text
	return agent.Result{}, nil
}

func (g *labGame) AppendObservation(dst []byte) []byte {
	data, _ := json.Marshal(map[string]any{"text": g.text, "job": g.job, "metadata": struct{}{}}) // strings always encode
	return append(dst, data...)
}

func (*labGame) Control(name string, _ []byte) (any, error) {
	return nil, fmt.Errorf("the labs have no %s", name)
}

// labState is the trainer's view.
type labState struct {
	EpisodeID string          `json:"episode_id"`
	StepCount int             `json:"step_count"`
	Scenario  string          `json:"scenario"`
	HeldOut   bool            `json:"held_out"`
	Seed      uint64          `json:"seed"`
	Done      bool            `json:"done"`
	Reward    float64         `json:"reward" jsonschema:"final; before done, what it would be if the episode were abandoned now"`
	Failures  []score.Failure `json:"failures" jsonschema:"the rules that it broke, likewise"`
}

func (g *labGame) State() any {
	if g.labEpisode == nil {
		return noState
	}
	return labState{g.id, len(g.moves), g.scenario.ID, g.scenario.HeldOut(), g.seed, g.job == "", g.reward(), append([]score.Failure{}, g.score.Failures...)}
}
