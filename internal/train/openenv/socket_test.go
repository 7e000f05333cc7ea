package openenv_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/envs"
	"github.com/thymus-ops/thymus/internal/train/openenv"
)

var badMessages = []struct{ message, code, cause string }{
	{`{"type":`, "INVALID_JSON", "unexpected end"},
	{waitStep + ` x`, "INVALID_JSON", "after top-level value"},
	{`{"type":"step","data":{"parameters":` + strings.Repeat("[", 20000), "INVALID_JSON", "depth"},
	{`[1]`, "VALIDATION_ERROR", "must be a JSON object"},
	{`{}`, "UNKNOWN_TYPE", "choose one of reset"},
	{`{"type":"validation_open"}`, "UNKNOWN_TYPE", "validation_open"},
	{`{"type":"step"}`, "VALIDATION_ERROR", "needs data"},
	{`{"type":"step","data":"wait"}`, "VALIDATION_ERROR", `"data" of type string`},
	{`{"type":"state","id":1}`, "VALIDATION_ERROR", `"id"`},
	{`{"type":"step","data":{"action_type":"tactical","tactical_action":"pray"}}`, "VALIDATION_ERROR", `"pray"`},
	{`{"type":"step","data":{"type":"pray"}}`, "VALIDATION_ERROR", "list_tools or call_tool"},
	{`{"type":"reset","data":{"sead":1}}`, "VALIDATION_ERROR", `unknown field "sead"; it takes seed`},
	{`{"type":"reset","data":{"seed":"7"}}`, "VALIDATION_ERROR", "seed must be a whole number from 0, not string"},
	{`{"type":"reset","data":{"seed":-1}}`, "VALIDATION_ERROR", "seed must be a whole number from 0"},
	{`{"type":"reset","data":{"difficulty":0}}`, "VALIDATION_ERROR", "must be 1 to 4"},
	{`{"type":"reset","data":{"task":"level9"}}`, "VALIDATION_ERROR", `unknown task "level9"`},
	{`{"type":"reset","data":{"task":"level1_single_attack","difficulty":3}}`, "VALIDATION_ERROR", "has level 1 only"},
	{`{"type":"reset","data":{"split":"test"}}`, "VALIDATION_ERROR", "split and index go together"},
	{`{"type":"reset","data":{"split":"test","index":10000}}`, "VALIDATION_ERROR", "outside the test split"},
	{`{"type":"reset","data":{"split":"test","index":0,"seed":1}}`, "VALIDATION_ERROR", "not both"},
	{`{"type":"reset","data":{"view":"html"}}`, "VALIDATION_ERROR", "choose json or text"},
	{`{"type":"reset","data":{"max_steps":0}}`, "VALIDATION_ERROR", "at least 1"},
	{`{"type":"reset","data":{"episode_id":"` + strings.Repeat("x", 256) + `"}}`, "VALIDATION_ERROR", "255 characters"},
	{`{"type":"reset","data":{"actions":[` + wait + `]}}`, "VALIDATION_ERROR", "needs that episode's seed"},
	{`{"type":"reset","data":{"seed":1,"actions":[` + wait + `,{}]}}`, "VALIDATION_ERROR", "actions[1]: action_type is required"},
	{`{"type":"reset","data":{"seed":1,"max_steps":1,"actions":[` + wait + `,` + wait + `]}}`, "VALIDATION_ERROR", "actions[1]: the episode is done"},
	{`{"type":"directive","data":{"directive":"be nice"}}`, "VALIDATION_ERROR", "choose one of none, keep_online"},
}

func TestBadMessagesNameTheirCauseAndChangeNothing(t *testing.T) {
	s := serve(t)
	troubled, untroubled := s.connect("/ws"), s.connect("/ws")
	troubled.step(wait).is("data.code", "EXECUTION_ERROR").says("data.message", "reset first")
	troubled.state().is("data.episode_id", "<nil>", "data.step_count", "0")
	troubled.reset(`{"seed":3,"difficulty":2}`)
	untroubled.reset(`{"seed":3,"difficulty":2}`)
	for _, bad := range badMessages {
		troubled.send(bad.message).is("type", "error", "data.code", bad.code).says("data.message", bad.cause)
		if !bytes.Equal(troubled.step(wait).raw, untroubled.step(wait).raw) || !bytes.Equal(troubled.state().raw, untroubled.state().raw) {
			t.Fatalf("%.100s changed the episode", bad.message)
		}
	}

	troubled.reset(`{"max_steps":1}`)
	troubled.step(wait).is("data.done", "true")
	before := troubled.state().raw
	troubled.step(wait).is("data.code", "EXECUTION_ERROR").says("data.message", "the episode is done")
	if !bytes.Equal(before, troubled.state().raw) {
		t.Error("a step after done changed the state")
	}
}

