package docker

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/testneeds"
)

func connect(t *testing.T, contextName string) *Engine {
	t.Helper()
	e, err := Connect(t.Context(), contextName)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func freshConfiguration(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("DOCKER_HOST", "")
	t.Setenv("DOCKER_CONTEXT", "")
}

func TestTheEngineIsFoundAsDockerFindsIt(t *testing.T) {
	engine := testneeds.Docker(t)
	freshConfiguration(t)
	expect := func(contextName, want string) {
		t.Helper()
		if got, err := findEndpoint(contextName); err != nil || got.host != want {
			t.Errorf("got %s, %v; want %s", got.host, err, want)
		}
	}
	expect("", "unix:///var/run/docker.sock")
	for _, name := range []string{"current", "variable", "flag"} {
		engine.Do("context", "create", name, "--docker", "host=unix:///"+name)
	}
	write(t, filepath.Join(configDir(), "config.json"), `{"currentContext": "current"}`)
	expect("", "unix:///current")
	t.Setenv("DOCKER_CONTEXT", "variable")
	expect("", "unix:///variable")
	t.Setenv("DOCKER_HOST", "unix:///host")
	expect("", "unix:///host")
	expect("flag", "unix:///flag")
	if _, err := findEndpoint("typo"); err == nil || !strings.Contains(err.Error(), "docker context ls") {
		t.Error(err)
	}
}

func TestAContextWithTLS(t *testing.T) {
	engine := testneeds.Docker(t)
	freshConfiguration(t)
	server := httptest.NewTLSServer(engine.Proxy())
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	write(t, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	engine.Do("context", "create", "remote", "--docker", "host=tcp://"+server.Listener.Addr().String()+",ca="+authority)
	if info := connect(t, "remote").Info; info.Version == "" || info.FoundBy != "context remote" {
		t.Errorf("%+v", info)
	}
	write(t, filepath.Join(configDir(), "contexts", "tls", fmt.Sprintf("%x", sha256.Sum256([]byte("remote"))), "docker", "ca.pem"), "")
	if _, err := Connect(t.Context(), "remote"); err == nil {
		t.Error("it connected with no authority to trust")
	}
}

// The stand-in for ssh runs the remote command here, so the tunnel's other end is the real docker command.
func TestSSH(t *testing.T) {
	engine, dir := testneeds.Docker(t), t.TempDir()
	write(t, filepath.Join(dir, "ssh"), "#!/bin/sh\nwhile [ \"$1\" != ssh://ops@far:2222 ]; do shift || exit; done; shift\nDOCKER_HOST="+engine.Host+" exec \"$@\"\n")
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("DOCKER_HOST", "ssh://ops@far:2222")
	if err := connect(t, "").Exec(t.Context(), engine.Run("sleep 3600"), "/bin/sh", "-c", "echo oops; exit 7"); err == nil || err.Error() != "exit status 7 oops" {
		t.Error(err)
	}
}

func TestOldAndNewEnginesBothWork(t *testing.T) {
	engine := testneeds.Docker(t)
	id, proxy, actual := engine.Run("sleep 3600"), engine.Proxy(), connect(t, "").Info.APIVersion
	versioned := regexp.MustCompile(`^/v[\d.]+`)
	// Each server accepts one version alone.
	for version, wantErr := range map[string]string{"1.41": "", "1.44": "", "1.52": "", "1.24": "upgrade it"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch versioned.FindString(r.URL.Path) {
			case "":
				w.Header().Set("Api-Version", version)
			case "/v" + version:
				r.URL.Path = versioned.ReplaceAllString(r.URL.Path, "/v"+actual)
				proxy.ServeHTTP(w, r)
			default:
				http.Error(w, "unsupported version", http.StatusBadRequest)
			}
		}))
		t.Cleanup(server.Close)
		t.Setenv("DOCKER_HOST", "tcp://"+server.Listener.Addr().String())
		if wantErr != "" {
			if _, err := Connect(t.Context(), ""); err == nil || !strings.Contains(err.Error(), wantErr) {
				t.Errorf("%s: %v", version, err)
			}
		} else if c, err := connect(t, "").Inspect(t.Context(), id); err != nil || !c.Running {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func TestLogsKeepTheEndOfAFlood(t *testing.T) {
	engine := testneeds.Docker(t)
	e := connect(t, "")
	for _, flags := range [][]string{nil, {"--tty"}} {
		id := engine.Run(`head -c 20000000 /dev/zero | tr '\0' x; echo; sleep 0.5; echo the cause >&2`, flags...)
		engine.Do("wait", id)
		c, err := e.Inspect(t.Context(), id)
		if err != nil {
			t.Fatal(err)
		}
		if text, err := e.Logs(t.Context(), &c, 40); err != nil || len(text) > 40*16<<10 || !strings.HasSuffix(strings.TrimSpace(text), "the cause") {
			t.Errorf("%v: %d bytes, ending %q, %v", flags, len(text), text[max(0, len(text)-20):], err)
		}
	}
}
