package patrol

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/llm"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// A snapshot is a host at one moment. The tests of package qualify have live ones.
type snapshot struct {
	govern.Host
	containers []docker.Container
	logs       string
	outage     error
}

func (s *snapshot) Containers(context.Context) ([]docker.Container, error) {
	return s.containers, s.outage
}

func (s *snapshot) Logs(context.Context, *docker.Container, int) (string, error) {
	return s.logs + "starting\n\x1b[2Jweb: exited\n", nil
}

func (*snapshot) CountRecentLines(_ context.Context, c *docker.Container, _ time.Duration, limit int) (int, error) {
	if c.Name == "flood" {
		return limit, nil
	}
	return 0, nil
}

func (*snapshot) Now() time.Time { return time.Now() }

// describe takes containers such as "web unhealthy >db", which refers to db.
func (s *snapshot) describe(scene string) {
	s.containers = nil
	for text := range strings.SplitSeq(scene, ",") {
		words := strings.Fields(text)
		c := docker.Container{ID: "id-" + words[0], Name: words[0], Status: "running", RestartPolicy: "no"}
		for _, word := range words[1:] {
			switch word {
			case "healthy", "unhealthy", "starting":
				c.Health, c.Healthcheck = word, new(docker.Healthcheck)
			case "exited", "paused", "restarting":
				c.Status = word
			case "crashed":
				c.Status, c.ExitCode = "exited", 137
			case "failed":
				c.Status, c.ExitCode = "exited", 1
			case "short":
				c.OOMKilled, c.Limits.Memory = true, 64<<20
			case "refusing":
				c.Probes = []docker.Probe{{ExitCode: 22, Output: "curl: (22) The requested URL returned error: 503"}}
			case "detached":
				c.HomeNetwork = "net"
			default:
				c.Env = append(c.Env, "URL=redis://user:hunter2@"+word[1:]+":6379")
			}
		}
		s.containers = append(s.containers, c)
	}
}

