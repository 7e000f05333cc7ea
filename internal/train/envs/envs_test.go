package envs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"github.com/thymus-ops/thymus"
	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/testneeds"
	"github.com/thymus-ops/thymus/internal/train/arena"
	"github.com/thymus-ops/thymus/internal/train/worlds"
)

const curriculum = `"task":"curriculum_levels_1_to_4"`

func (s *simulator) mustReset(t *testing.T, args string) state {
	t.Helper()
	if _, err := s.Reset([]byte(args), ""); err != nil {
		t.Fatal(err)
	}
	return s.State().(state)
}

func (s *simulator) mustStep(t *testing.T, action []byte) {
	t.Helper()
	if _, err := s.Step(action); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAnUnseededCurriculumFollowsResults(t *testing.T) {
	var s simulator
	for episodes := 0; s.mustReset(t, `{`+curriculum+`}`).Level < 4; episodes++ {
		if episodes == 200 {
			t.Fatal("the expert did not reach level 4")
		}
		for expert, o := new(arena.Expert), s.episode.Observation(); !o.Done; {
			s.mustStep(t, o.AppendAction(nil, expert.Act(o)))
		}
	}
	for seed := range 8 {
		if got := s.mustReset(t, fmt.Sprintf(`{%s,"seed":%d}`, curriculum, seed)).Level; got != 1+seed%4 {
			t.Errorf("seed %d gave level %d", seed, got)
		}
	}
	if got := s.mustReset(t, `{`+curriculum+`,"difficulty":2}`).Level; got != 2 {
		t.Errorf("difficulty 2 gave level %d", got)
	}
	// An abandoned episode is played out idle, and so fails.
	for range 15 {
		s.mustReset(t, `{`+curriculum+`}`)
	}
	if last := s.mustReset(t, `{`+curriculum+`}`); last.Level != 1 || last.Seed >= immunoorg.TrainingSeeds {
		t.Errorf("after abandoning 16 episodes: level %d, seed %d", last.Level, last.Seed)
	}
}

func TestReasoningIsRecordedAndChangesNothing(t *testing.T) {
	var silent, wordy simulator
	silent.mustReset(t, `{"seed":1,"difficulty":2}`)
	wordy.mustReset(t, `{"seed":1,"difficulty":2}`)
	const action = `{"action_type":"tactical","tactical_action":"isolate_node","target":"web-server-00"`
	silent.mustStep(t, []byte(action+`}`))
	wordy.mustStep(t, []byte(action+`,"reasoning":"`+strings.Repeat("root cause ", 1000)+`"}`))
	recorded := wordy.State().(state)
	if len(recorded.Reasoning) != 1 || !recorded.Reasoning[0].Truncated || len(recorded.Reasoning[0].Rationale) != maxReasoningBytes {
		t.Errorf("recorded %.100v", recorded.Reasoning)
	}
	if !bytes.Equal(silent.AppendObservation(nil), wordy.AppendObservation(nil)) || silent.State().(state).Metrics != recorded.Metrics {
		t.Error("reasoning changed the episode")
	}
}

func TestStateSettlesAnAbandonedEpisodeWithoutEndingIt(t *testing.T) {
	var s simulator
	atStart := s.mustReset(t, `{"seed":1,"difficulty":3}`)
	for !s.episode.Done() {
		s.mustStep(t, []byte(`{"action_type":"tactical"}`))
	}
	if atEnd := s.State().(state); atStart.CumulativeReward != 0 || atStart.Metrics != atEnd.Metrics || atEnd.StepCount != 150 {
		t.Errorf("at the start %+v, at the end %+v", atStart, atEnd)
	}
}

func readYAML(t *testing.T, data []byte) (v map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal(data, &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestTheManifestKeepsEveryKeyOfTheOriginal(t *testing.T) {
	data, err := os.ReadFile(testneeds.Input(t, "openenv.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	original, ours := readYAML(t, data), readYAML(t, thymus.Manifest)
	wording := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == `["description"]` },
		cmp.Comparer(func(a, b any) bool { return a != nil && b != nil }))
	for key, want := range original {
		if diff := cmp.Diff(map[string]any{key: want}, map[string]any{key: ours[key]}, wording); diff != "" {
			t.Errorf("(-original +ours):\n%s", diff)
		}
	}
}

func TestTheSimulatorSatisfiesTheManifest(t *testing.T) {
	var manifest manifest
	if err := yaml.Unmarshal(thymus.Manifest, &manifest); err != nil {
		t.Fatal(err)
	}
	var s simulator
	played := map[immunoorg.Kind]bool{}
	for _, task := range manifest.Tasks {
		for _, family := range manifest.Actions.Schema.Properties["action_type"].Enum {
			s.mustReset(t, fmt.Sprintf(`{"task":%q}`, task.ID.Value))
			for _, name := range manifest.Actions.Schema.Properties[family.Value+"_action"].Enum {
				s.mustStep(t, fmt.Appendf(nil, `{"action_type":%q,"%[1]s_action":%q}`, family.Value, name.Value))
				played[s.episode.Observation().Result.Action.Kind] = true
			}
		}
	}
	if len(played) != 31 || len(manifest.Tasks) != 2 {
		t.Errorf("played %d actions in %d tasks", len(played), len(manifest.Tasks))
	}
	metrics, err := json.Marshal(s.State().(state).Metrics)
	if err != nil {
		t.Fatal(err)
	}
	for document, names := range map[string][]yaml.Node{string(metrics): manifest.Metrics, string(s.AppendObservation(nil)): manifest.Observations.Fields} {
		for _, name := range names {
			if !strings.Contains(document, `"`+name.Value+`":`) {
				t.Errorf("no %s in %.100s", name.Value, document)
			}
		}
	}
}

func TestResetsChooseAmongWorldsAndFamilies(t *testing.T) {
	companies, err := worlds.Load("../../../examples/worlds")
	if err != nil {
		t.Fatal(err)
	}
	s := simulator{worlds: companies}
	for args, want := range map[string]string{
		`{"seed":0}`: "hospital 3 standard", `{"seed":1}`: "shop 1 standard", `{"seed":0,"world":" Shop","difficulty":4}`: "shop 4 standard",
		`{"seed":0,"difficulty":2}`: "shop 2 standard", `{"seed":0,"family":"insider"}`: "shop 2 insider", `{"seed":5,` + curriculum + `}`: "shop 3 standard",
	} {
		if got := s.mustReset(t, args); fmt.Sprint(got.World, " ", got.Level, " ", got.Family) != want {
			t.Errorf("%s: %+v", args, got)
		}
	}
	s.mustReset(t, `{"seed":1,"world":"shop","actions":[{"action_type":"tactical","tactical_action":"scan_logs","target":"Storefront-2"}]}`)
	if s.episode.Observation().Result.Refusal != immunoorg.Legal {
		t.Error(string(s.episode.AppendText(nil)))
	}
	for args, want := range map[string]string{
		`{"world":"bank"}`: "has hospital, shop", `{"world":"hospital","difficulty":1}`: "level 3 only", `{"family":"x"}`: "unknown family",
		`{"family":"silo","task":"level1_single_attack","world":"shop"}`: "from level 2",
	} {
		if _, err := s.Reset([]byte(args), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", args, err)
		}
	}
}
