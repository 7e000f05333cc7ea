package immunoorg

// Truth is what is hidden at one moment. Like Outcome it is for trainers, and must not reach a player.
type Truth struct {
	Intrusions []Intrusion
	Faults     []Fault // those that are open
	Weak       []int   // hosts
	Directive  Directive
}

// An Intrusion is an attacker on a host.
type Intrusion struct {
	Host, Port int
	Vector     Vector
}

// Truth reveals what the sensors may not have.
func (e *Episode) Truth() Truth {
	t := Truth{Directive: e.board.directive}
	for i := range e.hosts {
		h := &e.hosts[i]
		if h.held {
			t.Intrusions = append(t.Intrusions, Intrusion{i, h.port, e.attacks[h.attack].vector})
		}
		if h.weak {
			t.Weak = append(t.Weak, i)
		}
	}
	for i := range e.causes {
		if c := &e.causes[i]; c.open() {
			t.Faults = append(t.Faults, c.Fault)
		}
	}
	return t
}
