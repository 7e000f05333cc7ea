package openenv

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// admit checks a request's origin and token, and answers it if it may go no further.
func (s *server) admit(w http.ResponseWriter, r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		if !s.allows(origin, r.Host) {
			writeDetail(w, http.StatusForbidden, fmt.Sprintf("pages from %.100q may not use this server; allow them with --allow-origin", origin))
			return false
		}
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Vary", "Origin")
		if r.Method == http.MethodOptions {
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
			w.WriteHeader(http.StatusNoContent)
			return false
		}
	}
	if s.options.Token == "" || r.URL.Path == "/health" || r.Method == http.MethodGet && s.isWeb(r) {
		return true
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(s.options.Token)) != 1 {
		w.Header().Set("WWW-Authenticate", "Bearer")
		writeDetail(w, http.StatusUnauthorized, "this server needs its token; send the header Authorization: Bearer TOKEN")
		return false
	}
	return true
}

// allows accepts the listed origins, and the server's own where that is an address or localhost. Any
// other name could have been pointed at this machine by the page's author.
func (s *server) allows(origin, host string) bool {
	if slices.ContainsFunc(s.options.AllowedOrigins, func(allowed string) bool { return strings.EqualFold(allowed, origin) }) {
		return true
	}
	u, err := url.Parse(origin)
	if err != nil || !strings.EqualFold(u.Host, host) {
		return false
	}
	_, err = netip.ParseAddr(u.Hostname())
	return err == nil || u.Hostname() == "localhost"
}

func checkOrigins(origins []string) error {
	for _, origin := range origins {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || !strings.EqualFold(u.Scheme+"://"+u.Host, origin) {
			return fmt.Errorf("%q is not an origin; give a scheme and host alone, such as http://localhost:3000", origin)
		}
	}
	return nil
}
