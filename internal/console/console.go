// Package console is the look that Thymus's pages share: Patrol's desk, the game, and qualification reports.
package console

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/thymus-ops/thymus/internal/plain"
)

// Style is the style sheet of every page.
//
//go:embed console.css
var Style string

var (
	//go:embed parts.html
	parts string
	//go:embed console.js
	script string
)

// Template joins a page to the shared parts, on first use. The page should pass all outside text through plain or lines.
func Template(source string, funcs template.FuncMap) func() *template.Template {
	return sync.OnceValue(func() *template.Template {
		t := template.New("page").Funcs(template.FuncMap{"plain": plain.Line, "lines": plain.Lines}).Funcs(funcs)
		return template.Must(template.Must(t.Parse(parts)).Parse(source))
	})
}

// Shell serves a page's files under a path that ends in a slash. They hold no data.
func Shell(mux *http.ServeMux, path string, page func() *template.Template, style string, scripts map[string]string) {
	mux.HandleFunc("GET "+path+"{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = page().Execute(w, nil) // only a client that has gone can fail it
	})
	files := map[string]string{"page.css": Style + style, "console.js": script}
	maps.Copy(files, scripts)
	for name, content := range files {
		kind, tag := "text/javascript", fmt.Sprintf(`"%.8x"`, sha256.Sum256([]byte(content)))
		if name == "page.css" {
			kind = "text/css"
		}
		mux.HandleFunc("GET "+path+name, func(w http.ResponseWriter, r *http.Request) {
			h := w.Header()
			h.Set("Content-Type", kind+"; charset=utf-8")
			h.Set("Cache-Control", "no-cache")
			h.Set("ETag", tag)
			http.ServeContent(w, r, name, time.Time{}, strings.NewReader(content))
		})
	}
}

// Guard keeps a browser from running, framing or storing anything but the page's own files.
func Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
