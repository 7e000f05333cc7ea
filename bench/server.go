package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"

	"github.com/thymus-ops/thymus/immunoorg"
)

const connections = 16

// A script is the messages of one episode: a reset, then its steps.
type script [][]byte

// randomScripts records random legal play, so that the client does no thinking while it is timed.
func randomScripts(level int, view string) ([]script, error) {
	scripts := make([]script, 256)
	for i := range scripts {
		seed := uint64(time.Now().UnixNano())
		e, err := immunoorg.New(immunoorg.Config{Seed: seed, Level: level})
		if err != nil {
			return nil, err
		}
		scripts[i] = script{fmt.Appendf(nil, `{"type":"reset","data":{"seed":%d,"difficulty":%d,"view":%q}}`, seed, level, view)}
		for sampler := immunoorg.NewSampler(seed); !e.Done(); {
			a := sampler.Draw(e.Observation())
			scripts[i] = append(scripts[i], append(e.Observation().AppendAction([]byte(`{"type":"step","data":`), a), '}'))
			if _, err := e.Step(a); err != nil {
				return nil, err
			}
		}
	}
	return scripts, nil
}

func stockScripts() []script {
	s := script{[]byte(`{"type":"reset","data":{}}`)}
	for range 100 {
		s = append(s, []byte(`{"type":"step","data":{"message":"hello"}}`))
	}
	return []script{s}
}

func benchServer(ctx context.Context) error {
	command := []string{*python, "bench/yardsticks.py", "stock", "PORT"}
	if *stockDir != "" {
		command = []string{*python, "-B", "-m", "uvicorn", "--app-dir", *stockDir, "stock_env:app", "--host", "127.0.0.1", "--port", "PORT", "--log-level", "warning"}
	}
	stock, err := start(ctx, command...)
	if err != nil {
		return err
	}
	defer stock.stop()
	floor, err := start(ctx, os.Args[0], "-serve-floor", "ADDRESS")
	if err != nil {
		return err
	}
	defer floor.stop()
	thymus, err := startThymus(ctx)
	if err != nil {
		return err
	}
	defer thymus.stop()

	var measures []measure
	add := func(name string, p *process, scripts []script) error {
		_, size, err := load(ctx, p, scripts) // warms the server up, too
		measures = append(measures, measure{fmt.Sprintf("%s, %.1f KB", name, size/1000), func() (float64, error) {
			cpu, _, err := load(ctx, p, scripts)
			return cpu, err
		}})
		return err
	}
	if err := add("stock OpenEnv doing no work", stock, stockScripts()); err != nil {
		return err
	}
	if err := add("the floor: Go, a fixed reply", floor, stockScripts()); err != nil {
		return err
	}
	for _, view := range []string{"json", "text"} {
		for _, level := range []int{1, 4} {
			scripts, err := randomScripts(level, view)
			if err == nil {
				err = add(fmt.Sprintf("Thymus level %d, %s view", level, view), thymus, scripts)
			}
			if err != nil {
				return err
			}
		}
	}
	return compare(fmt.Sprintf("Server CPU a step over /ws, %d connections, resets included", connections), "µs", measures)
}

// load plays scripts for one round, and returns the server's microseconds of CPU a step and the mean reply size.
func load(ctx context.Context, p *process, scripts []script) (cpu, size float64, err error) {
	clients := make([]*client, connections)
	for i := range clients {
		if clients[i], err = dial(ctx, p); err != nil {
			return 0, 0, err
		}
		defer clients[i].close()
	}
	before, _, err := p.usage()
	if err != nil {
		return 0, 0, err
	}
	var group errgroup.Group
	var episodes, steps, replies, received atomic.Int64
	deadline := time.Now().Add(*length)
	for _, c := range clients {
		group.Go(func() error {
			for time.Now().Before(deadline) {
				s := scripts[int(episodes.Add(1))%len(scripts)]
				n, err := c.play(s)
				if err != nil {
					return err
				}
				steps.Add(int64(len(s) - 1))
				replies.Add(int64(len(s)))
				received.Add(int64(n))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return 0, 0, err
	}
	after, _, err := p.usage()
	return float64((after - before).Microseconds()) / float64(steps.Load()), float64(received.Load()) / float64(replies.Load()), err
}

type client struct {
	conn  *websocket.Conn
	reply bytes.Buffer
}

func dial(ctx context.Context, p *process) (*client, error) {
	dialer := websocket.Dialer{ReadBufferSize: 32 << 10}
	conn, response, err := dialer.DialContext(ctx, "ws://"+p.address+"/ws", nil)
	if err != nil {
		return nil, err
	}
	return &client{conn: conn}, response.Body.Close()
}

func (c *client) close() { _ = c.conn.Close() }

// play sends each message and waits for its reply. It returns the bytes received.
func (c *client) play(s script) (received int, err error) {
	for _, message := range s {
		if err := c.conn.WriteMessage(websocket.TextMessage, message); err != nil {
			return 0, err
		}
		_, reader, err := c.conn.NextReader()
		if err != nil {
			return 0, err
		}
		c.reply.Reset()
		if _, err := c.reply.ReadFrom(reader); err != nil {
			return 0, err
		}
		if !bytes.HasPrefix(c.reply.Bytes(), []byte(`{"type":"observation"`)) {
			return 0, fmt.Errorf("unexpected reply: %.300s", c.reply.Bytes())
		}
		received += c.reply.Len()
	}
	return received, nil
}

// serveFloor answers every message with the same 3 KB: what the kernel, Go and the WebSocket library cost alone.
func serveFloor(address string) error {
	reply := []byte(`{"type":"observation","data":{"observation":{"text":"` + strings.Repeat("x", 3000) + `"},"reward":0,"done":false}}`)
	upgrader := websocket.Upgrader{WriteBufferPool: new(sync.Pool)}
	server := http.Server{Addr: address, ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := upgrader.Upgrade(w, r, nil)
		if err != nil {
			return
		}
		for err == nil {
			if _, _, err = conn.NextReader(); err == nil {
				err = conn.WriteMessage(websocket.TextMessage, reply)
			}
		}
		_ = conn.Close()
	})}
	return server.ListenAndServe()
}

// benchMemory opens many level 4 episodes, each on its own socket, and plays each a little way.
func benchMemory(ctx context.Context) error {
	const episodes, steps = 10_000, 40
	scripts, err := randomScripts(immunoorg.Levels, "json")
	if err != nil {
		return err
	}
	thymus, err := startThymus(ctx)
	if err != nil {
		return err
	}
	defer thymus.stop()
	_, before, err := thymus.usage()
	if err != nil {
		return err
	}
	for i := range episodes {
		c, err := dial(ctx, thymus)
		if err != nil {
			return err
		}
		defer c.close()
		if _, err := c.play(scripts[i%len(scripts)][:steps]); err != nil {
			return err
		}
	}
	_, after, err := thymus.usage()
	fmt.Printf("Resident memory for each of %d open level 4 episodes, socket included: %.1f KiB\n", episodes, float64(after-before)/episodes/1024)
	return err
}
