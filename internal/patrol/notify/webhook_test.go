package notify

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

func TestNewsIsKeptUntilItIsDelivered(t *testing.T) {
	var bodies []string
	answers := []int{http.StatusInternalServerError, http.StatusFound, http.StatusTooManyRequests, http.StatusOK}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(answers[len(bodies)])
		bodies = append(bodies, string(body))
	}))
	defer server.Close()
	book, err := casebook.Create(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	to, _ := ParseEndpoint("webhook", server.URL+"/secret")
	// Each is a new process's.
	restarted := func() *Webhook {
		w := &Webhook{To: to, Format: JSON, Book: book}
		if err := w.Begin(t.Context()); err != nil {
			t.Fatal(err)
		}
		return w
	}
	restarted()
	for i := range 50 {
		if err := book.Report(t.Context(), tools.Finding{Report: tools.Report{Resource: fmt.Sprint("web", i), Title: strings.Repeat("é", 100)}}, "rules"); err != nil {
			t.Fatal(err)
		}
	}
	for range 3 {
		if err := restarted().Flush(t.Context()); err == nil || strings.Contains(err.Error(), "secret") || retryAfter(err) != 7*time.Second {
			t.Fatal(err)
		}
	}
	state, _ := book.State(t.Context())
	for range 2 {
		if err := restarted().Flush(t.Context()); err != nil || len(bodies) != 4 {
			t.Fatal(err, len(bodies))
		}
	}
	var m Message
	if err := json.Unmarshal([]byte(bodies[3]), &m); err != nil || len(m.Events) != 50 || m.Head != state.Head || !strings.Contains(m.Text, " more\n") || len(m.Text) > 3000 {
		t.Errorf("%v: %+v", err, m)
	}

	server.Close()
	if err := to.Ping(t.Context()); err == nil || strings.Contains(err.Error(), "secret") {
		t.Error(err)
	}
}

func TestChatFormatsKeepTextInert(t *testing.T) {
	message := func() *Message {
		return &Message{Host: "a\r\nX-Evil: 1", Events: []casebook.Event{{Text: "<!channel> @here <http://example.invalid|click> *bold*", Weight: casebook.Alarm}}}
	}
	var slack struct {
		Mrkdwn *bool
		Blocks []struct{ Text struct{ Type, Text string } }
	}
	body := Slack.request(message()).body
	if err := json.Unmarshal(body, &slack); err != nil || *slack.Mrkdwn || slack.Blocks[1].Text.Type != "plain_text" {
		t.Errorf("%v: %s", err, body)
	}
	ntfy := Ntfy.request(message())
	for _, text := range []string{slack.Blocks[1].Text.Text, string(ntfy.body)} {
		if strings.ContainsAny(text, "<@") || strings.Contains(text, "://") || !strings.Contains(text, "Ledger head") {
			t.Error(text)
		}
	}
	if strings.ContainsAny(ntfy.header.Get("Title"), "\r\n") || ntfy.header.Get("Priority") != "high" {
		t.Error(ntfy.header)
	}
}
