package immunoorg

// Departments ship changes to their hosts. A bad one that gets through leaves its host weak.

const (
	badChanges    = 6  // chance a step
	recklessBad   = 25 // in a department with an unguarded pipeline
	reviewCatches = 50
	gatesCatch    = 95
	gatedDelivery = 80 // the share of normal delivery that gates leave
)

func (e *Episode) runPipeline() {
	o := &e.seen
	d := e.luck.changes.at(o.Time, 0)
	host, bad, catches := d.below(len(o.Hosts)), badChanges, reviewCatches
	if e.ownerHas(host, UnguardedPipeline) {
		bad, catches = recklessBad, 0
	}
	if !d.chance(bad) {
		return
	}
	gated := o.Departments[o.Hosts[host].Owner].Gated
	if gated {
		catches = gatesCatch
	}
	if !d.chance(catches) {
		e.setWeak(host, true)
	} else if gated {
		o.log(Event{Kind: ChangeStopped, Subject: host})
	}
}

func (e *Episode) setWeak(host int, weak bool) {
	t := &e.hosts[host]
	if t.weak {
		e.books.sound += t.worth
	}
	if t.weak = weak; weak {
		e.books.sound -= t.worth
	}
}

// delivery returns the share of its changes that a host gets while no attacker holds it.
func (o *Observation) delivery(host int) int64 {
	if o.Departments[o.Hosts[host].Owner].Gated {
		return gatedDelivery
	}
	return 100
}

// recountDelivery follows a change of gates or owners.
func (e *Episode) recountDelivery() {
	e.books.delivered = 0
	for i := range e.hosts {
		if t := &e.hosts[i]; !t.active {
			e.books.delivered += t.worth * e.seen.delivery(i)
		}
	}
}

func (e *Episode) addGates(a *Action) { e.seen.Departments[a.Target].Gated = true }

// scanForDefects finds most weak hosts.
func (e *Episode) scanForDefects(a *Action) {
	o := &e.seen
	for i := range o.Hosts {
		if d := e.luck.inspection.at(o.Time, i); e.hosts[i].weak && d.chance(85) {
			o.Hosts[i].Weak = true
		}
	}
	e.survey(a)
}
