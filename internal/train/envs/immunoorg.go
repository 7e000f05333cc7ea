// Package envs adapts the simulator, and recorded labs, to the OpenEnv server.
package envs

import (
	"errors"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/openenv"
)

// simulator is one client's series of ImmunoOrg episodes.
type simulator struct {
	*game      // nil before the first reset
	curriculum immunoorg.Curriculum
	worlds     []*immunoorg.World
}

// A game is one episode and what the protocol keeps beside it.
type game struct {
	episode   immunoorg.Episode
	id, task  string
	asText    bool
	adaptive  bool // its result moves the curriculum
	briefing  bool // the next observation is the first
	reasoning []reasoning
}

var errNoEpisode = errors.New("no episode has started; reset first")

func (s *simulator) EpisodeID() string { return s.id }

func (s *simulator) Step(action []byte) (openenv.Result, error) {
	if s.game == nil {
		return openenv.Result{}, errNoEpisode
	}
	return s.play(s.episode.ParseAction(action))
}

func (g *game) play(move immunoorg.Move, malformed error) (openenv.Result, error) {
	if malformed != nil {
		return openenv.Result{}, openenv.Invalid(malformed)
	}
	reward, err := g.episode.Step(move.Action)
	if err != nil {
		return openenv.Result{}, err
	}
	g.briefing = false
	g.record(move)
	return openenv.Result{Reward: reward, Done: g.episode.Done()}, nil
}

func (s *simulator) AppendObservation(dst []byte) []byte {
	if !s.asText {
		return s.episode.AppendJSON(dst)
	}
	// The text is rendered past the end of dst, and then moved back over itself as a JSON string.
	start := len(dst)
	dst = s.appendText(dst)
	w := jx.Writer{Buf: dst}
	w.RawStr(`{"text":`)
	w.ByteStr(dst[start:])
	if s.briefing {
		w.RawStr(`,"instructions":`)
		w.Str(instructions + immunoorg.StepFormat)
	}
	w.RawStr(`,"metadata":{}}`)
	return append(w.Buf[:start], w.Buf[len(dst):]...)
}

func (g *game) appendText(dst []byte) []byte {
	if g.briefing {
		return g.episode.AppendBriefing(dst)
	}
	return g.episode.AppendText(dst)
}

// Call starts an episode if there is none, since an agent that has only tools cannot reset.
func (s *simulator) Call(tool string, args []byte) (text string, result openenv.Result, err error) {
	if s.game == nil {
		if _, err := s.Reset(nil, ""); err != nil {
			return "", result, err
		}
	}
	if tool == observeTool {
		return string(s.episode.AppendBriefing(nil)), openenv.Result{Done: s.episode.Done()}, openenv.Decode(args, &struct{}{})
	}
	if result, err = s.play(s.episode.ParseCall(args)); err != nil {
		return "", result, err
	}
	return string(s.episode.AppendText(make([]byte, 0, 1024))), result, nil
}

func (s *simulator) Control(_ string, args []byte) (any, error) {
	if s.game == nil {
		return nil, errNoEpisode
	}
	directive, err := direct(&s.episode, args)
	return map[string]string{"status": "success", "directive": directive.String()}, err
}

func direct(e *immunoorg.Episode, args []byte) (immunoorg.Directive, error) {
	var request struct {
		Directive string `json:"directive"`
	}
	if err := openenv.Decode(args, &request); err != nil {
		return 0, err
	}
	directive, err := immunoorg.ParseDirective(request.Directive)
	if err != nil {
		return 0, openenv.Invalid(err)
	}
	if err := e.Direct(directive); err != nil {
		return 0, fmt.Errorf("directive: %w", err)
	}
	return directive, nil
}
