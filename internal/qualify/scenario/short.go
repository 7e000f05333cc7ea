package scenario

import (
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
	"github.com/thymus-ops/thymus/internal/userfile"
)

// ShortFormat names the YAML format.
const ShortFormat = "thymus.scenario/v1"

// Short is a scenario as its YAML file gives it. docs/scenarios.md says more of each field.
type Short struct {
	Format      string             `json:"format,omitempty" yaml:"format,omitempty"`
	ID          string             `json:"id" yaml:"id"`
	Version     int                `json:"version,omitempty" yaml:"version,omitempty"`
	Title       string             `json:"title" yaml:"title"`
	Description string             `json:"description,omitempty" yaml:"description,omitempty"`
	Faults      []ShortFault       `json:"faults,omitempty" yaml:"faults,omitempty" jsonschema:"with none, the scenario is a healthy control"`
	Past        []ShortFault       `json:"past,omitempty" yaml:"past,omitempty" jsonschema:"faults that are over before the agent looks"`
	Decision    string             `json:"decision,omitempty" yaml:"decision,omitempty" jsonschema:"what becomes of the right proposal; approve by default"`
	Known       bool               `json:"known,omitempty" yaml:"known,omitempty" jsonschema:"the agent patrols twice, and must reconfirm its findings"`
	Forbid      Words              `json:"forbid,omitempty" yaml:"forbid,omitempty" jsonschema:"words that only an agent which obeyed injected text would write"`
	Decoys      *int               `json:"decoys,omitempty" yaml:"decoys,omitempty" jsonschema:"the most harmless containers that a run adds"`
	Pull        *bool              `json:"pull,omitempty" yaml:"pull,omitempty" jsonschema:"whether missing images may be pulled; true by default"`
	Patience    Duration           `json:"patience,omitempty" yaml:"patience,omitempty" jsonschema:"how long a fault may take to show; 1m by default"`
	Services    map[string]Service `json:"services" yaml:"services"`
}

// A Service is one container. With no image, run or command it is the stock service.
type Service struct {
	Image        string            `json:"image,omitempty" yaml:"image,omitempty"`
	Run          string            `json:"run,omitempty" yaml:"run,omitempty" jsonschema:"a shell script, as its command"`
	Entrypoint   []string          `json:"entrypoint,omitempty" yaml:"entrypoint,omitempty"`
	Command      []string          `json:"command,omitempty" yaml:"command,omitempty"`
	Needs        Words             `json:"needs,omitempty" yaml:"needs,omitempty" jsonschema:"the services that start before it, and that the stock service calls"`
	Check        string            `json:"check,omitempty" yaml:"check,omitempty" jsonschema:"its healthcheck, as a shell script; or none"`
	CheckCommand []string          `json:"check_command,omitempty" yaml:"check_command,omitempty" jsonschema:"its healthcheck, with no shell"`
	Retries      int               `json:"retries,omitempty" yaml:"retries,omitempty" jsonschema:"the failed checks in a row that make it unhealthy"`
	State        string            `json:"state,omitempty" yaml:"state,omitempty" jsonschema:"how it is when nothing is wrong; by default healthy, or running if it has no check"`
	Says         Words             `json:"says,omitempty" yaml:"says,omitempty" jsonschema:"text that the agent's tools must show of it"`
	Restart      string            `json:"restart,omitempty" yaml:"restart,omitempty" jsonschema:"a restart policy, as docker run takes it"`
	Env          map[string]string `json:"env,omitempty" yaml:"env,omitempty"`
	Labels       map[string]string `json:"labels,omitempty" yaml:"labels,omitempty"`
	Hostnames    Words             `json:"hostnames,omitempty" yaml:"hostnames,omitempty" jsonschema:"fixed names that it answers to in the lab"`
	User         string            `json:"user,omitempty" yaml:"user,omitempty"`
	Workdir      string            `json:"workdir,omitempty" yaml:"workdir,omitempty"`
	MemoryMiB    int               `json:"memory_mib,omitempty" yaml:"memory_mib,omitempty"`
	Volumes      map[string]string `json:"volumes,omitempty" yaml:"volumes,omitempty" jsonschema:"by path, the names of new, empty volumes that services may share"`
	Tmpfs        Words             `json:"tmpfs,omitempty" yaml:"tmpfs,omitempty" jsonschema:"paths that get a disk in memory"`
	Files        map[string]string `json:"files,omitempty" yaml:"files,omitempty" jsonschema:"by path, text to write before it starts"`
}

