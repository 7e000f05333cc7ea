package desk

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/live"
	"github.com/thymus-ops/thymus/internal/patrol/station"
)

func FuzzRequest(f *testing.F) {
	book, err := casebook.Create(f.Context(), f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	defer book.Close()
	token, err := book.CreateToken(f.Context(), "fuzz", false, casebook.Word{Actor: "test"})
	if err != nil {
		f.Fatal(err)
	}
	handler := (&Desk{Book: book, Status: func() *station.Status { return &station.Status{View: new(live.View)} }}).Handler()
	f.Add("/api/actions/a/approve", "", `{"plan_hash":"h","reason":"r"}`, "")
	f.Add("/api/findings/f/snooze", "", `{"minutes":5}`, "Bearer x")
	f.Add("/view/ledger", "before=1", "", "")
	f.Fuzz(func(t *testing.T, path, query, body, wrongToken string) {
		request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://127.0.0.1/", strings.NewReader(body)), httptest.NewRecorder()
		if request.URL.Path, request.URL.RawQuery = path, query; body != "" {
			request.Method = http.MethodPost
		}
		request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {cmp.Or(wrongToken, "Bearer "+token)}}
		handler.ServeHTTP(reply, request)
		if private := strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/view/"); reply.Code == http.StatusInternalServerError || private && wrongToken != "" && reply.Code == http.StatusOK {
			t.Errorf("%d %.300s", reply.Code, reply.Body)
		}
	})
}
