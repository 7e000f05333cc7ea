// Package llm asks language models questions with structured answers, through the OpenAI-compatible chat
// API. It makes one kind of request, so it uses net/http rather than an SDK.
package llm

import (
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

// A Model is safe for concurrent use once its Preflight has returned.
type Model struct {
	Name, ID string // PROVIDER:MODEL, and MODEL
	Served   string // what its server calls it, which Preflight learns
	Local    bool   // it is served on this machine
	Tariff

	endpoint  *url.URL
	key       string
	viaTool   bool
	ownServer bool
	client    *http.Client
	pause     time.Duration // before the first retry
	meter     *meter
}

// open takes the key from keyVariable if baseURL is given, since a provider's own goes only to that provider.
func open(name, baseURL, keyVariable string) (*Model, error) {
	providerName, id := split(name)
	p, known := providers[providerName]
	switch {
	case id == "" || !known && baseURL == "":
		return nil, fmt.Errorf("unknown agent %q; a model is PROVIDER:MODEL, where the provider is one of %s, or any name with --base-url", name, strings.Join(slices.Sorted(maps.Keys(providers)), ", "))
	case baseURL != "":
		p = provider{baseURL: baseURL, keyVariable: keyVariable}
	case p.keyVariable != "" && os.Getenv(p.keyVariable) == "":
		return nil, fmt.Errorf("%s needs a key; set %s", providerName, p.keyVariable)
	}
	u, err := url.Parse(p.baseURL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return nil, fmt.Errorf("--base-url must be like http://127.0.0.1:8080/v1, with any key in %s and not in the URL", keyVariable)
	}
	m := &Model{
		Name: providerName + ":" + id, ID: id, Local: u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback(),
		endpoint: u.JoinPath("chat", "completions"), key: strings.TrimSpace(os.Getenv(p.keyVariable)), viaTool: p.viaTool, pause: time.Second,
		client: &http.Client{Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	m.ownServer = baseURL != "" || m.Local
	return m, nil
}

// patience is long, since a cold model may be silent for minutes.
const patience = 10 * time.Minute

func split(name string) (provider, id string) {
	provider, id, _ = strings.Cut(name, ":")
	return strings.ToLower(strings.TrimSpace(provider)), strings.TrimSpace(id)
}

// Settings is all but the prompts that decides how the model answers.
func (m *Model) Settings() string {
	host := m.endpoint.Hostname()
	if m.Local {
		host = "localhost"
	}
	return fmt.Sprint(host, m.Served, m.viaTool, m.request())
}

// request returns what every request holds. Hosted reasoning models refuse a temperature.
func (m *Model) request() object {
	if m.ownServer {
		return object{"model": m.ID, "max_tokens": 2048, "temperature": 0}
	}
	return object{"model": m.ID, "max_completion_tokens": 4096}
}
