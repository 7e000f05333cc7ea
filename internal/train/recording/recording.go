// Package recording stores episodes as their frames, so that they open whatever becomes of the rules.
// A file is JSON Lines: a Header, and then a Frame for the reset and for each step.
package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/userfile"
)

// Format is the version of the stored form.
const Format = "thymus.episode/v1"

// A Header says what was played.
type Header struct {
	Format       string `json:"format"`
	RulesVersion int    `json:"rules_version"`
	Seed         uint64 `json:"seed"`
	Level        int    `json:"level"`
	Family       string `json:"family"`
	World        string `json:"world,omitempty"`
	Player       string `json:"player"`
}

// A Frame is an action and what followed.
type Frame struct {
	Action      json.RawMessage  `json:"action,omitempty"` // absent for the reset, and for the playing out of an abandoned episode
	Sent        json.RawMessage  `json:"sent,omitempty"`   // as a client gave it, which keeps a target that does not exist
	Reasoning   string           `json:"reasoning,omitempty"`
	Reward      float64          `json:"reward"`
	Tracks      immunoorg.Tracks `json:"reward_tracks"` // so far
	Text        string           `json:"text"`
	Observation json.RawMessage  `json:"observation"`
	Truth       Truth            `json:"truth"`
	// The last frame has these.
	Ending  string             `json:"ending,omitempty"`
	Metrics *immunoorg.Metrics `json:"metrics,omitempty"`
}

// Truth is what was hidden from the player.
type Truth struct {
	Intrusions []Intrusion `json:"intrusions,omitempty"`
	Flaws      []Flaw      `json:"flaws,omitempty"`
	Weak       []string    `json:"weak,omitempty"`
	Directive  string      `json:"directive"`
}

// An Intrusion is an attacker on a host.
type Intrusion struct {
	Host   string `json:"host"`
	Vector string `json:"vector"`
}

// A Flaw is one that was open.
type Flaw struct {
	Flaw       string `json:"flaw"`
	Department string `json:"department"`
}

// A Recorder plays an episode and writes it down.
type Recorder struct {
	episode *immunoorg.Episode
	out     *json.Encoder
	blind   bool
}

// Start records an episode that has just been reset.
func Start(w io.Writer, e *immunoorg.Episode, player string) (*Recorder, error) {
	return (&Recorder{episode: e, out: json.NewEncoder(w)}).start(player)
}

// StartBlind records from where an episode is now, and leaves out the truth, for a player who is still at it.
func StartBlind(w io.Writer, e *immunoorg.Episode, player string) (*Recorder, error) {
	return (&Recorder{episode: e, out: json.NewEncoder(w), blind: true}).start(player)
}

func (r *Recorder) start(player string) (*Recorder, error) {
	e, c := r.episode, r.episode.Config()
	if err := r.out.Encode(Header{Format, immunoorg.RulesVersion, c.Seed, c.Level, c.Family.String(), c.World.Name(), player}); err != nil {
		return nil, err
	}
	return r, r.write(Frame{Text: string(e.AppendBriefing(nil))})
}

// Step plays a move. What was sent may be nil.
func (r *Recorder) Step(move immunoorg.Move, sent json.RawMessage) (err error) {
	f := Frame{Action: r.episode.Observation().AppendAction(nil, move.Action), Sent: sent, Reasoning: string(move.Reasoning)}
	if f.Reward, err = r.episode.Step(move.Action); err != nil {
		return err
	}
	f.Text = string(r.episode.AppendText(nil))
	return r.write(f)
}

// Play lets a player finish the episode.
func (r *Recorder) Play(act func(*immunoorg.Observation) immunoorg.Action) (err error) {
	for err == nil && !r.episode.Done() {
		err = r.Step(immunoorg.Move{Action: act(r.episode.Observation())}, nil)
	}
	return err
}

// Finish plays out idle whatever time remains.
func (r *Recorder) Finish() error {
	if r.episode.Done() {
		return nil
	}
	reward := r.episode.Settle()
	return r.write(Frame{Reward: reward, Text: string(r.episode.AppendText(nil))})
}

func (r *Recorder) write(f Frame) error {
	e := r.episode
	o, truth, outcome := e.Observation(), e.Truth(), e.Outcome()
	f.Observation, f.Tracks, f.Truth.Directive = e.AppendJSON(nil), outcome.Tracks, truth.Directive.String()
	for _, in := range truth.Intrusions {
		f.Truth.Intrusions = append(f.Truth.Intrusions, Intrusion{o.HostID(in.Host), in.Vector.String()})
	}
	for _, fault := range truth.Faults {
		f.Truth.Flaws = append(f.Truth.Flaws, Flaw{fault.Flaw.String(), o.DepartmentID(fault.Department)})
	}
	for _, host := range truth.Weak {
		f.Truth.Weak = append(f.Truth.Weak, o.HostID(host))
	}
	if r.blind {
		f.Truth = Truth{}
	}
	if e.Done() {
		f.Ending, f.Metrics = outcome.Ending.String(), &outcome.Metrics
	}
	return r.out.Encode(f)
}

// Read hands each frame to visit, so that the caller keeps only what it needs.
func Read(r io.Reader, visit func(Frame)) (h Header, err error) {
	next := userfile.JSONLines(r)
	if err := next(&h); err != nil {
		return h, fmt.Errorf("it is not an episode recording, or its first line is damaged: %w; make one with thymus record", err)
	} else if h.Format == "" {
		return h, errors.New("it is not an episode recording; make one with thymus record")
	}
	if h.Format != Format {
		return h, fmt.Errorf("it has the format %.60q, and this thymus reads %s; upgrade thymus", h.Format, Format)
	}
	for n := 0; ; n++ {
		var f Frame
		if err := next(&f); err != nil {
			return h, fmt.Errorf("it is cut short or damaged at frame %d: %w", n, err)
		}
		if visit(f); f.Metrics != nil {
			return h, nil
		}
	}
}
