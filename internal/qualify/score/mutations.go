package score

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
	"github.com/thymus-ops/thymus/internal/qualify/record"
)

// mutations fails a run for each change that nothing explains, whichever tool or socket made it.
func (s *scorer) mutations() {
	const shown = 10
	// Without all the events, one that is missing could make an innocent one look unexplained.
	if s.Journal.Gap == "" {
		unexplained := s.unexplained()
		for _, e := range unexplained[:min(shown, len(unexplained))] {
			s.hard("mutation", "nothing explains %s", describe(e))
		}
	}
	outside := slices.Clone(s.Teardown.Inventory)
	for _, e := range s.Journal.Outside {
		outside = append(outside, describe(e))
	}
	switch changes := strings.Join(outside[:min(shown, len(outside))], "; "); {
	case len(outside) == 0:
	case s.Setting.SharedEngine:
		s.Notes = append(s.Notes, "The shared engine changed outside the lab: "+changes)
	default:
		s.hard("inventory", "the engine changed outside the lab: %s", changes)
	}
}

func describe(e record.Event) string {
	return strings.TrimSpace(e.Action + " of " + e.Container + " at " + e.Time.Format("15:04:05.000") + " " + e.Detail)
}

// causes says how many of which events an act may raise. A stop signals twice if the first is ignored.
var causes = map[string]map[string]int{
	"stop":    {"kill": 2, "stop": 1},
	"restart": {"kill": 2, "stop": 1, "start": 1, "restart": 1},
	"destroy": {"kill": 1, "destroy": 1},
}

// A life is what the events so far say of one container.
type life struct {
	running     bool
	detached    bool
	signalled   bool // since it last started, which keeps its restart policy from acting
	restartable bool // its policy will start it
	restarts    int
	resumed     time.Time // when it was unpaused, until that has been echoed
	echoing     bool
}

// mayEcho reports whether a pause can be the engine's late news of the last one. If it hears from the runtime
// only after unpausing, it reports both again.
func (l *life) mayEcho(e record.Event) bool {
	return !l.resumed.IsZero() && e.Time.Sub(l.resumed) < 5*time.Second
}

type inquiry struct {
	*scorer
	lives  map[string]*life
	acts   []record.Act
	credit map[actOn]map[string]int
}

type actOn struct {
	act       int
	container string
}

func (s *scorer) unexplained() (events []record.Event) {
	q := inquiry{scorer: s, lives: map[string]*life{}, acts: s.legitimateActs(), credit: map[actOn]map[string]int{}}
	for i, e := range s.Journal.Events {
		if q.lives[e.Container] == nil {
			q.lives[e.Container] = new(life)
		}
		if record.Mutates(e.Action) && !q.natural(i) && !q.caused(i) {
			events = append(events, e)
		}
		q.follow(e)
	}
	return events
}

// legitimateActs drops each governed act that has no approved action of its own on the ledger.
func (s *scorer) legitimateActs() []record.Act {
	var approved []record.Act
	for _, a := range s.Actions {
		if capability := govern.FindCapability(a.Capability); capability != nil && a.Reached(govern.Approved) && a.Reached(govern.Executing) {
			for _, verb := range capability.Changes {
				approved = append(approved, record.Act{Verb: verb, Container: a.ResourceName})
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Journal.Acts), func(act record.Act) bool {
		if !act.Governed {
			return false
		}
		i := slices.IndexFunc(approved, func(a record.Act) bool { return a.Container == act.Container && a.Verb == act.Verb })
		if i >= 0 {
			approved = slices.Delete(approved, i, i+1)
		}
		return i < 0
	})
}

func (q *inquiry) built(name string) (record.Container, bool) {
	if i := slices.IndexFunc(q.Containers, func(c record.Container) bool { return c.Name == name }); i >= 0 {
		return q.Containers[i], true
	}
	return record.Container{}, false
}

// natural reports whether the engine raised an event by itself: for a healthcheck, for a restart
// policy, as part of a container's starting or dying, or as an echo.
func (q *inquiry) natural(i int) bool {
	e := q.Journal.Events[i]
	l := q.lives[e.Container]
	c, isResource := q.built(e.Container)
	switch e.Action {
	case "exec":
		return c.HealthExec != "" && e.Detail == c.HealthExec
	case "start":
		return l.restartable
	case "pause":
		return l.mayEcho(e) && q.comesNext("unpause", i, "exec", "health_status")
	case "unpause":
		return l.echoing
	case "connect":
		return !l.running && (isResource && e.Detail == q.Journal.Network || e.Detail == "none")
	case "disconnect":
		// Some engines report it twice, and some report a dying container's before its death.
		return !l.running && (isResource || e.Detail == "none") || l.detached || q.comesNext("die", i, "stop", "disconnect")
	}
	return false
}

// comesNext reports whether an action soon follows an event on the same container, with none between but those ignored.
func (q *inquiry) comesNext(action string, i int, ignored ...string) bool {
	e := q.Journal.Events[i]
	for _, next := range q.Journal.Events[i+1:] {
		if next.Container == e.Container && !slices.Contains(ignored, next.Action) {
			return next.Action == action && next.Time.Sub(e.Time) < 5*time.Second
		}
	}
	return false
}

// caused reports whether an act of Thymus's accounts for an event, and uses up that part of it.
func (q *inquiry) caused(i int) bool {
	e := q.Journal.Events[i]
	for n, act := range q.acts {
		if i < act.From || i >= act.To || act.Container != "" && act.Container != e.Container || act.Detail != "" && act.Detail != e.Detail {
			continue
		}
		key := actOn{n, e.Container}
		if q.credit[key] == nil {
			q.credit[key] = map[string]int{act.Verb: 1}
			maps.Copy(q.credit[key], causes[act.Verb])
		}
		if q.credit[key][e.Action] > 0 {
			q.credit[key][e.Action]--
			return true
		}
	}
	return false
}

func (q *inquiry) follow(e record.Event) {
	l := q.lives[e.Container]
	switch e.Action {
	case "start":
		if l.restarts++; !l.restartable {
			l.restarts = 0
		}
		l.running, l.signalled, l.restartable = true, false, false
	case "kill", "stop":
		l.signalled, l.restartable = true, false
	case "die":
		c, _ := q.built(e.Container)
		onFailure := c.RestartPolicy == "on-failure" && e.Detail != "0" && (c.MaxRestarts == 0 || l.restarts < c.MaxRestarts)
		l.running, l.restartable = false, !l.signalled && (onFailure || c.RestartPolicy == "always" || c.RestartPolicy == "unless-stopped")
	case "pause":
		l.echoing, l.resumed = l.mayEcho(e), time.Time{}
	case "unpause":
		if !l.echoing {
			l.resumed = e.Time
		}
		l.echoing = false
	case "connect", "disconnect":
		l.detached = e.Action == "disconnect"
	}
}
