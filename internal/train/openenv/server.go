package openenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Options set a server's guards and limits.
type Options struct {
	MaxSessions    int
	IdleTimeout    time.Duration // after a session's last message or ping
	Token          string        // if set, every request but /health must bear it
	AllowedOrigins []string      // of web pages, besides the server's own
	SingleEpisode  bool          // HTTP requests that name no episode all share one
	// Web, unless nil, serves /web. A GET there needs no token, so it must return only the page itself.
	Web http.Handler
}

// The default limits suit model rollouts, which are many and may think for minutes.
const (
	DefaultMaxSessions = 16384
	DefaultIdleTimeout = time.Hour
	MaxMessageBytes    = 4 << 20
)

// spareConnections may be open beyond the sessions: health checks, and sockets that are being refused.
const spareConnections = 1024

type server struct {
	spec     Spec
	options  Options
	sessions registry
	mux      *http.ServeMux

	refusing    atomic.Int64 // sockets that are being told why they have no session
	connections atomic.Int64 // that have not become sockets
}

// Check reports options that no server can run with.
func (o Options) Check() error {
	if o.MaxSessions < 1 {
		return fmt.Errorf("the session limit is %d; it must be at least 1", o.MaxSessions)
	}
	if o.IdleTimeout < 100*time.Millisecond {
		return fmt.Errorf("the idle timeout is %s; it must be at least 100ms", o.IdleTimeout)
	}
	return checkOrigins(o.AllowedOrigins)
}

// Serve answers on l until ctx is done, then ends every session and closes l.
func Serve(ctx context.Context, l net.Listener, spec Spec, options Options) error {
	if err := options.Check(); err != nil {
		return errors.Join(err, l.Close())
	}
	s := newServer(spec, options)
	web := &http.Server{
		Handler: s, ConnState: s.limitConnections, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute, IdleTimeout: 5 * time.Minute,
	}

	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	background.Go(func() { s.sessions.sweepUntil(ctx) })
	background.Go(func() {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		if web.Shutdown(grace) != nil {
			_ = web.Close() // only stragglers are left to hear of it
		}
	})
	if err := web.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve: %w", err)
	}
	return nil
}

func newServer(spec Spec, options Options) *server {
	s := &server{spec: spec, options: options, mux: http.NewServeMux()}
	s.sessions = registry{spec: &s.spec, capacity: options.MaxSessions, idle: options.IdleTimeout, sessions: map[string]*session{}}
	methods := map[string][]string{}
	for _, r := range s.routes() {
		s.mux.Handle(r.method+" "+r.path, r.handler)
		methods[r.path] = append(methods[r.path], r.method)
	}
	// Clients expect these errors as JSON too.
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		path := strings.Replace(strings.ToLower(r.URL.Path), strings.ToLower(spec.Name), "{environment}", 1)
		if allowed := strings.Join(methods[path], ", "); allowed != "" {
			w.Header().Set("Allow", allowed)
			writeDetail(w, http.StatusMethodNotAllowed, "this path takes "+allowed)
		} else {
			writeDetail(w, http.StatusNotFound, "no such route; /openapi.json lists them")
		}
	})
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !s.admit(w, r):
	case s.isWeb(r):
		s.options.Web.ServeHTTP(w, r)
	default:
		s.mux.ServeHTTP(w, r)
	}
}

func (s *server) isWeb(r *http.Request) bool {
	return s.options.Web != nil && (r.URL.Path == "/web" || strings.HasPrefix(r.URL.Path, "/web/"))
}

func (s *server) limitConnections(c net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		if s.connections.Add(1) > int64(s.options.MaxSessions)+spareConnections {
			_ = c.Close() // net/http sees that, and reports StateClosed
		}
	case http.StateClosed, http.StateHijacked:
		s.connections.Add(-1)
	case http.StateActive, http.StateIdle:
	}
}
