package game

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func FuzzEpisode(f *testing.F) {
	f.Add(`{"seed":"1","level":1,"family":"standard","actions":[{"action_type":"tactical"},{"directive":"none"}],"give_up":true}`)
	f.Add(`{"seed":"2","level":1,"family":"stealth","player":"expert"}`)
	handler := Handler(nil)
	f.Fuzz(func(t *testing.T, body string) {
		request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/web/episode", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/json")
		handler.ServeHTTP(reply, request)
		for line := range strings.Lines(reply.Body.String()) {
			if reply.Code >= http.StatusInternalServerError || !json.Valid([]byte(line)) {
				t.Fatalf("%d %.300s", reply.Code, line)
			}
		}
	})
}
