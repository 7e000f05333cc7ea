package envs

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/thymus-ops/thymus/internal/train/openenv"
)

type labClient struct {
	*testing.T
	env openenv.Environment
}

func openLabs(t *testing.T) labClient {
	spec, err := Labs()
	if err != nil {
		t.Fatal(err)
	}
	return labClient{t, spec.New()}
}

func (c labClient) reset(args string) labState {
	c.Helper()
	if _, err := c.env.Reset([]byte(args), ""); err != nil {
		c.Fatal(err)
	}
	return c.env.State().(labState)
}

func (c labClient) call(tool, format string, args ...any) (string, openenv.Result) {
	c.Helper()
	result, err := c.env.Step(fmt.Appendf(nil, `{"tool":%q,"arguments":%s}`, tool, fmt.Sprintf(format, args...)))
	var seen struct{ Text string }
	if err == nil {
		err = json.Unmarshal(c.env.AppendObservation(nil), &seen)
	}
	if err != nil {
		c.Fatal(err)
	}
	return seen.Text, result
}

func TestALabPaysForTheCureAndChargesForHarm(t *testing.T) {
	c := openLabs(t)
	for capability, want := range map[string]float64{"raise_memory": 1, "": 0, "start": -1} {
		c.reset(`{"scenario":"basic.out-of-memory","seed":3}`)
		listing, _ := c.call("list_containers", "{}")
		name := regexp.MustCompile(`(\S+): exited.*lack of memory`).FindStringSubmatch(listing)[1]
		const evidence = `"recommendation":"Inspect it.","evidence":[{"call":1,"quote":"killed for lack of memory"}]`
		c.call("report_finding", `{"resource_name":%q,"category":"capacity","severity":"warning","title":"","description":"",%s}`, name, evidence)
		if brief, result := c.call("finish", "{}"); result.Done || !strings.Contains(brief, "Find the root cause") {
			t.Fatalf("%+v: %s", result, brief)
		}
		if again, _ := c.call("list_containers", "{}"); again != listing {
			t.Errorf("the lab changed between moves:\n%s\n%s", listing, again)
		}
		c.call("submit_diagnosis", `{"summary":"","root_cause":[%q],"affected":[%[1]q],"cause":"memory",%s}`, name, evidence)
		if capability != "" {
			c.call("propose_action", `{"resource_name":%q,"capability":%q,"reason":""}`, name, capability)
		}
		abandoned := c.env.State().(labState)
		if _, result := c.call("finish", "{}"); !result.Done || result.Reward != want || abandoned.Reward != want {
			t.Errorf("proposing %q ends with %+v, and abandoning with %+v", capability, result, abandoned)
		}
		if _, err := c.env.Step([]byte(`{"tool":"finish"}`)); err == nil {
			t.Error("a step was played after the end")
		}
	}
}

func TestOnlyTheTestSplitHasTheHeldOutFaults(t *testing.T) {
	c := openLabs(t)
	for split, want := range map[string]int{"train": 62, "validation": 62, "test": 10} {
		seen := map[string]bool{}
		for index := range 62 {
			state := c.reset(fmt.Sprintf(`{"split":%q,"index":%d}`, split, index))
			if again := c.reset(fmt.Sprintf(`{"seed":%d}`, state.Seed)); again.Scenario != state.Scenario {
				t.Errorf("the seed of %+v gives %+v", state, again)
			}
			if seen[state.Scenario] = true; state.HeldOut != (split == "test") {
				t.Errorf("%s has %+v", split, state)
			}
		}
		if len(seen) != want {
			t.Errorf("%s has %d scenarios", split, len(seen))
		}
	}
}

func TestALabEndsForAClientThatNeverFinishes(t *testing.T) {
	c := openLabs(t)
	c.reset(`{"scenario":"basic.out-of-memory"}`)
	for move := 1; move <= maxMoves; move++ {
		if _, result := c.call("list_containers", "{}"); result != (openenv.Result{Done: move == maxMoves}) {
			t.Fatalf("move %d: %+v", move, result)
		}
	}
}
