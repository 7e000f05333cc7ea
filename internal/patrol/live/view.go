package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/tools"
)

// A View is the containers in scope, and those that they need, at one moment. Nothing changes it.
type View struct {
	Services []*Service // in order of name
	Swept    time.Time

	byName     map[string]*Service
	elsewhere  map[string]bool // the names of the engine's other containers
	containers []docker.Container
	everything []docker.Container // but labs
}

// A Service is a container, and what can be told of it without an agent.
type Service struct {
	*docker.Container
	InScope         bool
	Needs, NeededBy []*Service

	Symptom  string // what is worth an agent's time, or nothing
	Stopped  bool   // it finished, or was stopped
	Presumed bool   // Stopped rests on an exit code that a crash can give too
	Unread   bool   // the engine did not answer for it, so this is as it was last read
}

// Find returns nil for a name that is not in view.
func (v *View) Find(name string) *Service { return v.byName[name] }

// Elsewhere reports whether a container exists, though out of view.
func (v *View) Elsewhere(name string) bool { return v.elsewhere[name] }

// Unread names the containers that the engine does not answer for.
func (v *View) Unread() error {
	var names []string
	for _, s := range v.Services {
		if s.Unread {
			names = append(names, s.Name)
		}
	}
	if names == nil {
		return nil
	}
	return fmt.Errorf("the engine does not answer for %s", strings.Join(names, ", "))
}

func newView(known map[string]*sighting, scope Scope, swept time.Time) *View {
	var all []docker.Container
	for _, seen := range known {
		if _, isLab := seen.Labels[tools.CampaignLabel]; !isLab {
			all = append(all, seen.Container)
		}
	}
	slices.SortFunc(all, func(a, b docker.Container) int { return cmp.Compare(a.Name, b.Name) })
	v := &View{Swept: swept, everything: all, byName: map[string]*Service{}, elsewhere: map[string]bool{}}
	directory, now := tools.NewDirectory(all), time.Now()
	var add func(*docker.Container) *Service
	add = func(c *docker.Container) *Service {
		if s := v.byName[c.Name]; s != nil {
			return s
		}
		s := &Service{Container: c, InScope: scope.holds(c), Unread: known[c.ID].unread}
		v.byName[c.Name] = s
		s.Symptom, s.Stopped = symptomOf(c, known[c.ID].ending, now)
		s.Presumed = s.Stopped && !surelyStopped(c, known[c.ID].ending)
		for _, name := range directory.References(c) {
			i, _ := slices.BinarySearchFunc(all, name, func(c docker.Container, name string) int { return cmp.Compare(c.Name, name) })
			needed := add(&all[i])
			s.Needs, needed.NeededBy = append(s.Needs, needed), append(needed.NeededBy, s)
		}
		return s
	}
	for i := range all {
		if scope.holds(&all[i]) {
			add(&all[i])
		}
	}
	for i := range all {
		if s := v.byName[all[i].Name]; s != nil {
			v.Services, v.containers = append(v.Services, s), append(v.containers, all[i])
		} else {
			v.elsewhere[all[i].Name] = true
		}
	}
	return v
}

// Dependants names every container that needs one, at any remove, in view or not.
func (v *View) Dependants(name string) (names []string) {
	directory, clients := tools.NewDirectory(v.everything), map[string][]string{}
	for i := range v.everything {
		for _, needed := range directory.References(&v.everything[i]) {
			clients[needed] = append(clients[needed], v.everything[i].Name)
		}
	}
	names = Reach(name, func(name string) []string { return clients[name] })[1:]
	slices.Sort(names)
	return names
}

// Reach returns a start, and all that can be reached from it.
func Reach[T comparable](start T, next func(T) []T) []T {
	found, seen := []T{start}, map[T]bool{start: true}
	for i := 0; i < len(found); i++ {
		for _, other := range next(found[i]) {
			if !seen[other] {
				seen[other], found = true, append(found, other)
			}
		}
	}
	return found
}