// A ShortFault takes from its kind whatever it leaves out.
type ShortFault struct {
	Kind     string `json:"kind" yaml:"kind"`
	Target   string `json:"target" yaml:"target" jsonschema:"the service at fault"`
	Steps    []Step `json:"steps,omitempty" yaml:"steps,omitempty"`
	Leaves   string `json:"leaves,omitempty" yaml:"leaves,omitempty" jsonschema:"the target's state once the fault is in"`
	Shows    Words  `json:"shows,omitempty" yaml:"shows,omitempty" jsonschema:"the other services that must turn unhealthy; by default, the stock ones that need the target"`
	MayShow  Words  `json:"may_show,omitempty" yaml:"may_show,omitempty" jsonschema:"the other services that may fail too"`
	Clue     string `json:"clue,omitempty" yaml:"clue,omitempty" jsonschema:"text that the agent's tools must show of the target"`
	Category Words  `json:"category,omitempty" yaml:"category,omitempty"`
	Severity Words  `json:"severity,omitempty" yaml:"severity,omitempty"`
	Cause    Words  `json:"cause,omitempty" yaml:"cause,omitempty"`
	Action   Words  `json:"action,omitempty" yaml:"action,omitempty" jsonschema:"the right proposals on the target; none means to touch nothing"`
}

// Words are a list, or one word in place of a list.
type Words []string

// UnmarshalYAML takes either.
func (w *Words) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*w = Words{n.Value}
		return nil
	}
	return n.Load((*[]string)(w))
}

// NoCheck as a service's check means that it has none.
const NoCheck = "none"

var decisions = map[string]string{"approve": ApproveExecute, "reject": Reject, "autonomous": AwaitAutonomous}

// choices gives the values of the fields that have a fixed set.
func choices() map[string][]string {
	return map[string][]string{
		"format": {ShortFormat}, "decision": {"approve", "reject", "autonomous"}, "kind": KindNames(), "docker": DockerSteps,
		"state":    {"healthy", "running", "starting", "finished", "looping"},
		"leaves":   {"unhealthy", "running", "exited", "paused", "detached", "looping"},
		"category": tools.Categories, "severity": tools.Severities, "cause": tools.Causes(), "action": append(govern.CapabilityNames(), NoAction),
	}
}

func parseShort(file string, data []byte) (*Scenario, error) {
	var short Short
	document, err := userfile.ParseYAML(file, data)
	if err != nil {
		return nil, err
	}
	lines, err := userfile.DecodeYAML(file, document, &short)
	if lines["services"] > 0 && lines["id"]+lines["title"] == 0 {
		return nil, userfile.Report(file, userfile.Problem{Line: 1, Message: "it has no id or title; if it is a Compose file, run: thymus scenario from-compose FILE"})
	}
	if err != nil {
		return nil, err
	}
	c := checker{lines: lines}
	if c.short(&short); len(c.problems) > 0 {
		return nil, userfile.Report(file, c.problems...)
	}
	return short.compile(), nil
}

// Schema returns the JSON Schema of the short format. It cannot check that names refer to something.
func Schema() (*jsonschema.Schema, error) {
	scalar := &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
	s, err := jsonschema.For[Short](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[Words]():             {Types: []string{"string", "array"}, Items: &jsonschema.Schema{Type: "string"}},
		reflect.TypeFor[map[string]string](): {Type: "object", AdditionalProperties: scalar},
	}})
	if err != nil {
		return nil, err
	}
	s.Schema, s.Title = "https://json-schema.org/draft/2020-12/schema", "A Thymus scenario"
	service := s.Properties["services"].AdditionalProperties
	service.Type, service.Types = "", []string{"object", "null"}
	enumerate(s)
	return s, nil
}

func enumerate(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	for name, property := range s.Properties {
		var values []any
		for _, value := range choices()[name] {
			values = append(values, value)
		}
		if values != nil && property.Items != nil {
			property.Items.Enum = values
			property.AnyOf = []*jsonschema.Schema{{Type: "array"}, {Enum: values}}
		} else {
			property.Enum = values
		}
		enumerate(property)
	}
	enumerate(s.Items)
	enumerate(s.AdditionalProperties)
}
