package compose

import (
	"os"
	"strings"
	"testing"
)

func FuzzCompose(f *testing.F) {
	f.Add(`services:
  web: {image: a, command: [run, --port, "80"], depends_on: [db], environment: {URL: "http://db:1", PASSWORD: $SECRET}, mem_limit: 1g, tmpfs: /t}
  db: {image: postgres, healthcheck: {test: "true", interval: 1s}, volumes: ["data:/d"], restart: always, labels: [a=b]}
volumes: {data: {}}
`)
	f.Chdir(f.TempDir())
	const secret = "kept-from-every-scenario-42"
	f.Setenv("SECRET", secret)
	f.Fuzz(func(t *testing.T, text string) {
		// Those would have the loader read other files.
		if strings.Contains(text, "include") || strings.Contains(text, "file") {
			t.Skip()
		}
		if err := os.WriteFile("compose.yaml", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		holds(t, everything(t, Options{}), false, secret)
	})
}
