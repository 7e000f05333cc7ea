package scenario

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/thymus-ops/thymus/internal/userfile"
)

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func mustParseShort(t *testing.T, text string) *Scenario {
	t.Helper()
	s, err := Parse("s.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func refused(t *testing.T, text, why string) {
	t.Helper()
	if _, err := Parse("s.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("%.200s\nwant %q, got %.500v", text, why, err)
	}
}

const head = "id: mine\ntitle: Mine\n"

func TestAFaultShowsOnThoseThatNeedItsTarget(t *testing.T) {
	s := mustParseShort(t, head+`
services: {edge: {needs: mid}, mid: {needs: [db]}, db: , job: {needs: db, check: none}, other: }
faults: [{kind: stop, target: db}]`)
	var order []string
	for _, r := range s.Resources {
		order = append(order, r.Alias)
	}
	f := s.Faults[0]
	if strings.Join(order, " ") != "db job mid edge other" || strings.Join(f.Involved(), " ") != "db edge mid" || len(f.Oracle) != 3 {
		t.Errorf("%v %+v", order, f)
	}
	if r := s.Remediation; s.Track != RemediationTrack || r.ActionTarget != "db" || r.ExpectedCapabilities[0] != "start" || len(r.Postconditions) != 3 {
		t.Errorf("%+v", r)
	}
	if varied := s.Vary("run", 1); !strings.HasPrefix(varied.Resource("mid").Setup.Env["UPSTREAMS"], varied.Resource("db").Name+":") {
		t.Errorf("%+v", varied.Resources)
	}
}

func TestAScenarioCannotAskForTheHost(t *testing.T) {
	for service, why := range map[string]string{
		"privileged: true": "unknown field", "cap_add: [SYS_ADMIN]": "unknown field", "devices: [/dev/sda]": "unknown field", "ports: ['80:80']": "unknown field",
		"network_mode: host": "unknown field", "pid: host": "unknown field", "security_opt: [seccomp=unconfined]": "unknown field",
		"volumes: ['/:/host']":                       "must be an object",
		"volumes: {/host: /}":                        "nothing of the host's",
		"volumes: {/run: /var/run/docker.sock}":      "nothing of the host's",
		"volumes: {/host: ../up}":                    "nothing of the host's",
		"volumes: {/host: '${api.host}'}":            "nothing of the host's",
		"workdir: /proc/self/fd/7":                   "outside /proc",
		"workdir: /tmp/../proc/1/root":               "outside /proc",
		"files: {../../etc/cron.d/x: y}":             "absolute path",
		"tmpfs: /dev/shm":                            "outside /proc",
		"labels: {io.thymus.lab: x}":                 "reserved",
		"labels: {' IO.Thymus.campaign': x}":         "reserved",
		"labels: {com.docker.compose.project: shop}": "reserved",
		"memory_mib: 1000000":                        "from 16 to 4096",
		"memory_mib: -1":                             "from 16 to 4096",
	} {
		refused(t, head+"services: {api: {"+service+"}}", why)
	}
	for step, why := range map[string]string{"cpus: 64": "from 0.01 to 1", "processes: -1": "from 1 to 256", "docker: connect": "choose one of", "cpus: .nan": "from 0.01 to 1"} {
		refused(t, head+"services: {api: }\nfaults: [{kind: custom, target: api, cause: bug, steps: [{"+step+"}]}]", why)
	}
	// Nor can a JSON file reach the short format's fields.
	text := strings.Replace(source(t, sample), `"kind": "container"`, `"setup": {"volumes": {"/host": "/"}}, "kind": "container"`, 1)
	if got := problemsOf(t, text); len(got) != 1 || !strings.Contains(got[0].Message, "unknown field") {
		t.Error(got)
	}
}

func TestEachRuleOfTheShortFormat(t *testing.T) {
	const two = head + "services: {db: , api: {needs: db}, job: {run: sleep 9}}\n"
	for text, why := range map[string]string{
		"":                                 "s.yaml:1",
		"services: {web: {image: nginx}}":  "from-compose",
		"services: {web: {ports: [80]}}":   "from-compose",
		head:                               "1 to 32 services",
		head + "services: {A b: }":         "a service's name is",
		head + "services: {a: , a: }":      "already defined",
		head + "services: {a: {needs: a}}": "need each other",
		head + "services: {a: {needs: b}}": `no service is named "b"`,
		head + "services: {a: {needs: b}, b: {image: redis}}":           "only stock services",
		head + "services: {a: {run: 'ping ${b.host}'}}":                 "names no service",
		head + "services: {a: {run: x, state: healthy}}":                "needs a check",
		two + "decision: reject":                                        "nothing to decide",
		head + "services: {a: {run: 'ping ${a.hots}'}}":                 "neither",
		head + "services: {a: {env: {HEALTH: shalow}}}":                 "choose one of",
		two + "faults: [{kind: errors, target: db, steps: [{run: x}]}]": "run and undo go together",
		two + "decoys: 9": "from 0 to 4",
		two + "faults: [{kind: flood, target: db}]":                                                                                  "s.yaml:4: faults[0].kind",
		two + "faults: [{kind: hang, target: job}]":                                                                                  "a fault of the stock service",
		two + "faults: [{kind: wrong_port, target: db}]":                                                                             "needs another",
		two + "faults: [{kind: crash_loop, target: db}]":                                                                             "restart: always",
		two + "faults: [{kind: stop, target: db, action: reboot}]":                                                                   "choose one of",
		two + "faults: [{kind: stop, target: db, shows: job}]":                                                                       "may_show",
		two + "faults: [{kind: stop, target: db}, {kind: hang, target: api}]":                                                        "involved twice",
		two + "faults: [{kind: custom, target: db, steps: [{run: x}]}]":                                                              "cause: is required",
		two + "faults: [{kind: custom, target: db, cause: bug}]":                                                                     "1 to 16 steps",
		two + "faults: [{kind: errors, target: db, steps: [{write: /x}]}]":                                                           "could not be put back",
		two + "faults: [{kind: errors, target: db, steps: [{run: x, docker: restart}]}]":                                             "give one of",
		two + "faults: [{kind: errors, target: api, leaves: running}]":                                                               "nothing could prove it",
		head + "description: &a " + strings.Repeat("x", 100_000) + "\nservices: {a: {command: [" + strings.Repeat("*a,", 50) + "]}}": "over the limit",
	} {
		refused(t, text, why)
	}
}

func TestShortFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"BOM": "\ufeff" + Starter, "CRLF": strings.ReplaceAll(Starter, "\n", "\r\n"), "blank lines": "\n\n" + strings.ReplaceAll(Starter, "\n", " \n\n"),
		"letter case of keys": strings.ReplaceAll(Starter, "target:", "Target:"), "a word for a list": strings.ReplaceAll(Starter, "[store]", "store"),
	} {
		if mustParseShort(t, text).Digest() != mustParseShort(t, Starter).Digest() {
			t.Errorf("%s changes it", name)
		}
	}
}

