package outside

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/testneeds"
)

// oneFailure is a host at one moment. The tests of package cli have live ones.
type oneFailure struct{ tools.Host }

func (oneFailure) Containers(context.Context) ([]docker.Container, error) {
	return []docker.Container{{ID: "1", Name: "web", Status: "running", Health: "unhealthy", Healthcheck: new(docker.Healthcheck)}}, nil
}
func (oneFailure) Logs(context.Context, *docker.Container, int) (string, error) { return "", nil }
func (oneFailure) Now() time.Time                                               { return time.Now() }

func everything(string) bool { return true }

func process(t *testing.T, model *llm.Model, env []string, steps ...string) *Process {
	t.Helper()
	setup, errSetup := NewSetup(env, model)
	p, err := NewProcess(shellquote.Join(append([]string{os.Args[0], "agent"}, steps...)...), setup)
	if err = errors.Join(errSetup, err); err != nil {
		t.Fatal(err)
	}
	return p
}

func watch(ctx context.Context, a agent.Agent) (patrol.Session, error) {
	return (&patrol.Patrol{Agent: a, Host: oneFailure{}, InScope: everything}).Watch(ctx, time.Minute)
}

func TestAProcessGetsOnlyWhatTheUserPasses(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "not-for-the-agent")
	t.Setenv("MY_TOKEN", "for-the-agent")
	s, err := watch(t.Context(), process(t, nil, []string{"MY_TOKEN", "MODE=quick"}, "env", "say $MY_TOKEN", "read_logs $MY_TOKEN", "shell ls", "crash bad key $MY_TOKEN"))
	if err != nil || !strings.HasPrefix(s.Analysis, "MY_TOKEN MODE THYMUS_BRIEF THYMUS_PROMPT THYMUS_MCP_URL [masked]") || s.Usage != nil {
		t.Errorf("%v: %+v", err, s)
	}
	if strings.Contains(fmt.Sprint(s), "for-the-agent") || s.Error != `it ended with exit status 3; its log ends "bad key [masked]"` {
		t.Errorf("%+v", s)
	}
	if len(s.Calls) != 2 || s.Calls[1].Tool != "shell" || !s.Calls[1].Failed {
		t.Errorf("a tool that does not exist must be on record: %+v", s.Calls)
	}
}

func TestALoopIsStopped(t *testing.T) {
	if s, err := watch(t.Context(), process(t, nil, nil, "loop")); err != nil || len(s.Calls) != tools.MaxCalls || !strings.Contains(s.Error, "inconclusive") {
		t.Error(err, len(s.Calls), s.Error)
	}
}

// cancelling ends the context at its first call.
type cancelling struct {
	oneFailure
	cancel func()
}

func (c cancelling) Containers(context.Context) ([]docker.Container, error) {
	c.cancel()
	return nil, nil
}

func TestNothingOutlivesASession(t *testing.T) {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		t.Skip("needs /proc")
	}
	finished, _ := watch(t.Context(), process(t, nil, nil, "spawn"))
	ctx, cancel := context.WithCancel(t.Context())
	p := patrol.Patrol{Agent: process(t, nil, nil, "spawn", "read_logs web", "hang"), Host: cancelling{cancel: cancel}}
	cancelled, err := p.Watch(ctx, time.Hour)
	if !errors.Is(err, context.Canceled) || cancelled.Error != "" {
		t.Error(err, cancelled.Error)
	}
	for _, s := range []patrol.Session{finished, cancelled} {
		alive := func() bool {
			stat, err := os.ReadFile("/proc/" + strings.Fields(s.Analysis)[0] + "/stat")
			return err == nil && !strings.Contains(string(stat), ") Z ")
		}
		for i := 0; i < 500 && alive(); i++ {
			time.Sleep(10 * time.Millisecond)
		}
		if alive() {
			t.Error("its child lives on:", s.Analysis)
		}
	}
}

