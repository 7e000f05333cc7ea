// Package rehearsal plays back what a real engine reported of the built-in scenarios, in place of a lab.
package rehearsal

import (
	"embed"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

// A Tape is one run of a scenario by its reference solution, as the engine reported it. Its maps are by alias.
type Tape struct {
	Digest string         `json:"scenario_digest"`
	Engine string         `json:"engine"` // its version
	Token  string         `json:"token"`  // of the run
	Drawn  scenario.Draws `json:"drawn"`

	Faulted Frame          `json:"faulted"`
	Logs    map[string]Log `json:"logs"`
	// The harness carries out no action but the scenario's remedy, so no other state can be reached.
	Remedy   string `json:"remedy,omitempty"`
	Remedied Frame  `json:"remedied,omitzero"`
}

// A Frame is the lab at a moment.
type Frame struct {
	At         time.Time                   `json:"at"`
	Containers map[string]docker.Container `json:"containers"`
}

// A Log is a container's output. Of a very long one, it has the end and one of each kind of earlier line.
type Log struct {
	Lines  []string `json:"lines"`
	Recent int      `json:"recent"` // lines within tools.FloodWindow
}

//go:embed tapes
var files embed.FS

var tapes sync.Map // by scenario id

func load(id string) (*Tape, error) {
	if tape, loaded := tapes.Load(id); loaded {
		return tape.(*Tape), nil
	}
	data, err := files.ReadFile("tapes/" + id + ".json")
	if err != nil {
		return nil, fmt.Errorf("%s has no recording; only the built-in scenarios can be rehearsed", id)
	}
	tape := new(Tape)
	if err := json.Unmarshal(data, tape); err != nil {
		return nil, fmt.Errorf("read the recording of %s: %w", id, err)
	}
	tapes.Store(id, tape)
	return tape, nil
}

// Find returns a scenario's tape, which must not be changed.
func Find(s *scenario.Scenario) (*Tape, error) { return find(s.ID, s.Digest()) }

func find(id, digest string) (*Tape, error) {
	tape, err := load(id)
	if err == nil && tape.Digest != digest {
		return nil, fmt.Errorf("%s is not as it was when it was recorded, so it cannot be rehearsed", id)
	}
	return tape, err
}
