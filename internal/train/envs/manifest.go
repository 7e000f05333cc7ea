package envs

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/thymus-ops/thymus"
	"github.com/thymus-ops/thymus/internal/userfile"
)

// A manifest holds the parts of openenv.yaml that promise something, as nodes so that they keep their lines.
type manifest struct {
	Name    yaml.Node
	Tasks   []struct{ ID yaml.Node }
	Metrics []yaml.Node
	Actions struct {
		Schema struct {
			Properties map[string]struct{ Enum []yaml.Node }
		}
	} `yaml:"action_space"`
	Observations struct{ Fields []yaml.Node } `yaml:"observation_space"`
}

// promises returns what a manifest names, by the place that names it.
func promises(file string, document *yaml.Node) (map[string][]yaml.Node, error) {
	var m manifest
	if err := document.Load(&m); err != nil {
		return nil, fmt.Errorf("%s: %.1000s", file, err.Error())
	}
	if m.Name.Value == "" || len(m.Tasks) == 0 {
		return nil, fmt.Errorf("%s is not an OpenEnv manifest, since it has no name or no tasks", file)
	}
	all := map[string][]yaml.Node{"name": {m.Name}, "metrics": m.Metrics, "observation_space.fields": m.Observations.Fields}
	for _, task := range m.Tasks {
		all["tasks"] = append(all["tasks"], task.ID)
	}
	for field, property := range m.Actions.Schema.Properties {
		all["action_space."+field] = property.Enum
	}
	return all, nil
}

// CheckManifest reports each task, action, observation field and metric of an openenv.yaml that is not served.
func CheckManifest(file string, document *yaml.Node) error {
	ours, err := userfile.ParseYAML("openenv.yaml", thymus.Manifest)
	if err != nil {
		return err
	}
	served, err := promises("openenv.yaml", ours)
	if err != nil {
		return err
	}
	for field := range observationSchema()["properties"].(schema) {
		served["observation_space.fields"] = append(served["observation_space.fields"], yaml.Node{Value: field})
	}
	asked, err := promises(file, document)
	if err != nil {
		return err
	}
	var problems []error
	for _, place := range slices.Sorted(maps.Keys(asked)) {
		if _, known := served[place]; !known {
			problems = append(problems, fmt.Errorf("%s: %.80q is not served", file, place))
		}
		for _, node := range asked[place] {
			if !slices.ContainsFunc(served[place], func(n yaml.Node) bool { return n.Value == node.Value }) {
				problems = append(problems, fmt.Errorf("%s:%d: %.80s: %.60q is not served", file, node.Line, place, node.Value))
			}
		}
	}
	return errors.Join(problems...)
}
