package envs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/testneeds"
	"github.com/thymus-ops/thymus/internal/train/arena"
)

// Its vocabulary is small and it splits numbers into digits, so most tokenizers need fewer tokens.
const tokenizer = "HuggingFaceTB/SmolLM2-135M-Instruct"

func compact(t *testing.T, v any) []byte {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func countTokens(t *testing.T, texts []string) (counts []int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testneeds.Python(t, "tokenizers", "huggingface_hub", "openenv"), "testdata/count_tokens.py", tokenizer)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(compact(t, texts)), os.Stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &counts)
	}
	if err != nil {
		t.Fatal(err)
	}
	return counts
}

// conversation has the expert play through the tools, in ChatML. It starts with their schemas and the instructions.
func conversation(t *testing.T, level, index int) (whole string, views []string) {
	t.Helper()
	spec, err := ImmunoOrg()
	s := new(simulator)
	if err == nil {
		_, err = s.Reset(fmt.Appendf(nil, `{"split":"test","index":%d,"difficulty":%d}`, index, level), "")
	}
	if err != nil {
		t.Fatal(err)
	}
	var chat strings.Builder
	say := func(role, text string) { chat.WriteString("<|im_start|>" + role + "\n" + text + "<|im_end|>\n") }
	say("system", string(compact(t, spec.Tools)))
	say("user", string(s.episode.AppendBriefing(nil)))
	for expert, o := new(arena.Expert), s.episode.Observation(); !o.Done; {
		a := expert.Act(o)
		var arguments map[string]any
		if err := json.Unmarshal(o.AppendAction(nil, a), &arguments); err != nil {
			t.Fatal(err)
		}
		delete(arguments, "action_type")
		delete(arguments, a.Kind.Type().String()+"_action")
		arguments["action"] = a.Kind.String()
		view, _, err := s.Call(actTool, compact(t, arguments))
		if err != nil {
			t.Fatal(err)
		}
		say("assistant", string(compact(t, map[string]any{"name": actTool, "arguments": arguments})))
		say("tool", view)
		views = append(views, view)
	}
	return chat.String(), views
}

func TestEpisodesFitInAContext(t *testing.T) {
	countTokens(t, []string{}) // which skips before the work, where it must
	for level, context := range map[int]int{1: 4096, 4: 32768} {
		var chats, views []string
		steps := 0
		for index := range 1000 {
			chat, seen := conversation(t, level, index)
			chats, views, steps = append(chats, chat), append(views, strings.Join(seen, "")), steps+len(seen)
		}
		sizes, viewed := slices.Sorted(slices.Values(countTokens(t, chats))), 0
		for _, n := range countTokens(t, views) {
			viewed += n
		}
		t.Logf("level %d: %d tokens a view; an episode has %d at the median, %d at p95, %d at p99, and %d at most", level, viewed/steps, sizes[500], sizes[950], sizes[990], sizes[999])
		if viewed > 300*steps || sizes[999] > context {
			t.Errorf("level %d is over its budget", level)
		}
	}
}
