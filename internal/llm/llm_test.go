package llm

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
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

var roomy = Options{MaxDollars: DefaultMaxDollars, MaxTokens: DefaultMaxTokens}

func mustOpen(t *testing.T, o Options, names ...string) []*Model {
	t.Helper()
	models, err := Open(names, o)
	if err != nil {
		t.Fatal(err)
	}
	return models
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
	o.BaseURLs = []string{server.URL + "/v1/"}
	m := mustOpen(t, o, "openai:m-4-5")[0]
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
		"a fence":              {[]http.HandlerFunc{says("Sure:\n```json\n{\"state\": \"ok\"}\n```")}, 1, "", false},
		"a call as text":       {[]http.HandlerFunc{says(`{"name":"answer","arguments":{"state":"ok"}}`)}, 1, "", false},
		"a call":               {[]http.HandlerFunc{fails(200, `{"choices":[{"message":{"content":null,"tool_calls":[{"function":{"arguments":"{\"state\":\"ok\"}"}}]}}]}`)}, 1, "", false},
		"thinking aloud":       {[]http.HandlerFunc{says(`<think>{"state":"failing"}?</think> {"state":"ok"}`)}, 1, "", false},
		"a reply with the key": {[]http.HandlerFunc{says("sesame")}, 2, `it said "[masked]"`, false},
		"another model":        {[]http.HandlerFunc{says("?"), fails(200, `{"model":"m-5","choices":[{}]}`)}, 2, "now answers as m-5", true},
		"a correction":         {[]http.HandlerFunc{says(`{"state":"fine"}`), good}, 2, "", false},
		"only chat":            {[]http.HandlerFunc{says("All clear!")}, 2, "does not answer in the form", false},
		"an overflow":          {[]http.HandlerFunc{fails(400, "the request exceeds the available context size")}, 1, "overflowed", false},
		"an overflow midway":   {[]http.HandlerFunc{fails(500, "Context size has been exceeded.")}, 1, "overflowed", false},
		"a passing fault":      {[]http.HandlerFunc{fails(429, ""), fails(503, "loading"), good}, 3, "", false},
		"a proxy's page":       {[]http.HandlerFunc{fails(504, "<html>"+strings.Repeat("x", 5000))}, attempts, "/v1/chat/completions answered 504 Gateway Timeout: a web page", true},
		"a wrong key":          {[]http.HandlerFunc{fails(401, "no such key: sesame")}, 1, "no such key: [masked]", true},
		"a refusal":            {[]http.HandlerFunc{fails(400, "unknown field")}, 1, "refused the request: unknown field", true},
		"no completion":        {[]http.HandlerFunc{fails(200, `{"error":"busy"}`)}, 1, "gave no chat completion", true},
		"a redirect": {[]http.HandlerFunc{func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}}, 1, "307", true},
		"a dropped socket": {[]http.HandlerFunc{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, good}, 2, "", false},
	} {
		m, requests := scripted(t, roomy, c.replies...)
		answer, _, err := m.Ask(t.Context(), question)
		if *requests != c.requests || errors.Is(err, ErrOutage) != c.outage || (err == nil) != (c.want == "") ||
			err == nil && answer["state"] != "ok" || err != nil && (!strings.Contains(err.Error(), c.want) || len(err.Error()) > 400) {
			t.Errorf("%s: %v, %v, after %d requests", name, answer, err, *requests)
		}
	}
}

func TestTimeThatRunsOutIsAnOutageOnlyAfterAFailure(t *testing.T) {
	for failures := range 2 {
		ctx, cancel := context.WithCancel(t.Context())
		silent := func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			cancel()
			<-r.Context().Done()
		}
		m, _ := scripted(t, roomy, []http.HandlerFunc{fails(504, ""), silent}[1-failures:]...)
		if _, used, err := m.Ask(ctx, question); err == nil || errors.Is(err, ErrOutage) != (failures > 0) || (used.Lost > 0) != (failures > 0) || !used.Unreported {
			t.Errorf("after %d failures: %v, %+v", failures, err, used)
		}
	}
}

