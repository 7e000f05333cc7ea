package tools

import (
	"slices"
	"strings"
	"unicode"

	"github.com/thymus-ops/thymus/internal/docker"
)

// A Directory finds containers by the names that they answer to.
type Directory map[string][]*docker.Container

// NewDirectory lists some containers.
func NewDirectory(all []docker.Container) Directory {
	d := Directory{}
	for i := range all {
		for _, name := range append([]string{all[i].Name}, all[i].Aliases...) {
			d[name] = append(d[name], &all[i])
		}
	}
	return d
}

// References returns, in order, the other containers whose names a container uses as whole words.
func (d Directory) References(c *docker.Container) (names []string) {
	text, jobs := slices.Concat(c.Command, c.Env), map[string]bool{}
	for dependency := range strings.SplitSeq(c.Labels[docker.DependsOnLabel], ",") {
		// A job that had to finish first, such as a migration, is meant to be stopped.
		service, condition, _ := strings.Cut(dependency, ":")
		text, jobs[service] = append(text, service), strings.HasPrefix(condition, "service_completed")
	}
	if c.Healthcheck != nil {
		text = append(text, c.Healthcheck.Exec)
	}
	for word := range strings.FieldsFuncSeq(strings.Join(text, " "), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}) {
		for _, other := range d[word] {
			// A replica that names its own service does not need its twins.
			isTwin := word != other.Name && slices.Contains(c.Aliases, word)
			if other.ID != c.ID && !isTwin && !jobs[word] && mayMeet(c, other) {
				names = append(names, other.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// mayMeet keeps one project's "db" from being taken for another's.
func mayMeet(a, b *docker.Container) bool {
	ofA, ofB := networksOf(a), networksOf(b)
	return len(ofA) == 0 || len(ofB) == 0 || slices.ContainsFunc(ofA, func(name string) bool { return slices.Contains(ofB, name) })
}

func networksOf(c *docker.Container) []string {
	if c.Detached() {
		return []string{c.HomeNetwork}
	}
	return c.Networks
}
