package envs

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus"
	"github.com/thymus-ops/thymus/internal/userfile"
)

// The tools are those that an agent has over MCP.
func FuzzLabCall(f *testing.F) {
	const evidence = `"recommendation":"Inspect it.","evidence":[{"call":1,"quote":"paused"}]`
	spec, err := Labs()
	if err != nil {
		f.Fatal(err)
	}
	for _, call := range []string{
		`{"tool":"read_logs","arguments":{"name":"x"}}`, `{"tool":"inspect_container","arguments":{"name":"x"}}`, `{"tool":"finish"}`,
		`{"tool":"report_finding","arguments":{"resource_name":"x","category":"reliability","severity":"warning","title":"","description":"",` + evidence + `}}`,
		`{"tool":"submit_diagnosis","arguments":{"summary":"","root_cause":["x"],"affected":[],"cause":"paused",` + evidence + `}}`,
	} {
		f.Add([]byte(call))
	}
	f.Fuzz(func(t *testing.T, call []byte) {
		c := labClient{t, spec.New()}
		c.reset(`{"scenario":"basic.paused","seed":3}`)
		if _, err := c.env.Step(call); err == nil && !json.Valid(c.env.AppendObservation(nil)) {
			t.Errorf("%s", c.env.AppendObservation(nil))
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add(thymus.Manifest)
	f.Fuzz(func(t *testing.T, data []byte) {
		document, err := userfile.ParseYAML("openenv.yaml", data)
		if err == nil {
			err = CheckManifest("openenv.yaml", document)
		}
		if err != nil && !strings.Contains(err.Error(), "openenv.yaml") {
			t.Errorf("it names no file: %v", err)
		}
	})
}
