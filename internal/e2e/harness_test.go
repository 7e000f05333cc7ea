package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/thymus-ops/thymus/internal/cli"
	"github.com/thymus-ops/thymus/internal/patrol/casebook"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/notify"
	"github.com/thymus-ops/thymus/internal/testneeds"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "5") // these tests mostly wait; the command line can still choose
	testscript.Main(m, map[string]func(){"thymus": func() { os.Exit(cli.Main()) }})
}

// A site is one test's containers and Patrol folder. Its project keeps it apart from the others on the engine.
type site struct {
	*testing.T
	engine        testneeds.Engine
	project, data string
	dockerHost    string
}

func newSite(t *testing.T) *site {
	t.Helper()
	engine := testneeds.Docker(t)
	return &site{T: t, engine: engine, project: strings.ToLower(rand.Text()[:4]), data: t.TempDir(), dockerHost: engine.Host}
}

// run starts a container of the site, and returns its name.
func (s *site) run(name, script string, flags ...string) string {
	s.Helper()
	name += "-" + s.project
	s.engine.Run(script, append(flags, "--name", name, "--label", "com.docker.compose.project="+s.project)...)
	return name
}

func checkedBy(command string) []string {
	return []string{"--health-cmd", command, "--health-interval=1s", "--health-retries=1", "--health-timeout=1m"}
}

// service is healthy until it is hung, and a restart cures it.
func (s *site) service(name string, flags ...string) string {
	s.Helper()
	return s.run(name, "rm -f /hung; echo listening; exec sleep 1d", append(flags, checkedBy("if test -e /hung; then cat /hung; exit 1; fi")...)...)
}

// incurable is unhealthy whatever is done.
func (s *site) incurable(name string, flags ...string) string {
	s.Helper()
	return s.run(name, "exec sleep 1d", append(flags, checkedBy("false")...)...)
}

func (s *site) hang(name string) { s.engine.Do("exec", name, "sh", "-c", "echo timed out >/hung") }

func (s *site) awaitHealth(name, want string) {
	s.Helper()
	eventually(s.T, name+" is "+want, func() bool { return s.engine.Do("inspect", "--format", "{{.State.Health.Status}}", name) == want })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that", what)
		}
	}
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), "thymus", args...)
	cmd.Env = append(os.Environ(), "THYMUS_DATA="+s.data, "DOCKER_HOST="+s.dockerHost)
	return cmd
}

// thymus runs a command that must exit with a status, and returns its output: both streams, if that is not 0.
func (s *site) thymus(status int, args ...string) string {
	s.Helper()
	var stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		s.Fatalf("thymus %s: %s\n%s%s", args, cmd.ProcessState, out, &stderr)
	}
	if status != 0 {
		return string(out) + stderr.String()
	}
	return string(out)
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err, text)
	}
	return v
}

// A transcript may be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (w *transcript) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(data)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

// A daemon is a thymus that serves.
type daemon struct {
	*exec.Cmd
	t   *testing.T
	log transcript
	url string
}

func startDaemon(t *testing.T, cmd *exec.Cmd) *daemon {
	t.Helper()
	d := &daemon{Cmd: cmd, t: t}
	cmd.Stderr = &d.log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if d.kill(); t.Failed() {
			t.Log(&d.log)
		}
	})
	return d
}

func (d *daemon) kill() {
	_ = d.Process.Kill() // it may have ended
	_ = d.Wait()
}

func (d *daemon) whenListening() *daemon {
	d.t.Helper()
	eventually(d.t, "it listens", func() bool {
		d.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(d.log.String())
		return d.url != ""
	})
	return d
}

func (s *site) patrol(args ...string) *daemon {
	s.Helper()
	d := startDaemon(s.T, s.command(append([]string{"patrol", "--addr=127.0.0.1:0", "--project", s.project}, args...)...)).whenListening()
	eventually(s.T, "it is healthy", func() bool { return d.status("GET", "/health", "") == http.StatusOK })
	return d
}

// call takes headers as names and values by turns.
func (d *daemon) call(method, path, body string, headers ...string) (status int, reply string) {
	d.t.Helper()
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.url+path, strings.NewReader(body))
	if err != nil {
		d.t.Fatal(err)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func (d *daemon) status(method, path, body string) int {
	d.t.Helper()
	status, _ := d.call(method, path, body)
	return status
}

func (s *site) token(args ...string) string {
	s.Helper()
	return strings.TrimSpace(s.thymus(0, append([]string{"token", "create"}, args...)...))
}

// state reads the ledger afresh, and so checks its chain.
func (s *site) state() *casebook.State {
	s.Helper()
	book, err := casebook.Open(s.Context(), s.data)
	if err != nil {
		s.Fatal(err)
	}
	defer book.Close()
	state, err := book.State(s.Context())
	if err != nil {
		s.Fatal(err)
	}
	return state
}

func (s *site) awaitFinding(name string, holds func(*casebook.Finding) bool) (found casebook.Finding) {
	s.Helper()
	eventually(s.T, name+" has such a finding", func() bool {
		return slices.ContainsFunc(s.state().Findings, func(f casebook.Finding) bool {
			found = f
			return f.Resource == name && holds(&f)
		})
	})
	return found
}

func isInvestigated(f *casebook.Finding) bool { return f.Investigation != nil }

func isClosed(f *casebook.Finding) bool { return !f.IsOpen() }

func (s *site) awaitAction(name, outcome string) (found casebook.Action) {
	s.Helper()
	eventually(s.T, "an action on "+name+" is "+outcome, func() bool {
		return slices.ContainsFunc(s.state().Actions, func(a casebook.Action) bool {
			found = a
			return a.ResourceName == name && a.Outcome() == outcome && a.Investigation != nil
		})
	})
	return found
}

const pending = string(govern.PendingApproval)

// A receiver is a webhook's other end.
type receiver struct {
	url      string
	mu       sync.Mutex
	messages []notify.Message
}

func newReceiver(t *testing.T) *receiver {
	r := new(receiver)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var m notify.Message
		if err := json.NewDecoder(request.Body).Decode(&m); err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.messages = append(r.messages, m)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) received() []notify.Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.messages)
}

func (r *receiver) heard(kind string) (events []casebook.Event) {
	for _, m := range r.received() {
		events = append(events, slices.DeleteFunc(slices.Clone(m.Events), func(e casebook.Event) bool { return e.Kind != kind })...)
	}
	return events
}

// through puts a handler of the test's between Patrol and the engine.
func (s *site) through(meddle func(w http.ResponseWriter, r *http.Request, engine http.Handler)) *httptest.Server {
	engine := s.engine.Proxy()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(w, r, engine) }))
	s.Cleanup(server.Close)
	s.dockerHost = "tcp://" + server.Listener.Addr().String()
	return server
}

// watchChanges notes each request that could change anything, as the engine got it.
func (s *site) watchChanges(before ...func(*http.Request)) *transcript {
	changes := new(transcript)
	s.through(func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		for _, meddle := range before {
			meddle(r)
		}
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			_, _ = io.WriteString(changes, r.URL.Path+"\n")
		}
		engine.ServeHTTP(w, r)
	})
	return changes
}
