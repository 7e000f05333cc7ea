// Package game is the page on which people play ImmunoOrg, or watch it played. The server keeps nothing:
// each request holds the whole episode so far, and is answered with a recording.
package game

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/console"
	"github.com/thymus-ops/thymus/internal/train/arena"
	"github.com/thymus-ops/thymus/internal/train/envs"
	"github.com/thymus-ops/thymus/internal/train/recording"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
	//go:embed draw.js
	drawScript string
)

// Handler serves /web, with any companies besides those that seeds draw.
func Handler(worlds []*immunoorg.World) http.Handler {
	mux := http.NewServeMux()
	console.Shell(mux, "/web/", console.Template(pageSource, nil), pageStyle, map[string]string{"page.js": pageScript, "draw.js": drawScript})
	mux.HandleFunc("POST /web/choices", func(w http.ResponseWriter, _ *http.Request) { console.Reply(w, http.StatusOK, choices(worlds)) })
	mux.HandleFunc("POST /web/episode", func(w http.ResponseWriter, r *http.Request) {
		var e episode
		if !console.Read(w, r, 256, &e) {
			return
		}
		var out bytes.Buffer
		if err := e.record(&out, worlds); err != nil {
			console.Refuse(w, http.StatusUnprocessableEntity, "%v", err)
			return
		}
		w.Header().Set("Content-Type", "application/jsonl")
		_, _ = out.WriteTo(w) // a client that has gone cannot be told
	})
	return console.Guard(mux)
}

type object = map[string]any

func choices(worlds []*immunoorg.World) object {
	var kinds []object
	var families, flaws []string
	for k := range immunoorg.Kind(immunoorg.Kinds) {
		kinds = append(kinds, object{"name": k.String(), "type": k.Type().String(), "target": k.Target(), "parameter": k.Parameter(), "approval": k.NeedsApproval(), "help": k.Help()})
	}
	for f := range immunoorg.Family(immunoorg.Families) {
		families = append(families, f.String())
	}
	for f := immunoorg.NoFlaw + 1; int(f) < immunoorg.Flaws; f++ {
		flaws = append(flaws, f.String())
	}
	companies := []object{}
	for _, w := range worlds {
		companies = append(companies, object{"name": w.Name(), "level": w.Level()})
	}
	return object{"kinds": kinds, "families": families, "flaws": flaws, "worlds": companies, "levels": immunoorg.Levels, "players": arena.AgentNames}
}

// An episode is played by a built-in player or, with none, by the actions so far.
type episode struct {
	Seed    uint64            `json:"seed,string"` // a browser's numbers are too short
	Level   int               `json:"level"`
	Family  string            `json:"family"`
	World   string            `json:"world"`
	Player  string            `json:"player"`
	Actions []json.RawMessage `json:"actions"`
	GiveUp  bool              `json:"give_up"`
}

func (ep *episode) start(worlds []*immunoorg.World) (*immunoorg.Episode, error) {
	family, err := immunoorg.ParseFamily(ep.Family)
	if err != nil {
		return nil, err
	}
	config := immunoorg.Config{Seed: ep.Seed, Level: ep.Level, Family: family}
	if i := slices.IndexFunc(worlds, func(w *immunoorg.World) bool { return w.Name() == ep.World }); i >= 0 {
		config.World = worlds[i]
	} else if ep.World != "" {
		return nil, fmt.Errorf("this server has no world %.60q", ep.World)
	}
	return immunoorg.New(config)
}

const person = "a person"

// record writes all of an episode that has ended. Of one that goes on, it writes the last move, and no truth.
func (ep *episode) record(out io.Writer, worlds []*immunoorg.World) error {
	fresh, err := ep.start(worlds)
	if err != nil {
		return err
	}
	if ep.Player != "" {
		agent, err := arena.FindAgent(ep.Player)
		if err != nil {
			return err
		}
		return whole(out, fresh, ep.Player, func(r *recording.Recorder) error { return r.Play(agent(0).Act) })
	}
	e, last := fresh.Fork(), max(0, len(ep.Actions)-1)
	if err := envs.Advance(e, ep.Actions[:last]); err != nil {
		return err
	}
	var recent bytes.Buffer
	r, err := recording.StartBlind(&recent, e, person)
	if err == nil {
		err = envs.Replay(e, ep.Actions[last:], r.Step)
	}
	if err != nil {
		return err
	}
	if e.Done() || ep.GiveUp {
		return whole(out, fresh, person, func(r *recording.Recorder) error { return envs.Replay(fresh, ep.Actions, r.Step) })
	}
	_, err = recent.WriteTo(out)
	return err
}

func whole(out io.Writer, e *immunoorg.Episode, player string, play func(*recording.Recorder) error) error {
	r, err := recording.Start(out, e, player)
	if err == nil {
		err = play(r)
	}
	if err != nil {
		return err
	}
	return r.Finish()
}
