package live

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// The labels that a service's owner may set.
const (
	PatrolLabel   = tools.OwnLabels + "patrol"   // "off" keeps it out of every scope
	AutonomyLabel = tools.OwnLabels + "autonomy" // the capabilities that may be used on it with nobody's approval
)

// A Scope chooses containers: those in any of the projects that have all of the labels. The zero Scope is the whole host.
type Scope struct {
	Projects []string
	Labels   []string // KEY, or KEY=VALUE
}

// Check refuses what an unset shell variable leaves behind.
func (s Scope) Check() error {
	for _, text := range slices.Concat(s.Projects, s.Labels) {
		if key, _, _ := strings.Cut(text, "="); strings.TrimSpace(key) == "" {
			return fmt.Errorf("%q names no project or label; give --project NAME, --label KEY or --label KEY=VALUE", text)
		}
	}
	return nil
}

func (s Scope) String() string {
	text := "every container"
	if len(s.Projects) > 0 {
		text += " of " + strings.Join(s.Projects, " or ")
	}
	if len(s.Labels) > 0 {
		text += " with the label " + strings.Join(s.Labels, " and ")
	}
	return text
}

// Unmatched fails if a project or label was named and nothing has it, as after a typing error.
func (s Scope) Unmatched(v *View) error {
	if len(s.Projects)+len(s.Labels) == 0 || len(v.Services) > 0 {
		return nil
	}
	return fmt.Errorf("its scope is %s, and there is none", s)
}

func is(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(strings.TrimSpace(text), strings.TrimSpace(word)) })
}

func (s Scope) holds(c *docker.Container) bool {
	if is(c.Labels[PatrolLabel], "off", "false", "no", "0") || len(s.Projects) > 0 && !is(c.Labels[docker.ProjectLabel], s.Projects...) {
		return false
	}
	return !slices.ContainsFunc(s.Labels, func(label string) bool {
		key, want, hasValue := strings.Cut(label, "=")
		value, found := c.Labels[strings.TrimSpace(key)]
		return !found || hasValue && !is(value, want)
	})
}

// Allows reports whether a service has opted in to a capability.
func (s *Service) Allows(capability string) bool {
	named := strings.FieldsFunc(s.Labels[AutonomyLabel], func(r rune) bool { return r == ',' || r == ' ' })
	return s.InScope && (is(capability, named...) || is("all", named...))
}
