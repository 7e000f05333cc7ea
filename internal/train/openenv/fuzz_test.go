package openenv_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/train/envs"
	"github.com/thymus-ops/thymus/internal/train/openenv"
)

func FuzzHTTP(f *testing.F) {
	for path, body := range map[string]string{
		"/reset": `{"seed":1,"difficulty":2,"actions":[` + wait + `]}`, "/step": `{"action":` + wait + `}`, "/directive": `{"directive":"none"}`, "/close": "{}",
		"/mcp":                  `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"act","arguments":{"action":"wait"}}}`,
		"/ImmunoOrg/task_range": `{"split":"test","start":1,"stop":3}`, "/ImmunoOrg/task": `{"split":"test","index":1}`,
	} {
		f.Add(path, body)
	}
	spec, err := envs.ImmunoOrg()
	if err != nil {
		f.Fatal(err)
	}
	server := openenv.Handler(spec)
	f.Fuzz(func(t *testing.T, path, body string) {
		for _, sent := range [][2]string{{"/reset", `{"seed":1}`}, {path, body}} {
			request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1/", strings.NewReader(sent[1])), httptest.NewRecorder()
			request.URL.Path = sent[0]
			server.ServeHTTP(reply, request)
			isJSON := reply.Header().Get("Content-Type") == "application/json"
			if reply.Code == http.StatusInternalServerError || isJSON && reply.Body.Len() > 0 && !json.Valid(reply.Body.Bytes()) || strings.Contains(reply.Body.String(), "the episode is lost") {
				t.Errorf("%d %.300s", reply.Code, reply.Body)
			}
		}
	})
}
