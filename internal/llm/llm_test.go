package llm

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// The servers here are scripted, to produce faults.

func says(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(object{"choices": []object{{"message": object{"content": content}}}, "usage": object{"prompt_tokens": 1000, "completion_tokens": 100}})
	}
}

func fails(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, status) }
}

// scripted gives each reply in turn, and then the last again.
func scripted(t *testing.T, o Options, replies ...http.HandlerFunc) (*Model, *int) {
	t.Helper()
	requests := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests++
		replies[min(requests, len(replies))-1](w, r)
	}))
	t.Cleanup(server.Close)
	o.BaseURL = server.URL + "/v1/"
	m, err := Open("openai:m-4-5", o)
	if err != nil {
		t.Fatal(err)
	}
	m.pause = time.Millisecond
	return m, &requests
}

var question = Question{Fields: []Field{{Name: "state", Choices: []string{"ok", "failing"}}}}

func TestWhatServersAndModelsGetWrong(t *testing.T) {
	t.Setenv("THYMUS_API_KEY", "sesame")
	good := says(`{"state":"ok"}`)
	for name, c := range map[string]struct {
		replies  []http.HandlerFunc
		requests int
		want     string // in the error, or empty for a good answer
		outage   bool
	}{
		"a fence":         {[]http.HandlerFunc{says("Sure:\n```json\n{\"state\": \"ok\"}\n```")}, 1, "", false},
		"a call as text":  {[]http.HandlerFunc{says(`{"name":"answer","arguments":{"state":"ok"}}`)}, 1, "", false},
		"a call":          {[]http.HandlerFunc{fails(200, `{"choices":[{"message":{"content":null,"tool_calls":[{"function":{"arguments":"{\"state\":\"ok\"}"}}]}}]}`)}, 1, "", false},
		"a correction":    {[]http.HandlerFunc{says(`{"state":"fine"}`), good}, 2, "", false},
		"only chat":       {[]http.HandlerFunc{says("All clear!")}, 2, "does not answer in the form", false},
		"an overflow":     {[]http.HandlerFunc{fails(400, "the request exceeds the available context size")}, 1, "overflowed", false},
		"a passing fault": {[]http.HandlerFunc{fails(429, ""), fails(503, "loading"), good}, 3, "", false},
		"a proxy's page":  {[]http.HandlerFunc{fails(504, "<html>"+strings.Repeat("x", 5000))}, attempts, "/v1/chat/completions answered 504 Gateway Timeout: a web page", true},
		"a wrong key":     {[]http.HandlerFunc{fails(401, "no such key: sesame")}, 1, "no such key: [masked]", true},
		"no completion":   {[]http.HandlerFunc{fails(200, `{"error":"busy"}`)}, 1, "gave no chat completion", true},
		"a redirect": {[]http.HandlerFunc{func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}}, 1, "307", true},
		"a dropped socket": {[]http.HandlerFunc{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, good}, 2, "", false},
	} {
		m, requests := scripted(t, Options{}, c.replies...)
		answer, _, err := m.Ask(t.Context(), question)
		if *requests != c.requests || errors.Is(err, ErrOutage) != c.outage || (err == nil) != (c.want == "") ||
			err == nil && answer["state"] != "ok" || err != nil && (!strings.Contains(err.Error(), c.want) || len(err.Error()) > 400) {
			t.Errorf("%s: %v, %v, after %d requests", name, answer, err, *requests)
		}
	}
}

func TestAProvidersKeyGoesOnlyToThatProvider(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "for-openai")
	t.Setenv("THYMUS_API_KEY", "")
	m, _ := scripted(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Header.Get("Authorization") != "" || strings.Contains(string(body), "for-openai") {
			t.Error(r.Header)
		}
		says(`{"state":"ok"}`)(w, r)
	})
	if _, _, err := m.Ask(t.Context(), question); err != nil {
		t.Error(err)
	}
	hosted, err := Open("openai:m-4-5", Options{})
	if err != nil || hosted.key != "for-openai" || hosted.Cost(Tokens{Input: 1}) != nil {
		t.Errorf("%v; its price must be unknown", err)
	}
	t.Setenv("GEMINI_API_KEY", "")
	for name, want := range map[string]string{"gemini:m": "set GEMINI_API_KEY", "acme:m": "--base-url", "ollama": "PROVIDER:MODEL"} {
		if _, err := Open(name, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSpendingStopsAtTheCap(t *testing.T) {
	priced, paid := scripted(t, Options{Price: []float64{1000, 10_000}}, says(`{"state":"ok"}`))
	unpriced, free := scripted(t, Options{MaxTokens: 2000}, says(`{"state":"ok"}`))
	silent, unreported := scripted(t, Options{MaxTokens: 200}, fails(200, `{"choices":[{"message":{"content":"{\"state\":\"ok\"}"}}]}`))
	unpriced.meter.price, silent.meter.price = nil, nil
	for _, m := range []*Model{priced, unpriced, silent} {
		var err error
		for n := 0; n < 10 && err == nil; n++ {
			_, _, err = m.Ask(t.Context(), question)
		}
		if !errors.Is(err, ErrSpent) {
			t.Error(err)
		}
	}
	if *paid != 3 || *free != 2 || *unreported > 3 {
		t.Errorf("%d, %d and %d requests", *paid, *free, *unreported)
	}
}
