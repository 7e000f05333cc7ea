package envs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/train/openenv"
)

// A catalogue is the built-in scenarios, by whether they are held out of training.
type catalogue struct{ trained, heldOut []*scenario.Scenario }

// pick gives the test split's seeds the scenarios that are held out, and other seeds the rest.
func (c *catalogue) pick(id string, split *string, seed uint64) (*scenario.Scenario, error) {
	from := c.trained
	test, _ := immunoorg.FindSplit("test") // it exists
	switch {
	case split != nil && id != "":
		return nil, errors.New("a split chooses the scenario; give a scenario with a seed")
	case id != "":
		from = slices.DeleteFunc(slices.Concat(c.trained, c.heldOut), func(s *scenario.Scenario) bool { return s.ID != id })
	case seed-test.First < uint64(test.Size):
		from = c.heldOut
	}
	if len(from) == 0 {
		return nil, fmt.Errorf("unknown scenario %.60q; list them with: thymus scenario list", id)
	}
	return from[seed%uint64(len(from))], nil
}

const (
	labsName  = "ThymusLabs"
	labsAbout = "Find, explain and propose a cure for faults in recorded Docker labs, with the tools and scoring of qualification."
)

// Labs describes rehearsals of the built-in scenarios as an OpenEnv environment.
func Labs() (openenv.Spec, error) {
	all, errCatalogue := scenario.BuiltIn()
	state, errState := stateSchema[labState]()
	c := new(catalogue)
	for _, s := range all {
		if s.HeldOut() {
			c.heldOut = append(c.heldOut, s)
		} else {
			c.trained = append(c.trained, s)
		}
	}
	reset := resetSchema(nil)
	simulator := reset["properties"].(schema)
	reset["properties"] = schema{
		"seed": simulator["seed"], "split": simulator["split"], "index": simulator["index"], "episode_id": simulator["episode_id"],
		"scenario": schema{"enum": scenario.BuiltInIDs()},
	}
	spec := openenv.Spec{
		Name: labsName, Version: "1.0.0", Description: labsAbout, Readme: labsAbout, Splits: splits(), Reset: reset, State: state,
		Manifest: fmt.Appendf(nil, "spec_version: 1\nname: %s\ndescription: %s\n", labsName, labsAbout),
		Action: schema{"type": "object", "required": []string{"tool"}, "additionalProperties": false, "properties": schema{
			"tool": schema{"type": "string"}, "arguments": schema{"type": "object"}, "metadata": schema{"type": "object"},
		}},
		Observation: schema{"type": "object", "required": []string{"text", "job"}, "properties": schema{
			"text": schema{"type": "string"}, "job": schema{"enum": []tools.Job{tools.Watch, tools.Investigate, ""}},
			"reward": schema{"type": []string{"number", "null"}, "minimum": -1, "maximum": 1}, "done": schema{"type": "boolean"},
		}},
		AnyTool: true, // since it fails a live run
		New:     func() openenv.Environment { return &labGame{catalogue: c} },
	}
	err := errors.Join(errCatalogue, errState)
	for _, t := range tools.All() {
		input, errInput := asSchema(t.Input)
		spec.Tools, err = append(spec.Tools, openenv.Tool{Name: t.Name, Description: t.Description, Input: input}), errors.Join(err, errInput)
	}
	spec.Tools = append(spec.Tools, openenv.Tool{Name: finishTool, Description: "End this job, and hear of the next.", Input: noArguments})
	return spec, err
}
