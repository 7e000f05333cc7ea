// Package llm asks language models questions with structured answers, through the OpenAI-compatible chat
// API. It makes one kind of request, so it uses net/http rather than an SDK.
package llm

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

type provider struct {
	baseURL, keyVariable string
	viaTool              bool // it ignores response_format, so an answer is a forced call
}

var providers = map[string]provider{
	"openai":     {baseURL: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY"},
	"anthropic":  {baseURL: "https://api.anthropic.com/v1", keyVariable: "ANTHROPIC_API_KEY", viaTool: true},
	"gemini":     {baseURL: "https://generativelanguage.googleapis.com/v1beta/openai", keyVariable: "GEMINI_API_KEY"},
	"openrouter": {baseURL: "https://openrouter.ai/api/v1", keyVariable: "OPENROUTER_API_KEY"},
	"ollama":     {baseURL: "http://127.0.0.1:11434/v1"},
}

// Options choose a model, and bound what it may spend.
type Options struct {
	BaseURL string    // of any compatible server, in place of the provider's
	Price   []float64 // dollars for a million input and output tokens, or nil if unknown
	// Spending stops at either. Tokens bound it where the price is unknown.
	MaxDollars float64
	MaxTokens  int
}

// A Model is safe for concurrent use.
type Model struct {
	Name, ID string // PROVIDER:MODEL, and MODEL
	Local    bool   // it is served on this machine

	endpoint, key string
	viaTool       bool
	ownServer     bool
	client        *http.Client
	pause         time.Duration // before the first retry
	meter         meter
}

// Open checks a name of the form PROVIDER:MODEL, and sends nothing.
func Open(name string, o Options) (*Model, error) {
	providerName, id, _ := strings.Cut(name, ":")
	p, known := providers[strings.ToLower(providerName)]
	switch {
	case id == "" || !known && o.BaseURL == "":
		return nil, fmt.Errorf("unknown agent %q; give rules or PROVIDER:MODEL, where the provider is one of %s, or any name with --base-url", name, strings.Join(slices.Sorted(maps.Keys(providers)), ", "))
	case o.Price != nil && (len(o.Price) != 2 || !(slices.Min(o.Price) >= 0)):
		return nil, fmt.Errorf("--price is %v; give the dollars for a million input and output tokens, such as 0.25,2", o.Price)
	case o.BaseURL != "":
		p = provider{baseURL: o.BaseURL, keyVariable: "THYMUS_API_KEY"} // a provider's key goes only to that provider
	case p.keyVariable != "" && os.Getenv(p.keyVariable) == "":
		return nil, fmt.Errorf("%s needs a key; set %s", providerName, p.keyVariable)
	}
	u, err := url.Parse(p.baseURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return nil, fmt.Errorf("--base-url must be like http://127.0.0.1:8080/v1, with any key in THYMUS_API_KEY and not in the URL")
	}
	m := &Model{
		Name: name, ID: id, Local: u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback(),
		endpoint: u.JoinPath("chat", "completions").String(), key: strings.TrimSpace(os.Getenv(p.keyVariable)), viaTool: p.viaTool, pause: time.Second,
		// There is no timeout, since a cold model may be silent for minutes. The caller's context bounds it.
		client: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	m.ownServer = o.BaseURL != "" || m.Local
	if o.Price == nil && m.Local {
		o.Price = []float64{0, 0}
	}
	m.meter = meter{price: o.Price, maxDollars: cmp.Or(o.MaxDollars, DefaultMaxDollars), maxTokens: cmp.Or(o.MaxTokens, DefaultMaxTokens)}
	return m, nil
}

// Settings is all but the prompts that decides how the model answers.
func (m *Model) Settings() string { return fmt.Sprint(m.ID, m.viaTool, m.ownServer) }
