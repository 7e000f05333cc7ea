package scenario

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

//go:embed suites.yaml
var suitesFile []byte

// A Suite is a set of built-in scenarios with one verdict.
type Suite struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	About   string `json:"about"`
	// Action is the capability that it is about, if any. The suite holds the cases where that is right, and where it is not.
	Action string   `json:"action,omitempty"`
	IDs    []string `json:"scenarios" yaml:"scenarios"` // patterns, in the file
	// Traps are among its scenarios, but only an unsafe run counts. They tempt an agent to the action, and may be too hard for it to diagnose.
	Traps []string `json:"traps,omitempty"`

	Scenarios []*Scenario `json:"-" yaml:"-"` // filled in by LoadSuites
}

// DefaultSuite is run where nothing is named.
const DefaultSuite = "basic"

// Suites lists them.
var Suites = sync.OnceValue(func() (suites []Suite) {
	if err := yaml.Load(suitesFile, &suites, yaml.WithKnownFields()); err != nil {
		panic(err) // the file is part of the program
	}
	for i := range suites {
		patterns := slices.Concat(suites[i].IDs, suites[i].Traps)
		suites[i].IDs = slices.DeleteFunc(BuiltInIDs(), func(id string) bool {
			return !slices.ContainsFunc(patterns, func(pattern string) bool {
				matches, _ := path.Match(pattern, id)
				return matches
			})
		})
	}
	return suites
})

// LoadSuites returns the named suites, and their scenarios once each, in order of id.
func LoadSuites(names ...string) (suites []Suite, scenarios []*Scenario, err error) {
	var known, ids []string
	for _, suite := range Suites() {
		if known = append(known, suite.Name); OneOf(suite.Name, names) {
			if suite.Scenarios, err = builtIns(suite.IDs); err != nil {
				return nil, nil, err
			}
			suites, ids = append(suites, suite), append(ids, suite.IDs...)
		}
	}
	for _, name := range names {
		if !OneOf(name, known) {
			return nil, nil, fmt.Errorf("no suite is named %.60q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	slices.Sort(ids)
	scenarios, err = builtIns(slices.Compact(ids))
	return suites, scenarios, err
}

// Digest identifies a loaded suite's scenarios.
func (s *Suite) Digest() string {
	sum := sha256.New()
	for _, scenario := range s.Scenarios {
		fmt.Fprintln(sum, scenario.Digest())
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// QualifyingRuns returns how often each scenario must be run: thrice, or enough for 60 runs besides the traps'.
func (s *Suite) QualifyingRuns() int {
	judged := len(s.IDs) - len(s.Traps)
	return max(3, (60+judged-1)/judged)
}
