package envs

import (
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/thymus-ops/thymus"
	"github.com/thymus-ops/thymus/immunoorg"
	"github.com/thymus-ops/thymus/internal/train/openenv"
)

const (
	actTool     = "act"
	observeTool = "observe"
)

var instructions = immunoorg.Instructions()

type schema = openenv.Schema

var noArguments = schema{"type": "object", "properties": schema{}}

// ImmunoOrg describes the simulator as an OpenEnv environment. Given worlds, it plays only those.
func ImmunoOrg(worlds ...*immunoorg.World) (openenv.Spec, error) {
	var about struct{ Name, Version, Description string }
	if err := yaml.Unmarshal(thymus.Manifest, &about); err != nil {
		return openenv.Spec{}, fmt.Errorf("read the manifest: %w", err)
	}
	stateSchema, err := stateSchema[state]()
	if err != nil {
		return openenv.Spec{}, fmt.Errorf("describe the state: %w", err)
	}
	return openenv.Spec{
		Name: about.Name, Version: about.Version, Description: about.Description,
		Readme: instructions + immunoorg.StepFormat, Manifest: thymus.Manifest,
		Reset: resetSchema(worlds), Action: immunoorg.ActionSchema(), Observation: observationSchema(), State: stateSchema,
		Tools: []openenv.Tool{
			{Name: actTool, Description: instructions, Input: immunoorg.ToolSchema()},
			{Name: observeTool, Description: "Show the map and the situation. Takes no time.", Input: noArguments},
		},
		Controls: []openenv.Control{{
			Name: "directive", Description: "Make the board issue a directive.", Input: schema{"directive": immunoorg.DirectiveSchema()},
		}},
		New: func() openenv.Environment { return &simulator{worlds: worlds} }, Splits: splits(),
	}, nil
}

func splits() (all []openenv.Split) {
	for _, split := range immunoorg.Splits() {
		all = append(all, openenv.Split{Name: split.Name, Size: split.Size})
	}
	return all
}

// observationSchema covers both views. OpenEnv's validator checks it with reward and done merged in.
func observationSchema() schema {
	s := immunoorg.ObservationSchema()
	properties := s["properties"].(schema)
	properties["text"] = schema{"type": "string", "description": "the text view"}
	properties["instructions"] = schema{"type": "string", "description": "the rules in brief, with the text view's first observation"}
	properties["reward"] = schema{"type": []string{"number", "null"}, "minimum": 0, "maximum": 1}
	properties["done"] = schema{"type": "boolean"}
	s["anyOf"] = []schema{{"required": s["required"]}, {"required": []string{"text"}}}
	delete(s, "required")
	return s
}

func stateSchema[State any]() (schema, error) {
	inferred, err := jsonschema.For[State](nil)
	if err != nil {
		return nil, err
	}
	// Before the first reset there is only a step count, and no id.
	inferred.Required = []string{"episode_id", "step_count"}
	inferred.Properties["episode_id"] = &jsonschema.Schema{Types: []string{"string", "null"}}
	return asSchema(inferred)
}

func asSchema(typed *jsonschema.Schema) (s schema, err error) {
	data, err := json.Marshal(typed)
	if err != nil {
		return nil, err
	}
	return s, json.Unmarshal(data, &s)
}

func resetSchema(worlds []*immunoorg.World) schema {
	var splits, families []string
	for f := range immunoorg.Family(immunoorg.Families) {
		families = append(families, f.String())
	}
	for _, split := range immunoorg.Splits() {
		splits = append(splits, split.Name)
	}
	return schema{"type": "object", "additionalProperties": false, "properties": schema{
		"seed":       schema{"type": "integer", "minimum": 0},
		"split":      schema{"enum": splits},
		"index":      schema{"type": "integer", "minimum": 0},
		"task":       schema{"enum": []string{immunoorg.SingleAttackTask, immunoorg.CurriculumTask}},
		"difficulty": schema{"type": "integer", "minimum": 1, "maximum": immunoorg.Levels},
		"family":     schema{"enum": families},
		"world":      schema{"type": "string", "description": "of those that this server was started with: " + worldNames(worlds)},
		"episode_id": schema{"type": "string", "maxLength": maxIDLength},
		"view":       schema{"enum": []string{"json", "text"}},
		"max_steps":  schema{"type": "integer", "minimum": 1},
		"actions":    schema{"type": "array", "items": schema{"type": "object"}, "description": `a prefix to replay: actions, and {"directive": NAME}`},
	}}
}