func FuzzSocketMessage(f *testing.F) {
	for _, bad := range badMessages {
		f.Add(bad.message[:min(300, len(bad.message))])
	}
	f.Add(`{"type":"mcp","data":{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"act","arguments":{"action":"wait"}}}}`)
	f.Add(`{"type":"step","data":{"type":"call_tool","tool_name":"observe","arguments":{}}}`)
	spec, err := envs.ImmunoOrg()
	if err != nil {
		f.Fatal(err)
	}
	answer := openenv.Answerer(spec)
	f.Fuzz(func(t *testing.T, message string) {
		if raw := answer(message); raw != nil && (!json.Valid(raw) || bytes.Contains(raw, []byte("the episode is lost"))) {
			t.Errorf("%q got %q", message, raw)
		}
	})
}

// script returns the messages of random legal play.
func script(t *testing.T, seed uint64, level int, view string) []string {
	t.Helper()
	e, err := immunoorg.New(immunoorg.Config{Seed: seed, Level: level, MaxSteps: 20})
	if err != nil {
		t.Fatal(err)
	}
	messages := []string{fmt.Sprintf(`{"type":"reset","data":{"seed":%d,"difficulty":%d,"view":%q,"max_steps":20}}`, seed, level, view)}
	for sampler := immunoorg.NewSampler(seed); !e.Done(); {
		a := sampler.Draw(e.Observation())
		messages = append(messages, fmt.Sprintf(`{"type":"step","data":%s}`, e.Observation().AppendAction(nil, a)))
		if _, err := e.Step(a); err != nil {
			t.Fatal(err)
		}
	}
	return append(messages, `{"type":"state"}`)
}

func (c socket) digest(messages []string) string {
	sum := sha256.New()
	for _, message := range messages {
		raw, err := c.exchange(message)
		if err != nil || bytes.HasPrefix(raw, []byte(`{"data"`)) {
			c.t.Errorf("%s got %.200s, %v", message, raw, err)
			break
		}
		sum.Write(raw)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func TestTheSameBytesAfterReuseAndAmongAThousandEpisodes(t *testing.T) {
	s := serve(t)
	scripts, want := make([][]string, 24), make([]string, 24)
	for i := range scripts {
		scripts[i] = script(t, uint64(i), 1+i%4, []string{"json", "json", "text"}[i%3])
		want[i] = serve(t).connect("/ws").digest(scripts[i])
	}
	reused := s.connect("/ws")
	for i := range 2 * len(scripts) {
		if i := i * 5 % len(scripts); reused.digest(scripts[i]) != want[i] {
			t.Errorf("script %d differs on a reused connection", i)
		}
	}

	var players sync.WaitGroup
	sockets := make([]socket, 1000)
	for i := range sockets {
		sockets[i] = s.connect("/ws")
	}
	for i, c := range sockets {
		players.Go(func() {
			if i := i % len(scripts); c.digest(scripts[i]) != want[i] {
				t.Errorf("script %d differs among concurrent episodes", i)
			}
		})
	}
	players.Wait()
}

func TestAForkOnAnotherServerGoesOnAlike(t *testing.T) {
	s := serve(t)
	original, fork := s.connect("/ws"), serve(t).connect("/ws")
	prefix := []string{`{"type":"call_tool","tool_name":"act","arguments":{"action":"wait"}}`,
		`{"action_type":"diagnostic","diagnostic_action":"identify_silo","reasoning":"why not"}`}
	original.reset(`{"split":"test","index":5,"difficulty":3,"episode_id":"mine"}`)
	original.step(prefix[0])
	s.post("/directive", `{"episode_id":"mine","directive":"legal_hold"}`).withStatus(200).is("status", "success", "directive", "legal_hold")
	last := original.step(prefix[1])

	fork.reset(`{"seed":%s,"difficulty":3,"episode_id":"mine","actions":[%s,{"directive":"legal_hold"},%s]}`, original.state().at("data.seed"), prefix[0], prefix[1]).
		is("data.observation", last.at("data.observation"), "data.reward", "<nil>")
	const check = `{"action_type":"diagnostic","diagnostic_action":"check_executive_context"}`
	if !bytes.Equal(original.step(check).raw, fork.step(check).is("data.observation.directives.0", "legal_hold").raw) ||
		!bytes.Equal(original.state().raw, fork.state().is("data.reasoning_traces.0.rationale", "why not").raw) {
		t.Error("the fork diverged")
	}
}

func TestASessionSurvivesSilenceAndNeedsNoPongs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := serve(t, inMemory).connect("/ws")
		c.SetPingHandler(func(string) error { t.Error("the server pinged"); return nil })
		c.reset(`{}`)
		for _, silence := range []time.Duration{120 * time.Second, 59 * time.Minute} {
			time.Sleep(silence)
			c.step(wait).is("type", "observation")
		}
	})
}

func TestPingsKeepASessionAndSilenceEndsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := serve(t, inMemory).connect("/ws")
		ended := make(chan error, 1)
		go func() { _, _, err := c.ReadMessage(); ended <- err }()
		for range 10 {
			time.Sleep(30 * time.Minute)
			if err := c.WriteControl(websocket.PingMessage, nil, time.Now().Add(time.Second)); err != nil {
				t.Fatal(err)
			}
		}
		began := time.Now()
		if err := <-ended; !websocket.IsCloseError(err, websocket.CloseGoingAway) || time.Since(began) < time.Hour || time.Since(began) > 65*time.Minute {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}

func TestDeadPeersGiveUpTheirPlaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := serve(t, inMemory, capacity(2))
		s.connect("/ws").reset(`{}`)
		s.connect("/ws").reset(`{}`)
		s.post("/reset", `{}`).withStatus(503)
		time.Sleep(openenv.DefaultIdleTimeout + 5*time.Minute)
		s.connect("/ws").reset(`{}`).is("type", "observation")
	})
}

func TestAFullServerSaysSoUntilThereIsRoom(t *testing.T) {
	s := serve(t, capacity(1))
	first := s.connect("/ws")
	first.reset(`{}`)
	for range 20 {
		c := s.connect("/ws")
		c.reset(`{}`).is("data.code", "CAPACITY_REACHED", "data.max_sessions", "1")
		c.wantClose(websocket.CloseNormalClosure)
	}
	s.rpc("openenv/session/create", `{}`).is("error.code", "-32000", "error.data.active_sessions", "1")

	if err := first.WriteMessage(websocket.TextMessage, []byte(`{"type":"close"}`)); err != nil {
		t.Fatal(err)
	}
	first.wantClose(websocket.CloseNormalClosure)
	s.connect("/ws").reset(`{}`).is("type", "observation")
}

func TestAForgottenSocketBlocksNobody(t *testing.T) {
	s := serve(t)
	s.connect("/ws")
	for range 64 {
		c := s.connect("/ws")
		c.reset(`{}`)
		c.step(wait).is("data.observation.step_count", "1")
	}
}

func TestOversizedMessagesAreRefused(t *testing.T) {
	s := serve(t)
	huge := `{"reasoning":"` + strings.Repeat("x", openenv.MaxMessageBytes) + `"}`
	s.post("/step", "%s", huge).withStatus(413).says("detail", "4 MiB")
	c := s.connect("/ws")
	if _, err := c.exchange(huge); !websocket.IsCloseError(err, websocket.CloseMessageTooBig) {
		t.Errorf("got %v", err)
	}
	s.get("/health").is("status", "healthy")
}

type faulty struct{ openenv.Environment }

func (faulty) Step([]byte) (openenv.Result, error) { panic("a bug") }

func TestABugInTheEnvironmentCostsOneEpisode(t *testing.T) {
	c := serve(t, func(c *setup) {
		sound := c.spec.New
		c.spec.New = func() openenv.Environment { return faulty{sound()} }
	}).connect("/ws")
	c.reset(`{}`)
	c.step(wait).is("data.code", "EXECUTION_ERROR").says("data.message", "a bug")
	c.reset(`{}`).is("type", "observation")
}
