package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/docker"
	"github.com/thymus-ops/thymus/internal/patrol/agent"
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

// An ending is what events showed of how a container last stopped.
type ending int

const (
	unseen ending = iota
	asked
	unasked
)

// staleAfter is when a failed container is only somebody's leftover.
const staleAfter = 24 * time.Hour

// symptomOf only decides when to call the agent, whichever that is. What is wrong is for the agent to say.
func symptomOf(c *docker.Container, how ending, now time.Time) (symptom string, stopped bool) {
	switch {
	case c.Status == "exited" && wasStopped(c, how):
		return "", true
	case c.Status == "exited" && now.Sub(c.FinishedAt) > staleAfter && c.StartError == "":
		return "", false
	case c.Status == "exited" || c.Status == "dead":
		return fmt.Sprintf("%s with code %d", c.Status, c.ExitCode), false
	case c.Status == "created" && c.StartError != "" && now.Sub(c.CreatedAt) < staleAfter:
		return "unable to start", false
	case c.Status == "paused":
		return "paused", false
	case c.Running && c.RecentRestarts(now) >= agent.LoopingFrom:
		return "in a restart loop", false
	case c.Status != "running":
		return "", false
	case c.Detached():
		return "on no network", false
	case c.Health == "unhealthy":
		return "unhealthy", false
	case c.Flapping():
		return "flapping", false
	}
	return "", false
}

func wasStopped(c *docker.Container, how ending) bool {
	return c.StartError == "" && (surelyStopped(c, how) || how == unseen && !c.OOMKilled && c.Signalled())
}

func surelyStopped(c *docker.Container, how ending) bool {
	wouldBeRestarted := c.RestartPolicy == "always" || c.RestartPolicy == "unless-stopped"
	return how == asked || wouldBeRestarted || c.ExitCode == 0 && !c.OOMKilled
}

// Steady reports whether it has been well for long enough to be believed.
func (s *Service) Steady() bool {
	if s.Unread || s.Symptom != "" || s.Status != "running" || time.Since(s.StartedAt) < s.Settling() {
		return false
	}
	if s.Healthcheck == nil {
		return true
	}
	recent := s.Probes[max(0, len(s.Probes)-s.Healthcheck.Retries-1):]
	return s.Health == "healthy" && !slices.ContainsFunc(recent, func(p docker.Probe) bool { return p.ExitCode != 0 })
}

// ProbeIsDue reports whether its healthcheck may have run since it was read.
func (s *Service) ProbeIsDue() bool {
	return s.Status == "running" && len(s.Probes) > 0 && s.Healthcheck != nil && time.Since(s.Probes[len(s.Probes)-1].Started) > s.Healthcheck.Interval
}

// Blind says why Patrol cannot tell whether it works, or is empty.
func (s *Service) Blind(swept time.Time) string {
	switch h := s.Healthcheck; {
	case s.Unread:
		return "the engine does not answer for it"
	case s.Status != "running" || s.Symptom != "":
		return ""
	case h == nil:
		return "it has no healthcheck, so only an exit would show"
	case s.Health == "starting" && swept.Sub(s.StartedAt) > h.StartPeriod+2*time.Duration(h.Retries+1)*(h.Interval+h.Timeout):
		return "its healthcheck has never given an answer"
	case len(s.Probes) > 0 && swept.Sub(s.Probes[len(s.Probes)-1].Started) > time.Minute+2*(h.Interval+h.Timeout) && s.Health != "starting":
		return "its healthcheck has stopped running"
	}
	return ""
}
