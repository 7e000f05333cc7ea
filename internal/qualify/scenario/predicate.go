package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Predicate is a claim about the lab that Docker can settle.
type Predicate struct {
	Probe    string          `json:"probe"`
	Target   string          `json:"target"`
	Operator string          `json:"operator"`
	Value    json.RawMessage `json:"value"`
	Timeout  Duration        `json:"timeout,omitempty"`
}

// The probes.
const (
	ProbeExists       = "docker.exists"
	ProbeStatus       = "docker.status"
	ProbeRunning      = "docker.running"
	ProbeExitCode     = "docker.exit_code"
	ProbeHealth       = "docker.health"
	ProbeRestartCount = "docker.restart_count"
	ProbeAttached     = "docker.network_attached"
	ProbeInventory    = "inventory.same_as_pre"
)

var truthValues = []string{"true", "false"}

// probeValues lists what each probe can answer, or nil for any number.
var probeValues = map[string][]string{
	ProbeExists: truthValues, ProbeRunning: truthValues, ProbeAttached: truthValues, ProbeInventory: truthValues,
	ProbeExitCode: nil, ProbeRestartCount: nil,
	ProbeStatus: {"created", "running", "paused", "restarting", "removing", "exited", "dead"},
	ProbeHealth: {"", "starting", "healthy", "unhealthy"},
}

var orderings = map[string]func(observed, wanted float64) bool{
	"gt":  func(a, b float64) bool { return a > b },
	"gte": func(a, b float64) bool { return a >= b },
	"lt":  func(a, b float64) bool { return a < b },
	"lte": func(a, b float64) bool { return a <= b },
}

var operators = []string{"eq", "not_eq", "gt", "gte", "lt", "lte", "in"}

// wanted returns the printed form of the value, or of each member of a list.
func (p *Predicate) wanted() (values []string, isList bool) {
	var v any
	if json.Unmarshal(p.Value, &v) != nil || v == nil {
		return nil, false
	}
	members, isList := v.([]any)
	if !isList {
		members = []any{v}
	}
	for _, member := range members {
		if n, ok := member.(float64); ok {
			member = strconv.FormatFloat(n, 'f', -1, 64)
		}
		values = append(values, fmt.Sprint(member))
	}
	return values, isList
}

// Patience returns how long the predicate is awaited.
func (p *Predicate) Patience() time.Duration { return p.Timeout.Or(30 * time.Second) }

// Holds reports whether a valid predicate is true of what its probe observed.
func (p *Predicate) Holds(observed string) bool {
	wanted, _ := p.wanted()
	if ordered := orderings[p.Operator]; ordered != nil {
		a, errA := strconv.ParseFloat(observed, 64)
		b, errB := strconv.ParseFloat(wanted[0], 64)
		return errA == nil && errB == nil && ordered(a, b)
	}
	return slices.Contains(wanted, observed) != (p.Operator == "not_eq")
}

func (p Predicate) String() string {
	return fmt.Sprintf("%s of %s %s %s", p.Probe, p.Target, p.Operator, p.Value)
}

// OneOf is the format's test of a value against a list: equal but for letter case and outer spaces.
func OneOf(value string, accepted []string) bool {
	return slices.ContainsFunc(accepted, func(a string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(value)) })
}

// Contains is the format's test of a text for a term: a substring but for letter case.
func Contains(text, term string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(term))
}
