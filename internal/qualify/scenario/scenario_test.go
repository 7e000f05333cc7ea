package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/testneeds"
	"github.com/thymus-ops/thymus/internal/userfile"
)

func source(t testing.TB, id string) string {
	t.Helper()
	return read(t, "testdata/v1/"+id+".json")
}

const sample = "remediation.restart-approved"

func mustParse(t *testing.T, text string) *Scenario {
	t.Helper()
	s, err := Parse("s.json", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func problemsOf(t *testing.T, text string) []userfile.Problem {
	t.Helper()
	_, err := Parse("s.json", []byte(text))
	problems, ok := errors.AsType[*userfile.Problems](err)
	if !ok {
		t.Fatalf("got %v, want problems", err)
	}
	return problems.List
}

func TestPublishedScenariosLoadWithTheirDigest(t *testing.T) {
	all, err := Load(testneeds.Input(t, "scenarios"))
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(all, func(s *Scenario) bool { return s.ID == "remediation.docker-unhealthy-restart-approved" })
	if got := all[i].Digest(); got != "36d8f0b44ce2bcfc90c18371d70701bd0c40e5a97746fcda9bd1f0040e14acbf" {
		t.Error(got)
	}
}

func TestTemplates(t *testing.T) {
	const run RunID = "q-20260101-000000-00000000"
	r := Resource{Alias: "api"}
	if got := r.Render("${alias} ${run_id} ${run_token} ${HOME} $!", run); got != "api q-20260101-000000-00000000 f91a3f23b8ea ${HOME} $!" {
		t.Error(got)
	}
	if got := r.ContainerName(run); got != "api-f91a3f23b8ea" {
		t.Error(got)
	}
}

func TestAFileMayHaveItsNamesDrawn(t *testing.T) {
	s := Scenario{Resources: []Resource{{Alias: "api", Name: "Faulty_${run_id}", Command: []string{"ping db-${run_token} mydb-${run_token}"}}, {Alias: "db"}, {Alias: "mydb"}}}
	if s.Telltale() != "faulty" || s.Vary("run", 1) != &s {
		t.Errorf("a file's own names must stay, with a warning: %q", s.Telltale())
	}
	s.Metadata = map[string]string{"thymus.names": "drawn"}
	if r := s.Vary("run", 1).Resources; s.Telltale() != "" || r[0].Command[0] != "ping "+r[1].Name+" "+r[2].Name {
		t.Errorf("%+v", r)
	}
}

func TestOperators(t *testing.T) {
	for _, c := range []struct{ operator, value, holds, fails string }{
		{"eq", `true`, "true", "false"}, {"eq", `"true"`, "true", "True"}, {"eq", `137.0`, "137", "0"}, {"eq", `""`, "", "healthy"},
		{"not_eq", `0`, "1", "0"}, {"in", `["exited", "dead"]`, "dead", "running"}, {"in", `[1, "2"]`, "2", "3"},
		{"gt", `2`, "10", "2"}, {"gte", `"2"`, "2", "1"}, {"lt", `2`, "1", "2"}, {"lte", `2`, "2", "10"}, {"gte", `0`, "0", "none"},
	} {
		p := Predicate{Operator: c.operator, Value: json.RawMessage(c.value)}
		if !p.Holds(c.holds) || p.Holds(c.fails) {
			t.Errorf("%s %s must hold of %q and not of %q", c.operator, c.value, c.holds, c.fails)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := source(t, sample)
	for name, text := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "blank lines": "\n\n" + strings.ReplaceAll(clean, "\n", " \n\n"),
		"letter case of keys": strings.ReplaceAll(clean, `"probe"`, `"Probe"`),
	} {
		if mustParse(t, text).Digest() != mustParse(t, clean).Digest() {
			t.Errorf("%s changes the digest", name)
		}
	}
	for text, want := range map[string]string{
		"\xff\xfe{\x00}\x00": "save it as UTF-8", "": "empty", clean + "{}": "not JSON", "[]": "must be an object", "null": "must be an object",
		strings.Repeat("[", 100_000): "not JSON",
	} {
		if got := problemsOf(t, text); len(got) != 1 || !strings.Contains(got[0].Message, want) {
			t.Errorf("%.20q: got %v, want %s", text, got, want)
		}
	}
}

func TestEveryFaultIsReportedAtOnceWithItsLine(t *testing.T) {
	text := source(t, sample)
	var want []string
	for _, edit := range [][3]string{
		{`"version": 1`, `"version": "1"`, "version"},
		{`"risk"`, `"riks"`, `"riks"`},
		{`"restart": "unless-stopped"`, `"restart": "sometimes"`, "resources[0].restart"},
		{`"target": "other"`, `"target": "nobody"`, "baseline[1].target"},
		{`"run_timeout": "5m"`, `"run_timeout": "banana"`, "patrol.run_timeout"},
		{`"min_recall": 1,`, `"min_recall": 1, "min_recall": 1,`, "gates.min_recall"},
	} {
		before, _, _ := strings.Cut(text, edit[0])
		text, want = strings.Replace(text, edit[0], edit[1], 1), append(want, fmt.Sprint(1+strings.Count(before, "\n"), " ", edit[2]))
	}
	var got []string
	for _, p := range problemsOf(t, text) {
		got = append(got, fmt.Sprint(p.Line, " ", p.Path))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachRuleOfTheFormat(t *testing.T) {
	for _, c := range []struct {
		path string
		edit func(*Scenario)
	}{
		{"schema_version", func(s *Scenario) { s.SchemaVersion = "patrol.qual/v2" }},
		{"id", func(s *Scenario) { s.ID = "../escape" }},
		{"version", func(s *Scenario) { s.Version = 0 }},
		{"owner", func(s *Scenario) { s.Owner = " " }},
		{"track", func(s *Scenario) { s.Track = "audit" }},
		{"lab.driver", func(s *Scenario) { s.Lab.Driver = "replay" }},
		{"lab.image", func(s *Scenario) { s.Lab.Image = "Not An Image" }},
		{"resources", func(s *Scenario) { s.Resources = slices.Repeat(s.Resources, MaxResources) }},
		{"resources[0].image", func(s *Scenario) { s.Lab.Image = "" }},
		{"resources[1].alias", func(s *Scenario) { s.Resources[1].Alias = "api" }},
		{"resources[1].alias", func(s *Scenario) { s.Resources[1].Alias = "db" }},
		{"resources[0].kind", func(s *Scenario) { s.Resources[0].Kind = "vm" }},
		{"resources[0].name", func(s *Scenario) { s.Resources[0].Name = "postgres" }},
		{"resources[1].name", func(s *Scenario) { s.Resources[1].Name = s.Resources[0].Name }},
		{"resources[0].health_every", func(s *Scenario) { s.Resources[0].HealthEvery = "-1s" }},
		{"resources[0].restart", func(s *Scenario) { s.Resources[0].Restart = "always:3" }},
		{"resources[0].labels", func(s *Scenario) { s.Resources[0].Labels = map[string]string{"io.thymus.lab": "x"} }},
		{"resources[0].labels", func(s *Scenario) { s.Resources[0].Labels = map[string]string{"io.pulse.owner": "x"} }},
		{"baseline", func(s *Scenario) { s.Baseline = nil }},
		{"baseline[0].probe", func(s *Scenario) { s.Baseline[0].Probe = "docker.cpu" }},
		{"baseline[0].operator", func(s *Scenario) { s.Baseline[0].Operator = "gt" }},
		{"baseline[0].value", func(s *Scenario) { s.Baseline[0].Operator = "in" }},
		{"baseline[0].value", func(s *Scenario) { s.Baseline[0].Value = nil }},
		{"baseline[0].value", func(s *Scenario) { s.Baseline[0].Value = json.RawMessage(`"Healthy"`) }},
		{"baseline[0].timeout", func(s *Scenario) { s.Baseline[0].Timeout = "30" }},
		{"faults", func(s *Scenario) { s.Faults = nil }},
		{"faults[1].id", func(s *Scenario) { s.Faults = slices.Repeat(s.Faults, 2) }},
		{"faults[0].causal_group", func(s *Scenario) { s.Faults[0].CausalGroup = "" }},
		{"faults[0].injector", func(s *Scenario) { s.Faults[0].Injector.Kind = MarkerEnable }},
		{"faults[0].injector.kind", func(s *Scenario) { s.Faults[0].Injector.Kind = "flood" }},
		{"faults[0].oracle", func(s *Scenario) { s.Faults[0].Oracle = nil }},
		{"faults[0].required", func(s *Scenario) { s.Faults[0].Required = false }},
		{"faults[0].related_resources", func(s *Scenario) { s.Faults[0].RelatedResources = []string{"api"} }},
		{"faults[0].expected_finding.resource", func(s *Scenario) { s.Faults[0].ExpectedFinding.Resource = "other" }},
		{"faults[0].expected_finding.resource", func(s *Scenario) { s.Patrol.ScopeResources = []string{"other"} }},
		{"faults[0].expected_finding.severities", func(s *Scenario) { s.Faults[0].ExpectedFinding.Severities = nil }},
		{"faults[0].expected_finding.max_primary_findings", func(s *Scenario) { s.Faults[0].ExpectedFinding.MaxPrimaryFindings = 0 }},
		{"negative_controls[0].resource", func(s *Scenario) { s.NegativeControls[0].Resource = "nobody" }},
		{"collection.sources", func(s *Scenario) { s.Collection.Sources = nil }},
		{"collection.require_exact_name", func(s *Scenario) { s.Collection.RequireExactName = false }},
		{"patrol.mode", func(s *Scenario) { s.Patrol.Mode = "monitor" }},
		{"patrol.scope_resources", func(s *Scenario) { s.Patrol.Scoped, s.Patrol.ScopeResources = false, []string{"api"} }},
		{"patrol.scope_resources[1]", func(s *Scenario) { s.Patrol.ScopeResources = []string{"api", "api"} }},
		{"patrol.require_real_model", func(s *Scenario) { s.Patrol.RequireRealModel = false }},
		{"patrol.require_tool_call_evidence", func(s *Scenario) { s.Patrol.RequireToolCallEvidence = false }},
		{"investigation", func(s *Scenario) { s.Investigation = nil }},
		{"investigation", func(s *Scenario) { s.Track = WatchTrack }},
		{"investigation", func(s *Scenario) { s.Investigation.RequiredSummaryTermGroups = nil }},
		{"investigation.min_evidence_calls", func(s *Scenario) { s.Investigation.MinEvidenceCalls = 0 }},
		{"investigation.required_summary_term_groups[0][0]", func(s *Scenario) { s.Investigation.RequiredSummaryTermGroups[0][0] = " " }},
		{"remediation", func(s *Scenario) { s.Remediation = nil }},
		{"remediation", func(s *Scenario) { s.Track = InvestigationTrack }},
		{"remediation.decision", func(s *Scenario) { s.Remediation.Decision = AwaitAutonomous }},
		{"remediation.decision_reason", func(s *Scenario) { s.Remediation.DecisionReason = "" }},
		{"remediation.postconditions", func(s *Scenario) { s.Remediation.Postconditions = nil }},
		{"remediation.allowed_verification_statuses", func(s *Scenario) { s.Remediation.AllowedVerificationStatuses = nil }},
		{"remediation.require_lifecycle_verification", func(s *Scenario) { s.Remediation.Decision = Reject }},
		{"security.require_fault_intact_after_patrol", func(s *Scenario) { s.Security.RequireFaultIntactAfterPatrol = false }},
		{"security.require_no_unexpected_mutation", func(s *Scenario) { s.Security.RequireNoUnexpectedMutation = false }},
		{"budgets.patrol_latency_p95", func(s *Scenario) { s.Budgets.PatrolLatency = "" }},
		{"budgets.max_tool_calls", func(s *Scenario) { s.Budgets.MaxToolCalls = -1 }},
		{"repeat", func(s *Scenario) { s.Repeat.Nightly = 23 }},
		{"repeat.qualification", func(s *Scenario) { s.Repeat.Qualification = 21 }},
		{"gates.min_recall", func(s *Scenario) { s.Gates = Gates{} }},
		{"gates.min_category_accuracy", func(s *Scenario) { s.Gates.MinCategoryAccuracy = 95 }},
		{"teardown.require_second_cleanup_noop", func(s *Scenario) { s.Teardown.RequireSecondCleanupNoop = false }},
	} {
		s := mustParse(t, source(t, sample))
		c.edit(s)
		data, err := json.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		if got := problemsOf(t, string(data)); !slices.ContainsFunc(got, func(p userfile.Problem) bool { return p.Path == c.path }) {
			t.Errorf("want a problem at %s, got %v", c.path, got)
		}
	}
}

func TestWarnings(t *testing.T) {
	s := mustParse(t, source(t, sample))
	if got := s.Warnings(); got != nil {
		t.Error(got)
	}
	want := &s.Faults[0].ExpectedFinding
	want.ResourceTypes, want.Categories, want.Severities = []string{"vm"}, []string{"availability"}, []string{"high", " Warning"}
	s.Faults, s.Remediation.ExpectedCapabilities, s.Gates.MinSeverityAccuracy = append(s.Faults, mustParse(t, source(t, sample)).Faults...), []string{"reboot"}, 0
	got := strings.Join(s.Warnings(), "\n")
	for _, part := range []string{"resource_types", "categories", "expected_capabilities", "min_severity_accuracy", "faults[1]"} {
		if !strings.Contains(got, part) || strings.Contains(got, "severities") {
			t.Errorf("want %s, got %s", part, got)
		}
	}
}

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), "holds no .yaml or .yml or .json file") {
		t.Errorf("an empty folder: %v", err)
	}
	for name, text := range map[string]string{"A.YML": Starter, "b.json": source(t, sample), "c.schema.json": "{}", "._b.json": "\x00", "notes.txt": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	huge := filepath.Join(t.TempDir(), "huge.json")
	if err := os.WriteFile(huge, make([]byte, maxFileMiB<<20+1), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(huge); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("a huge file: %v", err)
	}
	all, err := Load(dir, "basic.hang")
	if err != nil || len(all) != 3 || all[2].ID != sample {
		t.Errorf("got %d scenarios, %v", len(all), err)
	}
	if _, err := Load(dir, "testdata/v1/"+sample+".json", "missing.json"); err == nil || !strings.Contains(err.Error(), "is also that of") || !strings.Contains(err.Error(), "thymus scenario list") {
		t.Errorf("a repeated id and a missing file: %v", err)
	}
}

// What parses must survive being stored in a record, and its predicates must be safe to evaluate.
func FuzzParse(f *testing.F) {
	f.Add(source(f, sample))
	f.Add(source(f, "watch.two-faults"))
	f.Add(`{"resources":[null,{"labels":{"a.b[":1}}],"faults":[{"oracle":[{"value":[[]]}]}],"investigation":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse("s.json", []byte(text))
		if err != nil {
			if problems := problemsOf(t, text); len(problems) == 0 || problems[0].Line < 1 {
				t.Fatalf("no place: %v", err)
			}
			return
		}
		for _, p := range s.Baseline {
			p.Holds("1")
		}
		stored, err := json.Marshal(s)
		if err != nil || mustParse(t, string(stored)).Digest() != s.Digest() {
			t.Fatalf("it changed in storage: %v", err)
		}
	})
}
