package scenario

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// A RunID names a run, and through its token the lab's objects.
type RunID string

// Token returns the run's short name.
func (id RunID) Token() string { return fmt.Sprintf("%x", sha256.Sum256([]byte("run\x00"+id)))[:12] }

// Render fills in a template of a resource.
func (r *Resource) Render(template string, run RunID) string {
	return strings.NewReplacer("${run_id}", string(run), "${run_token}", run.Token(), "${alias}", r.Alias).Replace(template)
}

func (r *Resource) nameTemplate() string {
	return strings.ReplaceAll(cmp.Or(r.Name, "${alias}-${run_token}"), "${alias}", r.Alias)
}

// ContainerName returns the resource's name in a run.
func (r *Resource) ContainerName(run RunID) string { return r.Render(r.nameTemplate(), run) }

var telltales = []string{"faulty", "broken", "failing", "unhealthy", "healthy", "culprit", "victim", "decoy"}

// Telltale returns a word in a container's name or labels that says what part it plays, or nothing.
func (s *Scenario) Telltale() string {
	for _, r := range s.Vary("", 0).Resources {
		text := strings.Join(append(slices.Sorted(maps.Values(r.Labels)), r.nameTemplate()), " ")
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if slices.Contains(telltales, word) {
				return word
			}
		}
	}
	return ""
}
