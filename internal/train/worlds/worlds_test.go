package worlds

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

func example(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../../examples/worlds/" + name + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func briefing(t *testing.T, text string) string {
	t.Helper()
	_, w, err := Parse("w.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	e, err := immunoorg.New(immunoorg.Config{World: w, Level: max(1, w.Level())})
	if err != nil {
		t.Fatal(err)
	}
	return string(e.AppendJSON(e.AppendBriefing(nil)))
}

func TestTheExamplesFitTheSchemaAndSurviveBeingWritten(t *testing.T) {
	schema, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	fits := func(text string) error {
		var loose any
		if err := yaml.Load([]byte(text), &loose); err != nil {
			t.Fatal(err)
		}
		return resolved.Validate(loose)
	}
	for _, name := range []string{"shop", "hospital"} {
		text := example(t, name)
		company, _, _ := Parse(name, []byte(text))
		written, err := Format(company)
		if err != nil || fits(text) != nil || briefing(t, string(written)) != briefing(t, text) {
			t.Errorf("%s: %v, %v", name, err, fits(text))
		}
		if fits(strings.Replace(text, "tier: dmz", "tier: cloud", 1)) == nil || fits(strings.Replace(text, "latency: 2", "latency: 99", 1)) == nil {
			t.Error("the schema takes a bad tier or latency")
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := example(t, "shop")
	for name, text := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", " \r\n\r\n"), "capitals": strings.ToUpper(clean),
		"stray spaces": strings.ReplaceAll(clean, "owner: product", `owner: " Product "`), "a document marker": "---\n" + clean,
		"anchors": strings.NewReplacer("- {id: cache,", "- &data {id: cache,", "id: backup, tier: data, owner: platform,",
			"<<: *data, id: backup, criticality: 80, service: backup, links: [],").Replace(clean),
	} {
		if diff := cmp.Diff(briefing(t, clean), briefing(t, text)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestMistakesComeWithTheirLines(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"headcount: 12", "headcont: 12", `w.yaml:8: teams[1]: unknown field "headcont"; the fields here are id,`},
		{"headcount: 12", "headcount: 0.5", "w.yaml:8: teams[1].headcount: must be a whole number"},
		{"headcount: 12", "headcount: 012", "octal"},
		{"headcount: 12", "<<: {headcount: 012}", "octal"},
		{"headcount: 12", "headcount: -1", "w.yaml:8: teams[1].headcount: is -1; it must be from 1"},
		{"headcount: 12", "ID: again", `w.yaml:8: teams[1]: "id" is given twice`},
		{"    headcount: 12", "\theadcount: 12", "w.yaml:8: YAML allows no tab"},
		{"name: shop", "name:\u00a0shop", "w.yaml:3: a no-break space"},
		{"# yaml-language", "```yaml\n#", "w.yaml:1: this is Markdown"},
		{"headcount: 12", `headcount: "12"`, "must be a whole number, without quotes"},
		{"approves: [tactical]", "approves: tactical", "w.yaml:9: teams[1].approves: must be a list"},
		{"approves: [tactical]", "approves: [scan_logs]", `w.yaml:9: teams[1].approves[0]: is "scan_logs"; choose one of tactical, strategic, block_port`},
		{"approves: [strategic]", "approves: []", "w.yaml:5: teams: no team approves create_shortcut_edge"},
		{"id: security", "id: soc", `w.yaml:3: defender: no team has the id "security"`},
		{"id: product", "id: platform", `w.yaml:10: teams[2].id: "platform" is taken`},
		{"id: product", "id: split-x", "must not start with"},
		{"  - between: [product, leadership]\n", "", "w.yaml:12: teams[3]: no channels lead"},
		{"[product, leadership]", "[product, security]", "w.yaml:20: channels[2]: joins teams"},
		{"[product, leadership]", "[product]", "must list two teams"},
		{"id: gateway", `id: 'gate"way'`, "w.yaml:23: hosts[0].id: "},
		{"id: gateway", "id: storefront-2", "w.yaml:24: hosts[1].id: "},
		{"owner: security", "owner: nobody", `w.yaml:23: hosts[0].owner: no team has the id "nobody"`},
		{"[80, 443]", "[80, 80]", "lists 80 twice"},
		{"links: [backup]", "links: [null]", "w.yaml:26: hosts[3].links[0]: is empty"},
		{"links: [backup]", "links: [tape]", `w.yaml:26: hosts[3].links[0]: no host has the id "tape"`},
		{"count: 3", "count: 20000", "over the limit of 20000 hosts"},
		{"name: shop", "name: shop\ncampaigns: [{}]", "w.yaml:4: campaigns: needs a level"},
		{"name: shop", "name: shop\nlevel: 1\ncampaigns: [{flaw: insider, vector: ddos}]", "level 1 has no ddos; raise the level\nw.yaml:5: campaigns[0].flaw: level 1 has no flaws"},
		{"name: shop", "name: shop\nlevel: 2\ncampaigns: [{flaw: silo, team: product}]", "a silo needs"},
		{"name: shop", "name: &a [*a]", "w.yaml:3: "},
		{"name: shop", "name: " + strings.Repeat("[", 100_000), "w.yaml:3: "},
	} {
		if _, _, err := Parse("w.yaml", []byte(strings.Replace(example(t, "shop"), c.old, c.new, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s: got %v, want %s", c.new, err, c.want)
		}
	}
}

// Whatever parses must play to its end, and give JSON that a client can read.
func FuzzParse(f *testing.F) {
	f.Add(example(f, "shop"))
	f.Add(example(f, "hospital"))
	f.Add("{name: a, level: 4, teams: [{id: security, approves: [tactical, strategic], budget: 0}, {id: é}], channels: [{between: [security, é]}], hosts: [{id: h, tier: web, owner: é, links: [h]}], campaigns: [{team: é}]}")
	f.Fuzz(func(t *testing.T, text string) {
		_, w, err := Parse("w.yaml", []byte(text))
		if err != nil {
			return
		}
		for _, name := range arena.AgentNames {
			agent, _ := arena.FindAgent(name)
			e, err := immunoorg.New(immunoorg.Config{World: w, Level: max(1, w.Level()), Seed: uint64(len(text))})
			if err == nil {
				_, err = agent.Play(e, 0)
			}
			if err != nil || !json.Valid(e.AppendJSON(nil)) || len(e.AppendBriefing(nil)) == 0 {
				t.Fatal(err)
			}
		}
	})
}
