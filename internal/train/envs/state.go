package envs

import (
	"github.com/thymus-ops/thymus/immunoorg"
)

// state is the trainer's view. It holds the seed and the truth, so it must not reach the player.
type state struct {
	EpisodeID         string            `json:"episode_id"`
	StepCount         int               `json:"step_count" jsonschema:"actions played, a fork's prefix included"`
	SimTime           int               `json:"sim_time"`
	Task              string            `json:"task"`
	Level             int               `json:"difficulty_level"`
	Family            string            `json:"family"`
	World             string            `json:"world,omitempty"`
	Seed              uint64            `json:"seed"`
	RulesVersion      int               `json:"rules_version"`
	Phase             string            `json:"current_phase"`
	Threat            float64           `json:"threat_level"`
	Done              bool              `json:"done"`
	TerminationReason string            `json:"termination_reason" jsonschema:"empty, horizon_reached, incident_closed or played_out_idle"`
	CumulativeReward  float64           `json:"cumulative_reward" jsonschema:"earned so far"`
	Tracks            immunoorg.Tracks  `json:"reward_tracks" jsonschema:"the parts of cumulative_reward"`
	Downtime          float64           `json:"total_downtime"`
	ActiveAttacks     int               `json:"active_attacks"`
	ContainedAttacks  int               `json:"contained_attacks"`
	OpenFlaws         int               `json:"open_flaws"`
	Reorganisations   int               `json:"org_changes_made"`
	Debates           int               `json:"war_room_debates"`
	Metrics           immunoorg.Metrics `json:"metrics" jsonschema:"final; before done, what they would be if the episode were abandoned now"`
	Reasoning         []reasoning       `json:"reasoning_traces"`
}

type reasoning struct {
	Step      int    `json:"step"`
	Action    string `json:"action"`
	Rationale string `json:"rationale"`
	Truncated bool   `json:"truncated,omitempty"`
}

const maxReasoningBytes = 4 << 10

func (g *game) record(move immunoorg.Move) {
	if n := len(move.Reasoning); n > 0 {
		g.reasoning = append(g.reasoning, reasoning{
			Step: g.episode.Observation().Steps, Action: move.Action.Kind.String(),
			Rationale: string(move.Reasoning[:min(n, maxReasoningBytes)]), Truncated: n > maxReasoningBytes,
		})
	}
}

// settled returns the outcome of the episode, played out idle if it has not ended.
func (g *game) settled() immunoorg.Outcome {
	if g.episode.Done() {
		return g.episode.Outcome()
	}
	fork := g.episode.Fork()
	fork.Settle()
	return fork.Outcome()
}

// noState is the state before the first reset.
var noState = map[string]any{"episode_id": nil, "step_count": 0}

func (s *simulator) State() any {
	if s.game == nil {
		return noState
	}
	o, now, c := s.episode.Observation(), s.episode.Outcome(), s.episode.Config()
	return state{
		EpisodeID: s.id, StepCount: o.Steps, SimTime: o.Time, Task: s.task, Level: o.Level, Seed: c.Seed, Family: c.Family.String(), World: c.World.Name(),
		RulesVersion: immunoorg.RulesVersion, Phase: o.Phase.String(), Threat: float64(o.Threat) / 100,
		Done: o.Done, TerminationReason: now.Ending.String(), CumulativeReward: now.TotalReward, Tracks: now.Tracks,
		Downtime: now.Downtime, ActiveAttacks: now.Launched - now.Contained, ContainedAttacks: now.Contained,
		OpenFlaws: now.OpenFlaws, Reorganisations: now.Reorganisations, Debates: o.WarRoom.Debates,
		Metrics: s.settled().Metrics, Reasoning: append([]reasoning{}, s.reasoning...),
	}
}
