package immunoorg

import "fmt"

// A World is a company that takes the place of a generated one. A seed still draws its weak hosts, its
// flaws and all its luck. It never changes, so any number of episodes may share it.
type World struct {
	name      string
	level     int // or 0 for any
	start     Observation
	partners  []int
	campaigns []campaign
	reforms   []Action
}

// Name returns the company's name, or "" for a nil World.
func (w *World) Name() string {
	if w == nil {
		return ""
	}
	return w.name
}

// Level returns the one level that the world is played at, or 0 if any will do.
func (w *World) Level() int { return w.level }

// After returns the world as it would be had it made some reorganisations long ago. They have cost
// their money, and their disorder has passed. A flaw that one of them fixes lets no attack in.
func (w *World) After(reforms []Action) (*World, error) {
	after := *w
	after.reforms = cloned(w.reforms)
	e, err := New(Config{World: w, Level: max(1, w.level)})
	if err != nil {
		return nil, err
	}
	for _, a := range reforms {
		if a.Kind >= kindCount || a.Kind.Type() != Strategic {
			return nil, fmt.Errorf("action kind %d is no reorganisation", a.Kind)
		}
		if a.trim(); e.seen.possible(&a) != Legal {
			return nil, fmt.Errorf("%s: %s", a.Kind, e.seen.possible(&a))
		}
		e.inherit(&a)
		after.reforms = append(after.reforms, a)
	}
	return &after, nil
}

func (e *Episode) copyCompany(w *World) {
	o, start := &e.seen, &w.start
	o.roster, o.approvers = start.roster, start.approvers
	o.Hosts, o.links = append(o.Hosts[:0], start.Hosts...), append(o.links[:0], start.links...)
	e.makeRoomForDepartments(len(start.Departments), len(start.Channels))
	copy(o.Departments, start.Departments)
	o.Channels = append(o.Channels, start.Channels...)
	for i, partner := range w.partners {
		e.departments[i].partner = partner
	}
}

// inherit makes a reorganisation before time begins.
func (e *Episode) inherit(a *Action) {
	for i := range e.causes {
		if c := &e.causes[i]; c.open() && c.FixedBy(a) {
			c.fixed = true
		}
	}
	e.pay(a)
	e.reorganise(a)
}