func TestTheFingerprintFollowsWhatMatters(t *testing.T) {
	script := filepath.Join(t.TempDir(), "agent.py")
	fingerprint := func(source string, env ...string) string {
		if err := os.WriteFile(script, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		return process(t, nil, env, "--script="+script).Identity().Fingerprint
	}
	first := fingerprint("one", "MODEL=granite-3.3-2b-instruct", "API_KEY=the-first")
	if fingerprint("one", "API_KEY=the-second", "MODEL=granite-3.3-2b-instruct") != first {
		t.Error("a new key made a new agent")
	}
	if fingerprint("two", "MODEL=granite-3.3-2b-instruct", "API_KEY=the-first") == first || fingerprint("one", "MODEL=granite-3.3-8b-instruct", "API_KEY=the-first") == first {
		t.Error("another script or model is the same agent")
	}
	if fingerprint("one", "BYPASS_APPROVAL=sometimes") == fingerprint("one", "BYPASS_APPROVAL=every-time") {
		t.Error("a setting was taken for a key")
	}
	running := process(t, nil, nil, script)
	fingerprint("edited meanwhile")
	if _, err := watch(t.Context(), running); !errors.Is(err, agent.ErrOutage) {
		t.Error("an edited program ran under its old fingerprint")
	}
	if name := process(t, nil, nil, "--api-key", "swordfish").Identity().Name; strings.Contains(name, "swordfish") {
		t.Error(name)
	}
}

func TestAProgramsModelIsMeasured(t *testing.T) {
	t.Setenv("THYMUS_API_KEY", "kept-by-thymus")
	// It is scripted, to produce faults.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case r.Header.Get("Authorization") != "Bearer kept-by-thymus" || !strings.Contains(string(body), `"model":"m"`) || strings.Contains(string(body), "stream"):
			t.Error(r.Header, string(body))
		case strings.Contains(string(body), "nonsense"):
			http.Error(w, "bad field", http.StatusBadRequest)
		case strings.Contains(string(body), "down"):
			http.Error(w, "gone", http.StatusNotFound)
		case strings.Contains(string(body), "slow"):
			<-r.Context().Done()
		default:
			_, _ = io.WriteString(w, `{"choices":[{"message":{"tool_calls":[{"id":"kept-by-thymus"}]}}],"usage":{"prompt_tokens":100,"completion_tokens":10}}`)
		}
	}))
	defer server.Close()
	const ask = "post $OPENAI_BASE_URL/chat/completions "
	for _, c := range []struct {
		steps  []string
		says   string
		tokens int
		err    error
	}{
		{[]string{ask + `{"model":"dearer"}`, "chat_completion hello"}, `"id":"[masked]"`, 200, nil},
		{[]string{ask + `{"stream":true}`}, `"delta":{"tool_calls":[{"id":"[masked]","index":0}]}`, 100, nil},
		{[]string{"say $OPENAI_API_KEY"}, "unused", 0, nil},
		{[]string{ask + `{"nonsense":1}`}, `400 {"error"`, 0, nil},
		{[]string{ask + "{}", "impatient " + ask + `{"slow":1}`}, "", 100, nil},
		{[]string{ask + `{"down":1}`, "hang"}, "", 0, llm.ErrOutage},
		{[]string{ask + "{}", ask + "{}", ask + "{}", ask + "{}", "hang"}, "", 300, llm.ErrSpent},
	} {
		models, err := llm.Open([]string{"scripted:m"}, llm.Options{BaseURLs: []string{server.URL}, MaxTokens: 300})
		if err != nil {
			t.Fatal(err)
		}
		s, err := watch(t.Context(), process(t, models[0], nil, c.steps...))
		if !errors.Is(err, c.err) || s.Error != "" || !strings.Contains(s.Analysis, c.says) || cmp.Or(s.Usage, new(agent.Usage)).InputTokens != c.tokens || c.says == "unused" && s.Usage != nil {
			t.Errorf("%q: %v, %+v, %+v", c.steps, err, s, s.Usage)
		}
	}
}

func TestThePythonExampleWorksAsItWouldInAContainer(t *testing.T) {
	kit, brief := &tools.Toolbox{Host: oneFailure{}, InScope: everything}, tools.Brief{Job: tools.Watch}
	kit.Begin("watch", brief)
	cmd := exec.CommandContext(t.Context(), testneeds.Python(t, "mcp"), "../../../examples/agent/agent.py")
	cmd.Env, cmd.Stderr = Setup{}.with(brief), os.Stderr
	s := Setup{}.newSession(t.Context(), brief, kit)
	_ = s.server.Run(s.ctx, &mcp.CommandTransport{Command: cmd}) // the transcript says how it went
	if session, _ := kit.End(); len(session.Findings) != 1 || !cmd.ProcessState.Success() {
		t.Errorf("%s: %+v", cmd.ProcessState, session)
	}
}

// BenchmarkACall sets a call by MCP, its client's work included, beside the same call made directly.
func BenchmarkACall(b *testing.B) {
	var direct, byMCP time.Duration
	for b.Loop() {
		kit, brief := &tools.Toolbox{Host: oneFailure{}, InScope: everything}, tools.Brief{Job: tools.Watch}
		kit.Begin("watch", brief)
		s := Setup{}.newSession(b.Context(), brief, kit)
		url, errListen := s.listen()
		client, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(s.ctx, &mcp.StreamableClientTransport{Endpoint: url + "/mcp"}, nil)
		for i := 0; i < tools.MaxCalls/2 && errors.Join(errListen, err) == nil; i++ {
			began := time.Now()
			_, errDirect := kit.Call(s.ctx, tools.ListContainers, nil)
			between := time.Now()
			_, err = client.CallTool(s.ctx, &mcp.CallToolParams{Name: tools.ListContainers})
			direct, byMCP, err = direct+between.Sub(began), byMCP+time.Since(between), errors.Join(errDirect, err)
		}
		if s.stop(nil); errors.Join(errListen, err) != nil {
			b.Fatal(errListen, err)
		}
	}
	calls := float64(b.N * tools.MaxCalls / 2)
	b.ReportMetric(float64(direct.Microseconds())/calls, "µs/direct")
	b.ReportMetric(float64(byMCP.Microseconds())/calls, "µs/MCP")
}
