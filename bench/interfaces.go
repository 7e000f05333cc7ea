package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/worlds"
)

// company describes one with about this many hosts.
func company(hosts int) string {
	return fmt.Sprintf(`name: bench
teams: [{id: security}, {id: platform, approves: [tactical]}, {id: leadership, approves: [strategic]}]
channels: [{between: [security, platform]}, {between: [platform, leadership]}]
hosts:
  - {id: web, count: %d, tier: web, owner: platform, links: [app]}
  - {id: app, count: %[1]d, tier: app, owner: platform, links: [db]}
  - {id: db, count: %[1]d, tier: data, owner: leadership}
  - {id: gate, count: %[1]d, tier: dmz, owner: security, links: [web]}
`, hosts/4)
}

const (
	waitAction   = `{"action_type":"tactical"}`
	stepsInAPlay = 30 // fewer than any episode has
)

// eachStep times plays of an episode's first steps, reset included, and returns microseconds a step.
func eachStep(play func(seed int) error) func() (float64, error) {
	return func() (float64, error) {
		plays, began := 0, time.Now()
		for ; time.Since(began) < *length; plays++ {
			if err := play(int(began.UnixMicro()%1e9) + plays); err != nil {
				return 0, err
			}
		}
		return float64(time.Since(began).Microseconds()) / float64(plays*stepsInAPlay), nil
	}
}

func times(n int, do func(i int) error) (err error) {
	for i := 0; i < n && err == nil; i++ {
		err = do(i)
	}
	return err
}

// fetch posts if there is a body, and fails unless all is well.
func fetch(ctx context.Context, url, body, token string) ([]byte, error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || strings.Contains(string(reply[:min(60, len(reply))]), `"error":{`)) {
		err = fmt.Errorf("%s: %s %.300s", url, response.Status, reply)
	}
	return reply, err
}

// benchInterfaces has one client wait through level 4, and takes the time that it sees.
func benchInterfaces(ctx context.Context) error {
	binary, dir, err := buildThymus(ctx)
	defer func() { _ = os.RemoveAll(dir) }()
	if err != nil {
		return err
	}
	stock, err := start(ctx, *python, "bench/yardsticks.py", "stock", "PORT")
	if err != nil {
		return err
	}
	defer stock.stop()
	for _, hosts := range []int{24, 240} {
		file := filepath.Join(dir, "world.yaml")
		if err := os.WriteFile(file, []byte(company(hosts)), 0o600); err != nil {
			return err
		}
		server, err := start(ctx, binary, "serve", "--addr", "ADDRESS", "--world", file)
		if err != nil {
			return err
		}
		defer server.stop()
		err = compare(fmt.Sprintf("A step as one client sees it, in a world of %d hosts", hosts), "µs", []measure{
			{"Stock OpenEnv doing no work, by WebSocket", overSocket(ctx, stock, func(int) string { return "{}" }, `{"message":"hello"}`)},
			{"Go, with the JSON view", inGo(file)},
			{"WebSocket, JSON", overSocket(ctx, server, resetTo("json"), waitAction)},
			{"WebSocket, text", overSocket(ctx, server, resetTo("text"), waitAction)},
			{"HTTP, JSON", overHTTP(ctx, server, "/step", func(id string) string { return `{"episode_id":"` + id + `","action":` + waitAction + "}" })},
			{"MCP by HTTP, text", overMCP(ctx, server)},
			{"The web page's request, which replays", onThePage(ctx, server)},
			{"Python, JSON", func() (float64, error) {
				nanoseconds, err := inPython(ctx, "", "bench/from_python.py", "world", file).take()
				return nanoseconds / 1000, err
			}},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func resetTo(view string) func(seed int) string {
	return func(seed int) string { return fmt.Sprintf(`{"seed":%d,"difficulty":4,"view":%q}`, seed, view) }
}

func inGo(file string) func() (float64, error) {
	_, world, unreadable := worlds.ReadFile(file)
	var e immunoorg.Episode
	var view []byte
	return eachStep(func(seed int) error {
		if err := errors.Join(unreadable, e.Reset(immunoorg.Config{Seed: uint64(seed), Level: 4, World: world})); err != nil {
			return err
		}
		return times(stepsInAPlay, func(int) error {
			_, err := e.Step(immunoorg.Action{})
			view = e.AppendJSON(view[:0])
			return err
		})
	})
}

func overSocket(ctx context.Context, p *process, reset func(seed int) string, action string) func() (float64, error) {
	return func() (float64, error) {
		c, err := dial(ctx, p)
		if err != nil {
			return 0, err
		}
		defer c.close()
		steps := slices.Repeat(script{[]byte(`{"type":"step","data":` + action + "}")}, stepsInAPlay)
		return eachStep(func(seed int) error {
			_, err := c.play(append(script{[]byte(`{"type":"reset","data":` + reset(seed) + "}")}, steps...))
			return err
		})()
	}
}

func overHTTP(ctx context.Context, p *process, path string, body func(id string) string) func() (float64, error) {
	url := "http://" + p.address
	return eachStep(func(seed int) error {
		var begun struct {
			ID string `json:"episode_id"`
		}
		reply, err := fetch(ctx, url+"/reset", resetTo("json")(seed), "")
		if err = errors.Join(err, json.Unmarshal(reply, &begun)); err != nil {
			return err
		}
		err = times(stepsInAPlay, func(int) error {
			_, err := fetch(ctx, url+path, body(begun.ID), "")
			return err
		})
		_, errClose := fetch(ctx, url+"/close?episode_id="+begun.ID, "{}", "")
		return errors.Join(err, errClose)
	})
}

func overMCP(ctx context.Context, p *process) func() (float64, error) {
	return overHTTP(ctx, p, "/mcp", func(id string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"session_id":"` + id + `","name":"act","arguments":{"action":"wait"}}}`
	})
}

func onThePage(ctx context.Context, p *process) func() (float64, error) {
	return eachStep(func(seed int) error {
		return times(stepsInAPlay, func(i int) error {
			body := fmt.Sprintf(`{"seed":"%d","level":4,"family":"standard","world":"bench","actions":[%s]}`, seed, strings.Repeat(waitAction+",", i)+waitAction)
			_, err := fetch(ctx, "http://"+p.address+"/web/episode", body, "")
			return err
		})
	})
}
