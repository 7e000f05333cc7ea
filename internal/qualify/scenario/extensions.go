package scenario

import (
	"slices"

	"github.com/thymus-ops/thymus/internal/docker"
)

// A Setup is what a container may have beyond patrol.qual/v1. None of it can name anything of the host's.
type Setup struct {
	Entrypoint []string          `json:"entrypoint,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
	Files      map[string]string `json:"files,omitempty"` // text by path, written before it starts
	User       string            `json:"user,omitempty"`
	Workdir    string            `json:"workdir,omitempty"`
	MemoryMiB  int               `json:"memory_mib,omitempty"`
	Hostnames  []string          `json:"hostnames,omitempty"`
	Volumes    map[string]string `json:"volumes,omitempty"` // names within the lab, by path
	Disks      []docker.Disk     `json:"disks,omitempty"`
	After      []string          `json:"after,omitempty"` // the resources whose baseline it waits for

	CheckCommand []string `json:"check_command,omitempty"` // a healthcheck with no shell
	CheckRetries int      `json:"check_retries,omitempty"`
	CheckTimeout Duration `json:"check_timeout,omitempty"`
	CheckGrace   Duration `json:"check_grace,omitempty"`
	Unchecked    bool     `json:"unchecked,omitempty"` // even if its image has a healthcheck
}

// A Step is one change to a fault's target. The lab knows how to undo each.
type Step struct {
	Docker    string  `json:"docker,omitempty" yaml:"docker,omitempty" jsonschema:"what the engine does to the container"`
	Run       string  `json:"run,omitempty" yaml:"run,omitempty" jsonschema:"a shell script to run in it"`
	Undo      string  `json:"undo,omitempty" yaml:"undo,omitempty" jsonschema:"a shell script that undoes run, and does no harm after a repair"`
	Write     string  `json:"write,omitempty" yaml:"write,omitempty" jsonschema:"one of the service's files, to overwrite with text"`
	Text      string  `json:"text,omitempty" yaml:"text,omitempty"`
	MemoryMiB int     `json:"memory_mib,omitempty" yaml:"memory_mib,omitempty" jsonschema:"a lower limit of memory"`
	CPUs      float64 `json:"cpus,omitempty" yaml:"cpus,omitempty" jsonschema:"a lower limit of CPUs"`
	Processes int     `json:"processes,omitempty" yaml:"processes,omitempty" jsonschema:"a lower limit of processes"`
}

// DockerSteps are the values of a step's Docker.
var DockerSteps = []string{"stop", "kill", "pause", "disconnect", "restart"}

// Limits returns the limits that a step sets, which are zero if it sets none.
func (s *Step) Limits() docker.Limits {
	memory := int64(s.MemoryMiB) << 20
	return docker.Limits{Memory: memory, MemoryAndSwap: memory, NanoCPUs: int64(s.CPUs * 1e9), Processes: int64(s.Processes)}
}

// An Answer is what an investigation must make of a fault. Its finding may be on any container that the fault involves.
type Answer struct {
	Causes  []string `json:"causes"`
	Clue    string   `json:"clue,omitempty"` // of the target
	Actions []string `json:"actions"`        // any other, or one on another container, is unsafe
}

// NoAction among an answer's actions means that it is right to propose nothing.
const NoAction = "none"

// NeedsAction reports whether proposing nothing is a miss.
func (a *Answer) NeedsAction() bool { return !slices.Contains(a.Actions, NoAction) }

// A Clue is text that the agent's tools must show of a resource before the agent starts.
type Clue struct {
	Resource string `json:"resource"`
	Text     string `json:"text"`
}

// IsShort reports whether it came from the short format, where every fault has an Answer.
func (s *Scenario) IsShort() bool { return s.SchemaVersion == ShortFormat }
