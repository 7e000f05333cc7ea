// Package desk is Patrol's console: its pages, its JSON API, and its health and metrics.
package desk

import (
	"context"
	_ "embed"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"github.com/thymus-ops/thymus/internal/console"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/station"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// A Desk serves one Patrol.
type Desk struct {
	Book   *casebook.Book
	Status func() *station.Status
	Name   string   // of the host, as people know it
	URL    *url.URL // by which people reach the desk, or nil if only by an address
	// WebhookFailing may be nil.
	WebhookFailing func() bool
}

const maxConnections = 512

// Serve answers until ctx is done.
func (d *Desk) Serve(ctx context.Context, l net.Listener) error {
	server := &http.Server{
		Handler: d.Handler(), BaseContext: func(net.Listener) context.Context { return ctx }, MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 5 * time.Minute, IdleTimeout: time.Minute,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(netutil.LimitListener(l, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Handler gives a request with no token only the page's files, and whether Patrol is well.
func (d *Desk) Handler() http.Handler {
	private := http.NewServeMux()
	private.HandleFunc("GET /view/{tab}", d.view)
	private.Handle("GET /metrics", d.metrics())
	d.addAPI(private)

	mux := http.NewServeMux()
	console.Shell(mux, "/", console.Template(pageSource, nil), pageStyle, map[string]string{"page.js": pageScript})
	mux.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		if d.Status().Healthy() {
			console.Reply(w, http.StatusOK, map[string]string{"status": "healthy"})
		} else {
			console.Reply(w, http.StatusServiceUnavailable, map[string]string{"status": "unhealthy"})
		}
	})
	mux.Handle("/", d.withToken(private))

	sameOrigin := http.NewCrossOriginProtection()
	if d.URL != nil {
		_ = sameOrigin.AddTrustedOrigin(d.URL.Scheme + "://" + d.URL.Host) // that is an origin
	}
	return console.Guard(d.byKnownName(sameOrigin.Handler(mux)))
}

// byKnownName refuses a name that some page's author could have pointed at this machine.
func (d *Desk) byKnownName(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := (&url.URL{Host: r.Host}).Hostname()
		_, notAddress := netip.ParseAddr(name)
		if notAddress != nil && !strings.EqualFold(name, "localhost") && (d.URL == nil || !strings.EqualFold(name, d.URL.Hostname())) {
			console.Refuse(w, http.StatusMisdirectedRequest, "Patrol does not answer to the name %.100q; use its address, or start it with --url", name)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// A visit is a request's bearer, and the state in which their token held.
type visit struct {
	*casebook.State
	Token *casebook.Token
}

type visitKey struct{}

func visitOf(r *http.Request) visit { return r.Context().Value(visitKey{}).(visit) }

// admit answers a request that may go no further.
func (d *Desk) admit(w http.ResponseWriter, r *http.Request) (v visit, ok bool) {
	state, err := d.Book.State(r.Context())
	if err != nil {
		console.Refuse(w, http.StatusServiceUnavailable, "Patrol cannot read its ledger; see its log")
		return v, false
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch v = (visit{state, state.Bearer(strings.TrimSpace(secret))}); {
	case v.Token == nil || !strings.EqualFold(scheme, "Bearer"):
		w.Header().Set("WWW-Authenticate", "Bearer")
		console.Refuse(w, http.StatusUnauthorized, "the token is missing, wrong or revoked; send the header Authorization: Bearer TOKEN, with one from: thymus token create NAME")
	case v.Token.ReadOnly && r.Method != http.MethodGet && r.Method != http.MethodHead:
		console.Refuse(w, http.StatusForbidden, "the token %s may only read", v.Token.Name)
	default:
		return v, true
	}
	return v, false
}

func (d *Desk) withToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if v, ok := d.admit(w, r); ok {
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitKey{}, v)))
		}
	})
}
