package scenario

import (
	"embed"
	"fmt"
	"strings"
)

//go:embed catalogue/*.yaml
var catalogue embed.FS

// Starter is a short scenario to begin one's own from.
//
//go:embed starter.yaml
var Starter string

// BuiltInIDs lists the catalogue, in order.
func BuiltInIDs() (ids []string) {
	entries, _ := catalogue.ReadDir("catalogue") // it is embedded
	for _, entry := range entries {
		ids = append(ids, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return ids
}

// BuiltIn returns the catalogue.
func BuiltIn() ([]*Scenario, error) { return builtIns(BuiltInIDs()) }

func builtIns(ids []string) (all []*Scenario, err error) {
	all = make([]*Scenario, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		all[i], err = builtIn(ids[i])
	}
	return all, err
}

// Tier returns that of a built-in scenario, which starts its id.
func Tier(id string) string {
	tier, _, _ := strings.Cut(id, ".")
	return tier
}

// Source returns the file of a built-in scenario.
func Source(id string) ([]byte, error) {
	data, err := catalogue.ReadFile("catalogue/" + id + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("%s is no built-in scenario; list those with: thymus scenario list", id)
	}
	return data, nil
}

func builtIn(id string) (*Scenario, error) {
	data, err := Source(id)
	if err != nil {
		return nil, fmt.Errorf("no such file or folder, and %w", err)
	}
	return Parse(id+".yaml", data)
}
