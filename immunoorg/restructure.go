package immunoorg

import "slices"

// restructure runs an approved strategic action. Whether it fixed anything shows only in validation.
func (e *Episode) restructure(a *Action) {
	o, spec := &e.seen, &specs[a.Kind]
	o.Leads = slices.DeleteFunc(o.Leads, func(l Lead) bool { return l.FixedBy(a) })
	if spec.fixes != 0 || a.Kind == MergeDepartments {
		e.validate(a)
	}
	o.Departments[a.Target].unsettle(o.Time + spec.disorder)
	if spec.target == DepartmentPair {
		o.Departments[a.Secondary].unsettle(o.Time + spec.disorder)
	}
	e.disorderUntil = max(e.disorderUntil, o.Time+spec.disorder)
	e.books.changes++
	e.reorganise(a)
	o.log(Event{Kind: Restructured, Subject: a.Target, Action: a.Kind})
}

// reorganise changes the org chart, and all that is worked out from it.
func (e *Episode) reorganise(a *Action) {
	specs[a.Kind].rule(e, a)
	e.books.workStale = true
	e.recountDelivery()
	e.indexFlaws()
	e.seen.route()
	e.rows.forget()
}

func (d *Department) unsettle(until int) { d.DisorderUntil = max(d.DisorderUntil, until) }

func (e *Episode) merge(a *Action) {
	o := &e.seen
	into, from := &o.Departments[a.Target], &o.Departments[a.Secondary]
	into.origin, into.absorbed = merged, from.kind
	into.Authority |= from.Authority
	into.Budget += from.Budget
	into.Headcount += from.Headcount
	// Its people have new ways to learn, so what was done to either department can be done again.
	into.Gated, into.Streamlined = into.Gated && from.Gated, false
	*from = Department{kind: from.kind}
	e.departments[a.Target].spent += e.departments[a.Secondary].spent

	move := func(department *int) {
		if *department == a.Secondary {
			*department = a.Target
		}
	}
	for i := range o.Hosts {
		move(&o.Hosts[i].Owner)
	}
	for i := range o.Requests {
		move(&o.Requests[i].Approver)
	}
	for i := range e.causes {
		move(&e.causes[i].Department)
		move(&e.causes[i].Partner)
	}
	for i := range e.departments {
		if move(&e.departments[i].partner); e.departments[i].partner == i {
			e.departments[i].partner = None
		}
	}
	o.Leads = slices.DeleteFunc(o.Leads, func(l Lead) bool { return l.Department == a.Secondary })
	for i := range o.Leads {
		move(&o.Leads[i].Partner)
	}
	for i := len(o.Channels) - 1; i >= 0; i-- {
		if c := o.Channels[i]; c.A == a.Secondary || c.B == a.Secondary {
			o.Channels = slices.Delete(o.Channels, i, i+1)
			if other := c.A + c.B - a.Secondary; other != a.Target {
				o.link(a.Target, other, c.Latency)
			}
		}
	}
}

// split hands half of a department's people, budget and hosts to a new one that approves nothing.
func (e *Episode) split(a *Action) {
	o := &e.seen
	parent, index := &o.Departments[a.Target], len(o.Departments)
	parent.Divided = true
	child := *parent
	child.origin, child.Authority, child.Entries = splitOff, 0, 0
	child.Budget, child.Headcount = parent.Budget/2, parent.Headcount/2
	parent.Budget, parent.Headcount = parent.Budget-child.Budget, parent.Headcount-child.Headcount
	o.Departments, e.departments = append(o.Departments, child), append(e.departments, departmentTruth{partner: None})
	o.link(a.Target, index, 1)

	owned := 0
	for i := range o.Hosts {
		if h := &o.Hosts[i]; h.Owner == a.Target {
			if owned++; owned%2 == 0 {
				h.Owner = index
			}
		}
	}
}

func (o *Observation) link(a, b, latency int) {
	if c := o.channel(a, b); c != nil {
		c.Latency = min(c.Latency, latency)
		return
	}
	o.Channels = append(o.Channels, Channel{a, b, latency})
}

func (e *Episode) createShortcut(a *Action) { e.seen.link(a.Target, a.Secondary, 1) }

func (e *Episode) createIncidentChannel(a *Action) { e.seen.link(Security, a.Target, 0) }

func (e *Episode) grantAuthority(a *Action) { e.seen.Departments[a.Target].Authority |= a.Authorities }

func (e *Episode) reassignAuthority(a *Action) {
	from, to := &e.seen.Departments[a.Target], &e.seen.Departments[a.Secondary]
	to.Authority, from.Authority = to.Authority|from.Authority, 0
}

func (e *Episode) addTeam(a *Action) { e.seen.Departments[a.Target].KPIWeight /= 2 }

func (e *Episode) streamline(a *Action) {
	d := &e.seen.Departments[a.Target]
	d.Streamlined, d.Latency = true, d.Latency/2
}

func (e *Episode) rewritePolicy(a *Action) {
	d := &e.seen.Departments[a.Target]
	d.Threshold = max(50, d.Threshold-10)
}
