package immunoorg_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	. "github.com/thymus-ops/thymus/immunoorg"
)

func compile(t *testing.T, s Schema) *jsonschema.Resolved {
	t.Helper()
	var schema jsonschema.Schema
	data, err := json.Marshal(s)
	if err == nil {
		err = json.Unmarshal(data, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func decode(t *testing.T, data []byte) (v map[string]any) {
	t.Helper()
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return v
}

func collect(values map[string]map[any]bool, path string, v any) {
	switch v := v.(type) {
	case map[string]any:
		for key, member := range v {
			if strings.HasSuffix(path, ".channels") {
				key = "*"
			}
			collect(values, path+"."+key, member)
		}
	case []any:
		for _, member := range v {
			collect(values, path, member)
		}
	default:
		if values[path] == nil {
			values[path] = map[any]bool{}
		}
		values[path][v] = true
	}
}

func TestTheJSONViewFitsItsSchemaAndEveryFieldVaries(t *testing.T) {
	schema, values := compile(t, ObservationSchema()), map[string]map[any]bool{}
	for seed := range uint64(60) {
		e := start(t, Config{Seed: seed, Level: 1 + int(seed%Levels)})
		step(t, e, Action{Kind: ScanLogs, Target: None})
		collect(values, "", decode(t, e.AppendJSON(nil)))
		mixedPlay(t, e, func(float64) {
			view := decode(t, e.AppendJSON(nil))
			if collect(values, "", view); e.Observation().Steps%10 != 0 && !e.Done() {
				return
			}
			if err := schema.Validate(view); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		})
	}
	var constant []string
	for _, path := range slices.Sorted(maps.Keys(values)) {
		if len(values[path]) == 1 {
			constant = append(constant, path)
		}
	}
	// docs/rules.md lists these.
	documented := []string{".org_nodes.kpis.direction", ".org_nodes.kpis.target_value", ".visible_nodes.ports.protocol"}
	constant = slices.DeleteFunc(constant, func(path string) bool { return path == ".pending_approvals.requester" }) // until a merger renames it
	if diff := cmp.Diff(documented, constant); diff != "" {
		t.Errorf("constant fields (-documented +seen):\n%s", diff)
	}
	if len(values[".current_phase"]) != 5 || len(values[".detected_attacks.vector"]) != Vectors {
		t.Errorf("saw only the phases %v and the vectors %v", values[".current_phase"], values[".detected_attacks.vector"])
	}
	for path, shape := range map[string]string{
		".detected_attacks.id": `^ATK-[0-9A-F]{6}$`, ".pending_approvals.id": `^APR-[0-9A-F]{6}$`,
		".visible_nodes.id": `^(web|app|data|management|dmz)-[a-z_]+-\d\d$`, ".org_nodes.id": `^dept-[a-z_-]+$`,
	} {
		for id := range values[path] {
			if !regexp.MustCompile(shape).MatchString(id.(string)) {
				t.Errorf("%s is %q", path, id)
			}
		}
	}
}

func TestLevelsHaveTheirSizes(t *testing.T) {
	for level, want := range map[int]string{1: "50 7 3", 2: "100 12 4", 3: "150 18 6", 4: "200 23 8"} {
		o := start(t, Config{Level: level}).Observation()
		if got := fmt.Sprint(o.Horizon, len(o.Hosts), len(o.Departments)); got != want {
			t.Errorf("level %d has horizon, hosts and departments %s, want %s", level, got, want)
		}
	}
}

func TestTheTextViewTellsOfEveryCompromiseAndRequest(t *testing.T) {
	for seed := range uint64(20) {
		e := start(t, Config{Seed: seed, Level: 4})
		var read string
		mixedPlay(t, e, func(float64) {
			o, view, briefing := e.Observation(), string(e.AppendText(nil)), string(e.AppendBriefing(nil))
			read += view
			expect := func(text, format string, args ...any) {
				if part := fmt.Sprintf(format, args...); !strings.Contains(text, part) {
					t.Fatalf("no %q in:\n%s", part, text)
				}
			}
			for i, h := range o.Hosts {
				if h.Compromised {
					expect(briefing, "%s: %s port %d", o.HostID(i), h.Vector, h.Port)
					expect(read, "%s compromised by %s (%s) on port %d", o.HostID(i), h.Vector, h.Vector.Technique(), h.Port)
				}
			}
			for _, r := range o.Requests {
				if expect(briefing, "%s: %s", r.Status, r.Action.Kind); r.Status == Delayed {
					expect(read, "delayed: %s", r.Action.Kind)
				}
			}
			for _, l := range o.Leads {
				if l.Weight() >= 2 && l.Flaw != KPIVeto { // a veto is its own sign
					expect(read, "lead: %s in", l.Flaw)
				}
			}
			if strings.Count(view, "! ") != len(o.News()) || strings.Contains(view+briefing, "reward") || strings.Contains(view+briefing, "seed") {
				t.Fatalf("with %d events:\n%s", len(o.News()), view)
			}
		})
	}
}