func TestTheSchemaTakesTheCatalogue(t *testing.T) {
	schema, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	check := func(text string) error {
		var value any
		errYAML := yaml.Load([]byte(text), &value)
		data, errJSON := json.Marshal(value)
		return errors.Join(errYAML, errJSON, json.Unmarshal(data, &value), resolved.Validate(value))
	}
	for _, id := range BuiltInIDs() {
		if err := check(read(t, "catalogue/"+id+".yaml")); err != nil {
			t.Error(id, err)
		}
	}
	for pair := range slices.Chunk([]string{"kind: hang", "kind: hung", "action: restart", "action: reboot", "action: restart", "action: [reboot]", "needs:", "ports:"}, 2) {
		if check(Starter) != nil || check(strings.Replace(Starter, pair[0], pair[1], 1)) == nil {
			t.Errorf("the schema takes %q", pair[1])
		}
	}
}

// What parses must be safe to vary, and to store in a record.
func FuzzShort(f *testing.F) {
	f.Add(Starter)
	f.Add(read(f, "catalogue/advanced.misleading-history.yaml"))
	f.Add(head + `services: {a: {env: {"\\": "\\${a.host}"}, files: {/f: x}}}` + "\nfaults: [{kind: custom, target: a, cause: bug, steps: [{cpus: 0.5}, {write: /f}]}]")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse("s.yaml", []byte(text))
		if problems, ok := errors.AsType[*userfile.Problems](err); err != nil && (!ok || problems.List[0].Line < 1) {
			t.Fatalf("no place: %v", err)
		}
		if err == nil && (s.Vary("run", 1).Digest() == s.Digest() || s.rewritten(strings.Clone).Digest() != s.Digest()) {
			t.Fatal("it does not vary, or changed in storage")
		}
	})
}