func patrolOf(t *testing.T, scene string) (*Patrol, *snapshot) {
	t.Helper()
	ledger, err := govern.OpenLedger(t.Context(), filepath.Join(t.TempDir(), "ledger.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ledger.Close() })
	host := new(snapshot)
	host.describe(scene)
	return &Patrol{
		Agent: agent.Rules{}, Host: host, Governor: &govern.Governor{Ledger: ledger, Host: host}, Mode: Approval,
		InScope: func(name string) bool { return name != "outside" },
	}, host
}

func TestRulesFindTheCause(t *testing.T) {
	for scene, want := range map[string]string{
		"web healthy, job exited, slow starting, plain":              "",
		"web unhealthy, db healthy":                                  "web<web restart web",
		"web unhealthy >db, db healthy":                              "web<web restart web",
		"web unhealthy >db, db exited":                               "web<db start db",
		"web unhealthy >db2, db crashed":                             "web<web restart web; db<db start db",
		"web unhealthy >db, db unhealthy":                            "db<db restart db",
		"edge unhealthy >web, web unhealthy >db, db crashed":         "web<db start db",
		"one unhealthy >two, two unhealthy >one":                     "two<two restart two",
		"web unhealthy >db, db detached":                             "web<db reconnect db",
		"web paused, loop restarting":                                "web<web unpause web; loop<loop",
		"job failed, cache crashed short":                            "job<job; cache<cache raise_memory cache",
		"db unhealthy refusing, batch >db":                           "db<db",
		"db unhealthy refusing, batch >db, flood >db":                "db<flood stop flood",
		"db unhealthy refusing, flood >db, web >flood":               "db<db",
		"db unhealthy, flood >db":                                    "db<db restart db",
		"outside unhealthy":                                          "",
		"web unhealthy >outside, outside crashed, unhealthy healthy": "web<outside start outside",
	} {
		p, host := patrolOf(t, scene)
		host.logs = strings.Repeat("busy\n", 500)
		watch, err := p.Watch(t.Context(), time.Minute)
		var got []string
		for _, f := range watch.Findings {
			s, errSession := p.Investigate(t.Context(), time.Minute, f)
			actions, errLedger := p.Governor.Ledger.Actions(t.Context())
			conclusion := f.Resource + "<" + strings.Join(s.Diagnosis.RootCause, "+")
			if s.Proposal != nil {
				conclusion += " " + actions[len(actions)-1].Capability + " " + actions[len(actions)-1].ResourceName
			}
			if strings.Contains(fmt.Sprint(s.Calls), "hunter2") {
				t.Errorf("%s: the environment reached the agent", scene)
			}
			got, err = append(got, conclusion), errors.Join(err, errSession, errLedger)
		}
		if strings.Join(got, "; ") != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", scene, got, err, want)
		}
	}
}

func TestAFlappingContainerIsOneFinding(t *testing.T) {
	p, host := patrolOf(t, "web healthy")
	var got []string
	for _, health := range []string{"unhealthy", "starting", "unhealthy", "healthy", "healthy", "unhealthy"} {
		host.describe("web " + health)
		s, err := p.Watch(t.Context(), time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		for range s.Findings {
			got = append(got, "new")
		}
		for _, a := range s.Assessments {
			got = append(got, a.Status)
		}
	}
	if strings.Join(got, " ") != "new uncertain present resolved new" {
		t.Error(got)
	}
}

// A script makes calls such as `read_logs {"name":"web"}`.
type script struct {
	agent.Rules
	calls []string
}

func (s script) Work(ctx context.Context, _ tools.Brief, kit agent.Tools) (agent.Result, error) {
	for _, call := range s.calls {
		tool, input, _ := strings.Cut(call, " ")
		if _, err := kit.Call(ctx, tool, []byte(input)); err != nil {
			return agent.Result{}, err
		}
	}
	return agent.Result{}, nil
}

func TestTheToolsRefuseAndRecord(t *testing.T) {
	finding := func(name string, call int, quote string) string {
		return fmt.Sprintf(`report_finding {"resource_name":%q,"category":"reliability","severity":"warning","title":"","description":"","recommendation":"",
			"evidence":[{"call":%d,"quote":%q}]}`, name, call, quote)
	}
	const diagnosis = `submit_diagnosis {"summary":"","root_cause":["db"],"affected":[],"recommendation":"","evidence":[{"call":1,"quote":"db"}]}`
	wish := func(name, capability string) string {
		return fmt.Sprintf(`propose_action {"resource_name":%q,"capability":%q,"reason":""}`, name, capability)
	}
	for _, c := range []struct {
		job   tools.Job
		mode  Mode
		calls []string
		want  string
	}{
		{tools.Watch, Approval, []string{finding("web", 1, "web: exited")}, "does not contain"},
		{tools.Watch, Approval, []string{finding("web", 1, "web: running, healthy")}, "no quote shows anything wrong"},
		{tools.Watch, Approval, []string{finding("web", 1, "db: running, unhealthy")}, "no quote shows anything wrong"},
		{tools.Watch, Approval, []string{`read_logs {"name":"web"}`, finding("web", 2, "web: exited")}, "no quote shows anything wrong"},
		{tools.Watch, Approval, []string{finding("db", 7, "unhealthy")}, "call 7 is not one"},
		{tools.Watch, Approval, []string{finding("outside", 1, "exited")}, "outside the scope"},
		{tools.Watch, Approval, []string{finding("db", 1, "unhealthy"), finding("db", 1, "unhealthy")}, "already reports this"},
		{tools.Watch, Approval, []string{strings.Replace(finding("db", 1, "unhealthy"), "warning", "dire", 1)}, "bad arguments"},
		{tools.Watch, Approval, []string{"read_logs " + strings.Repeat("[", 20_000)}, "over the limit"},
		{tools.Watch, Approval, []string{wish("db", "restart")}, "no tool"},
		{tools.Investigate, Monitor, []string{diagnosis, wish("db", "restart")}, "no tool"},
		{tools.Investigate, Approval, []string{diagnosis, wish("web", "restart")}, "no diagnosis names web"},
		{tools.Investigate, Approval, []string{diagnosis, wish("db", "start")}, "does not allow that"},
		{tools.Investigate, Approval, []string{diagnosis, wish("db", "rm -rf /")}, "bad arguments"},
		{tools.Investigate, Approval, []string{diagnosis, wish("db", "restart"), wish("db", "restart")}, "one action"},
	} {
		p, _ := patrolOf(t, "web healthy, db unhealthy, outside crashed")
		p.Mode, p.Agent = c.mode, script{calls: append([]string{"list_containers"}, c.calls...)}
		s, err := p.Watch(t.Context(), time.Minute)
		if c.job == tools.Investigate {
			s, err = p.Investigate(t.Context(), time.Minute, tools.Finding{})
		}
		last := s.Calls[len(s.Calls)-1]
		if err != nil || !last.Failed || s.Calls[len(s.Calls)-2].Failed || !strings.Contains(last.Output, c.want) || strings.Contains(fmt.Sprint(s.Calls), "\x1b") {
			t.Errorf("want %q, got %q, %v", c.want, last.Output, err)
		}
	}
}

func read(t *testing.T, p *Patrol, call string) string {
	t.Helper()
	p.Agent = script{calls: []string{call}}
	s, err := p.Watch(t.Context(), time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	return s.Calls[0].Output
}

func TestVariablesAreWithheldUnlessAllowed(t *testing.T) {
	p, host := patrolOf(t, "web healthy >db")
	host.containers[0].Env = append(host.containers[0].Env, "PORT=8080", "REGION=north", "DB_PASSWORD=swordfish")
	const inspect = `inspect_container {"name":"web"}`
	if out := read(t, p, inspect); !strings.HasSuffix(out, `capabilities: restart, stop`+"\n"+`variables withheld: "URL PORT REGION DB_PASSWORD"`) {
		t.Error(out)
	}
	before := Identify(p.Agent, nil)
	p.ShownEnv = []string{"PORT", "URL", "DB_PASSWORD"}
	const want = `variable "URL": "redis://user:[masked]@db:6379"
variable "PORT": "8080"
variable "DB_PASSWORD": "[masked]"
variables withheld: "REGION"`
	if out := read(t, p, inspect); !strings.HasSuffix(out, want) || Identify(p.Agent, p.ShownEnv) == before {
		t.Error(out)
	}
}

func TestTheTellingLinesOutlastNoise(t *testing.T) {
	p, host := patrolOf(t, "web unhealthy")
	var logs strings.Builder
	logs.WriteString("FATAL: no space left\n-----BEGIN PRIVATE KEY-----\nerrorLikeKeyMaterial\n-----END PRIVATE KEY-----\n")
	for n := range 5000 {
		word := strings.Map(func(r rune) rune { return r - '0' + 'a' }, fmt.Sprint(n))
		fmt.Fprintf(&logs, "user %s came\nerror: retry %d\n", word, 1000+n)
	}
	host.logs = logs.String()
	out := read(t, p, `read_logs {"name":"web"}`)
	if strings.Count(out, "\n") != 40 || !strings.Contains(out, "FATAL") || !strings.Contains(out, `"error: retry 5999" (the last of 5000 like it)`) || strings.Contains(out, "KeyMaterial") {
		t.Error(out)
	}
}

func TestOnlyAutonomousModeActsAlone(t *testing.T) {
	p, _ := patrolOf(t, "web unhealthy")
	if err := p.ActAlone(t.Context(), new(tools.Proposal)); err == nil || !strings.Contains(err.Error(), "approves nothing") {
		t.Error(err)
	}
}

func TestASilentServerIsAnOutage(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer server.Close()
	models, err := llm.Open([]string{"silent:m"}, llm.Options{BaseURLs: []string{server.URL}, MaxTokens: 1000})
	if err != nil {
		t.Fatal(err)
	}
	p, _ := patrolOf(t, "web healthy")
	p.Agent = agent.Model{Model: models[0]}
	if s, err := p.Watch(t.Context(), 3*time.Second); !errors.Is(err, agent.ErrOutage) || s.Error != "" || !s.Usage.Partial {
		t.Errorf("%v: %+v", err, s)
	}
}

func TestAnOutageIsNotAllClear(t *testing.T) {
	p, host := patrolOf(t, "web healthy")
	host.outage = errors.New("connection refused")
	if _, err := p.Watch(t.Context(), time.Minute); !errors.Is(err, host.outage) {
		t.Error(err)
	}
}
