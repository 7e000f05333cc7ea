package testneeds

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// An Engine is a Docker engine that was set aside for the tests.
type Engine struct {
	Host  string
	Image string // with a shell and BusyBox's tools
	t     testing.TB
}

// Docker returns the engine in $THYMUS_TEST_DOCKER, never the one in everyday use, and points DOCKER_HOST
// at it. Tests watch the whole engine, so one package has it at a time. Within a package, a test that
// adds containers of its own must not be parallel.
func Docker(t testing.TB) Engine {
	t.Helper()
	e := Engine{Host: os.Getenv("THYMUS_TEST_DOCKER"), Image: cmp.Or(os.Getenv("THYMUS_TEST_IMAGE"), "busybox:1.37"), t: t}
	if _, err := exec.LookPath("docker"); err != nil || e.Host == "" {
		missing(t, "needs the docker command, and an otherwise empty engine in THYMUS_TEST_DOCKER; .ci/engine starts one")
	}
	if _, err := takeEngine(); err != nil {
		t.Fatal(err)
	}
	return e
}

// SecondDocker returns another such engine, for a test that has the first.
func SecondDocker(t testing.TB) Engine {
	t.Helper()
	e := Docker(t)
	if e.Host = os.Getenv("THYMUS_TEST_SECOND_DOCKER"); e.Host == "" {
		missing(t, "needs another engine with the same image in THYMUS_TEST_SECOND_DOCKER; .ci/engine starts one")
	}
	return e
}

// Stack returns that engine, where it has the images of real servers and there is a Compose to run them.
func Stack(t testing.TB) Engine {
	t.Helper()
	e := Docker(t)
	if _, err := exec.LookPath("docker-compose"); err != nil || e.Do("images", "--quiet", "thymus-test:postgres") == "" {
		missing(t, "needs docker-compose, and the images that .ci/images makes")
	}
	return e
}

// takeEngine holds its lock until the process ends.
var takeEngine = sync.OnceValues(func() (unlock func(), err error) {
	host := os.Getenv("THYMUS_TEST_DOCKER")
	if err := os.Setenv("DOCKER_HOST", host); err != nil {
		return nil, err
	}
	return lockedfile.MutexAt(filepath.Join(os.TempDir(), fmt.Sprintf("thymus-test-%.8x.lock", sha256.Sum256([]byte(host))))).Lock()
})

// Do runs the docker command, which shares no code with the client under test, and returns its output.
func (e Engine) Do(args ...string) string {
	e.t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(context.Background(), "docker", append([]string{"--host", e.Host}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		e.t.Errorf("docker %s: %v: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Run starts a shell script in a container that is removed when the test ends, and returns its id.
func (e Engine) Run(script string, flags ...string) string {
	e.t.Helper()
	id := e.Do(append(append([]string{"run", "--detach", "--network=none", "--stop-timeout=0"}, flags...), e.Image, "/bin/sh", "-c", script)...)
	e.t.Cleanup(func() { e.Do("rm", "--force", "--volumes", id) })
	return id
}

// Incarnation changes whenever a container is stopped, started or paused.
func (e Engine) Incarnation(container string) string {
	e.t.Helper()
	return e.Do("inspect", "--format", "{{.State.Status}} {{.State.Pid}} {{.State.StartedAt}}", container)
}

// Inventory lists every object.
func (e Engine) Inventory() string {
	e.t.Helper()
	return strings.Join([]string{e.Do("ps", "-aq"), e.Do("volume", "ls", "-q"), e.Do("network", "ls", "-q"), e.Do("images", "-aq")}, "\n")
}

// Proxy returns a handler that passes requests to the engine, for a test to put faults in front of.
func (e Engine) Proxy() http.Handler {
	e.t.Helper()
	network, address, _ := strings.Cut(e.Host, "://")
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "docker"})
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0) // clients that are killed are expected
	proxy.Transport = &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	return proxy
}
