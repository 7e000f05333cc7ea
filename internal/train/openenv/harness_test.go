package openenv_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/thymus-ops/thymus/internal/train/envs"
	"github.com/thymus-ops/thymus/internal/train/openenv"
)

const (
	wait     = `{"action_type":"tactical"}`
	waitStep = `{"type":"step","data":` + wait + `}`
)

type testServer struct {
	t       testing.TB
	address string
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
	client  *http.Client
}

type setup struct {
	openenv.Options
	spec     openenv.Spec
	inMemory bool // so that testing/synctest can run the clock
}

func serve(t testing.TB, changes ...func(*setup)) *testServer {
	t.Helper()
	spec, err := envs.ImmunoOrg()
	if err != nil {
		t.Fatal(err)
	}
	c := setup{spec: spec, Options: openenv.Options{MaxSessions: openenv.DefaultMaxSessions, IdleTimeout: openenv.DefaultIdleTimeout}}
	for _, change := range changes {
		change(&c)
	}
	s := &testServer{t: t, dial: new(net.Dialer).DialContext}
	var listener net.Listener
	if c.inMemory {
		pipes := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
		listener, s.dial = pipes, pipes.dial
	} else if listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"); err != nil {
		t.Fatal(err)
	}
	s.address, s.client = listener.Addr().String(), &http.Client{Transport: &http.Transport{DialContext: s.dial}}

	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- openenv.Serve(ctx, listener, c.spec, c.Options) }()
	t.Cleanup(func() {
		s.client.CloseIdleConnections()
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return s
}

func inMemory(c *setup) { c.inMemory = true }

func capacity(n int) func(*setup) { return func(c *setup) { c.MaxSessions = n } }

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	l.conns <- server
	return client, nil
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case c := <-l.conns:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error   { close(l.closed); return nil }
func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }

// A reply is a JSON document.
type reply struct {
	t      testing.TB
	raw    []byte
	status int
}

// at follows a dotted path, and prints what is there.
func (r reply) at(path string) string {
	r.t.Helper()
	var v any
	d := json.NewDecoder(bytes.NewReader(r.raw))
	if d.UseNumber(); d.Decode(&v) != nil {
		r.t.Fatalf("not JSON: %.300s", r.raw)
	}
	for key := range strings.SplitSeq(path, ".") {
		switch parent := v.(type) {
		case map[string]any:
			v = parent[key]
		case []any:
			var i int
			if _, err := fmt.Sscan(key, &i); err != nil || i >= len(parent) {
				return "<nil>"
			}
			v = parent[i]
		default:
			return "<nil>"
		}
	}
	return fmt.Sprint(v)
}

// is takes paths and their values in turn.
func (r reply) is(pathsAndValues ...string) reply {
	r.t.Helper()
	for i := 0; i < len(pathsAndValues); i += 2 {
		if got := r.at(pathsAndValues[i]); got != pathsAndValues[i+1] {
			r.t.Errorf("%s is %.200s, want %s, in %.400s", pathsAndValues[i], got, pathsAndValues[i+1], r.raw)
		}
	}
	return r
}

func (r reply) says(path, part string) reply {
	r.t.Helper()
	if got := r.at(path); !strings.Contains(got, part) {
		r.t.Errorf("%s is %.300q, want %q in it; reply %.300s", path, got, part, r.raw)
	}
	return r
}

func (r reply) withStatus(want int) reply {
	r.t.Helper()
	if r.status != want {
		r.t.Errorf("status %d, want %d, with %.300s", r.status, want, r.raw)
	}
	return r
}

// request takes headers as names and values in turn.
func (s *testServer) request(method, path, body string, headers ...string) reply {
	s.t.Helper()
	r, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.address+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := s.client.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	raw, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return reply{s.t, raw, response.StatusCode}
}

func (s *testServer) post(path, format string, args ...any) reply {
	s.t.Helper()
	return s.request(http.MethodPost, path, fmt.Sprintf(format, args...))
}

func (s *testServer) get(path string) reply {
	s.t.Helper()
	return s.request(http.MethodGet, path, "")
}

func (s *testServer) rpc(method, format string, args ...any) reply {
	s.t.Helper()
	return s.post("/mcp", `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, fmt.Sprintf(format, args...)).withStatus(200)
}

type socket struct {
	t testing.TB
	*websocket.Conn
}

func (s *testServer) tryConnect(path string, header http.Header) (socket, error) {
	conn, response, err := (&websocket.Dialer{NetDialContext: s.dial}).Dial("ws://"+s.address+path, header)
	if response != nil {
		_ = response.Body.Close()
	}
	if err == nil {
		s.t.Cleanup(func() { _ = conn.Close() })
	}
	return socket{s.t, conn}, err
}

func (s *testServer) connect(path string) socket {
	s.t.Helper()
	c, err := s.tryConnect(path, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return c
}

func (c socket) exchange(message string) ([]byte, error) {
	if err := c.WriteMessage(websocket.TextMessage, []byte(message)); err != nil {
		return nil, err
	}
	_, raw, err := c.ReadMessage()
	return raw, err
}

func (c socket) send(message string) reply {
	c.t.Helper()
	raw, err := c.exchange(message)
	if err != nil {
		c.t.Fatal(err)
	}
	return reply{t: c.t, raw: raw}
}

func (c socket) reset(format string, args ...any) reply {
	c.t.Helper()
	return c.send(`{"type":"reset","data":` + fmt.Sprintf(format, args...) + `}`)
}

func (c socket) step(action string) reply {
	c.t.Helper()
	return c.send(`{"type":"step","data":` + action + `}`)
}

func (c socket) state() reply {
	c.t.Helper()
	return c.send(`{"type":"state"}`)
}

func (c socket) wantClose(code int) {
	c.t.Helper()
	if err := c.SetReadDeadline(time.Now().Add(10 * time.Second)); err != nil {
		c.t.Fatal(err)
	}
	if _, raw, err := c.ReadMessage(); !websocket.IsCloseError(err, code) {
		c.t.Errorf("got %.100s, %v; want close %d", raw, err, code)
	}
}