func TestAProvidersKeyGoesOnlyToThatProvider(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "for-openai")
	t.Setenv("THYMUS_API_KEY", "")
	m, _ := scripted(t, roomy, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Header.Get("Authorization") != "" || strings.Contains(string(body), "for-openai") {
			t.Error(r.Header)
		}
		says(`{"state":"ok"}`)(w, r)
	})
	if _, _, err := m.Ask(t.Context(), question); err != nil {
		t.Error(err)
	}
	t.Setenv("THYMUS_API_KEY", "for-a-bare-url")
	t.Setenv("THYMUS_MY_LAB_API_KEY", "for-my-lab")
	all := mustOpen(t, Options{BaseURLs: []string{"My-Lab=http://127.0.0.1:1/v1", "other=http://127.0.0.1:2/v1"}}, "openai:m", "my-lab:m", "other:m", "ollama:m")
	if keys := fmt.Sprintf("%q", []string{all[0].key, all[1].key, all[2].key, all[3].key}); keys != `["for-openai" "for-my-lab" "" ""]` {
		t.Error(keys)
	}
	t.Setenv("GEMINI_API_KEY", "")
	for name, want := range map[string]string{"gemini:m": "set GEMINI_API_KEY", "acme:m": "--base-url", "ollama": "PROVIDER:MODEL"} {
		if _, err := Open([]string{name}, roomy); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAPriceIsNeverInherited(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "key")
	both := mustOpen(t, Options{Prices: []string{"openai:m-4= 1, 2"}}, "openai:m-4", "openai:m-4-5")
	if million := (Tokens{Input: 1e6, Output: 1e6}); *both[0].Cost(million) != 3 || both[1].Cost(million) != nil {
		t.Error("only m-4 has a price")
	}
	for price, want := range map[string]string{
		"1,2": "must say which", "openai:m=1,2": "must say which", "openai:m-4=1": "such as", "openai:m-4=-1,2": "such as", "openai:m-4=NaN,2": "such as", "openai:m-4=": "one value",
	} {
		if _, err := Open([]string{"openai:m-4", "openai:m-4-5"}, Options{Prices: []string{price}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", price, err)
		}
	}
}

func TestSpendingStopsAtTheCap(t *testing.T) {
	ok := says(`{"state":"ok"}`)
	const reply = `{"choices":[{"message":{"content":"{\"state\":\"ok\"}"}}]`
	dear := []string{"1000,10000"} // $2 an answer
	for name, c := range map[string]struct {
		Options
		reply    http.HandlerFunc
		requests int
	}{
		"dollars":           {Options{Prices: dear, MaxDollars: 5}, ok, 3},
		"no dollars":        {Options{Prices: dear, MaxTokens: 2000}, ok, 0},
		"tokens":            {Options{MaxTokens: 2000}, ok, 2},
		"no tokens":         {Options{MaxDollars: 5}, ok, 0},
		"unreported tokens": {Options{MaxTokens: 200}, fails(200, reply+"}"), 2},
		"hidden reasoning":  {Options{MaxTokens: 2000}, fails(200, reply+`,"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":1000}}`), 2},
	} {
		m, requests := scripted(t, c.Options, c.reply)
		var err error
		for n := 0; n < 10 && err == nil; n++ {
			_, _, err = m.Ask(t.Context(), question)
		}
		if !errors.Is(err, ErrSpent) || *requests != c.requests {
			t.Errorf("%s: %v, after %d requests", name, err, *requests)
		}
	}
	both := mustOpen(t, Options{MaxTokens: 10}, "ollama:a", "ollama:b")
	if both[0].charge(Tokens{Input: 10}); both[1].Spent() == nil {
		t.Error("models must share the cap")
	}
}

func TestAColdModelIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, transport := mustOpen(t, roomy, "ollama:cold")[0], http.DefaultTransport.(*http.Transport).Clone()
		defer transport.CloseIdleConnections()
		m.client.Transport, transport.DialContext = transport, func(context.Context, string, string) (net.Conn, error) {
			client, server := net.Pipe()
			go func() {
				defer server.Close()
				if request, err := http.ReadRequest(bufio.NewReader(server)); err == nil {
					_, _ = io.Copy(io.Discard, request.Body)
				}
				time.Sleep(35 * time.Second)
				_, _ = io.WriteString(server, "HTTP/1.0 200 OK\r\n\r\n"+`{"choices":[{"message":{"content":"{\"ready\":\"yes\"}"}}]}`)
			}()
			return client, nil
		}
		began := time.Now()
		if err := m.Preflight(t.Context()); err != nil || time.Since(began) != 35*time.Second {
			t.Errorf("%v, after %s", err, time.Since(began))
		}
	})
}

func TestEachProviderGetsItsOwnFormOfRequest(t *testing.T) {
	for name, p := range providers {
		t.Setenv(cmp.Or(p.keyVariable, "UNUSED"), "key-of-"+name)
		m := mustOpen(t, roomy, name+":m")[0]
		m.client.Transport = roundTrip(func(r *http.Request) *http.Response {
			body, _ := io.ReadAll(r.Body)
			has := func(text string) bool { return strings.Contains(string(body), text) }
			hosted := name != "ollama"
			if r.URL.String() != p.baseURL+"/chat/completions" || (r.Header.Get("Authorization") == "Bearer key-of-"+name) != hosted ||
				has("tool_choice") != (name == "anthropic") || has("response_format") == has("tool_choice") || has("temperature") == hosted || !has(`"additionalProperties":false`) {
				t.Errorf("%s: %s %v %s", name, r.URL, r.Header, body)
			}
			w := httptest.NewRecorder()
			says(`{"ready":"yes"}`)(w, r)
			return w.Result()
		})
		if err := m.Preflight(t.Context()); err != nil {
			t.Error(err)
		}
	}
}

type roundTrip func(*http.Request) *http.Response

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r), nil }

func FuzzAnswersAndFlags(f *testing.F) {
	f.Add(`<think>{</think> {"arguments":{"state":"ok"}}`)
	f.Add("ollama:m=1,2")
	f.Fuzz(func(t *testing.T, text string) {
		if found := objectIn(text); found != nil {
			if answer, err := parse(found, question.Fields); !json.Valid(found) || err == nil && answer["state"] != "ok" && answer["state"] != "failing" {
				t.Errorf("%s: %v", found, answer)
			}
		}
		if models, err := Open([]string{"ollama:m"}, Options{Prices: []string{text}}); err == nil && !(*models[0].Cost(Tokens{Input: 1}) >= 0) {
			t.Error(models[0].Price())
		}
	})
}
