package immunoorg

import "slices"

// The lines that the text view is made of.

func (b text) networkMap(o *Observation) text {
	b = b.s("Hosts (owner, criticality, links):\n")
	for i := range o.Hosts {
		h := &o.Hosts[i]
		b = b.s(o.HostID(i)).s(" ").team(o, h.Owner).s(" ").int(h.Criticality).s(" >")
		for _, to := range o.Links(i) {
			b = b.s(" ").host(o, to)
		}
		b = b.s("\n")
	}
	return b
}

// host refers to a host by the number that ends its id, where it has one.
func (b text) host(o *Observation, i int) text {
	if o.roster.numbered {
		return b.int(i)
	}
	return b.s(o.HostID(i))
}

// team writes a department's id without the prefix, which actions may leave out too.
func (b text) team(o *Observation, i int) text { return b.s(o.DepartmentID(i)[len("dept-"):]) }

func (b text) orgChart(o *Observation) text {
	b = b.s("Departments:\n")
	for i := range o.Departments {
		if o.Departments[i].Active {
			b = b.orgLine(o, i)
		}
	}
	return b
}

func (b text) orgLine(o *Observation, i int) text {
	d := &o.Departments[i]
	b = b.team(o, i).s(": trust ").int(d.Trust).s(", threshold ").int(d.Threshold).s(", kpi ").int(d.KPI).s(" weight ").int(d.KPIWeight).s(", budget ").int(d.Budget).
		s(", decides in ").int(1 + d.Distance + d.Latency)
	if d.Via != None {
		b = b.s(" via ").team(o, d.Via)
	}
	for _, flag := range departmentFlags {
		if flag.set(d) {
			b = b.s(", ").s(flag.name)
		}
	}
	b = b.when(d.Authority != 0, "; approves")
	for k := range d.Authority.All {
		b = b.s(" ").s(k.String())
	}
	return b.s("\n")
}

// ownership lists the hosts of a department that has been merged, or of the part that was split from it.
func (b text) ownership(o *Observation, i int) text {
	if d := &o.Departments[i]; d.Divided {
		i = slices.IndexFunc(o.Departments, func(part Department) bool { return part.origin == splitOff && part.kind == d.kind })
	}
	b = b.team(o, i).s(" owns")
	for host := range o.Hosts {
		if o.Hosts[host].Owner == i {
			b = b.s(" ").host(o, host)
		}
	}
	return b.s("\n")
}

// hostLine writes a host that is in any way unusual.
func (b text) hostLine(o *Observation, i int) text {
	h, start := &o.Hosts[i], len(b)
	b = b.s(o.HostID(i)).s(":")
	named := len(b)
	if h.Compromised {
		b = b.s(" ").s(h.Vector.String()).s(" port ").int(h.Port).s(",")
	}
	if h.Alerts > 0 {
		b = b.s(" alerts ").int(h.Alerts).s(",")
	}
	if h.Health < 100 {
		b = b.s(" health ").int(h.Health).s(",")
	}
	b = b.when(h.Isolated, " isolated,")
	for _, flag := range hostFlags {
		if flag.set(h) {
			b = b.s(" ").s(flag.name).s(",")
		}
	}
	if len(b) == named {
		return b[:start]
	}
	return b.end('\n')
}

func (b text) weakLine(o *Observation) text {
	b = b.s("weak:")
	for i := range o.Hosts {
		b = b.when(o.Hosts[i].Weak, " ").when(o.Hosts[i].Weak, o.HostID(i))
	}
	return b.when(b[len(b)-1] == ':', " none").s("\n")
}

func (b text) requestLine(o *Observation, r *Request) text {
	return b.s(r.Status.String()).s(": ").s(r.Action.Kind.String()).s(" ").s(o.targetID(r.Action.Kind, r.Action.Target)).s("\n")
}

func (b text) leadLine(o *Observation, l *Lead) text {
	b = b.s("lead: ").s(l.Flaw.String()).s(" in ").team(o, l.Department)
	if l.Partner != None {
		b = b.s(" with ").team(o, l.Partner)
	}
	return b.s(", seen ").int(l.Signs).s(" of ").int(l.Signs+l.Misses).when(l.Filed, ", filed").s("\n")
}

func (b text) entryLines(o *Observation) text {
	for i := range o.Departments {
		if n := o.Departments[i].Entries; n > 0 {
			b = b.int(n).s(" attacks entered at ").team(o, i).s("\n")
		}
	}
	return b
}

func (b text) directiveLine(o *Observation) text {
	switch {
	case o.BoardMet:
		return b.s("directive: unread\n")
	case o.Directive != NoDirective:
		return b.s("directive: ").s(directiveTexts[o.Directive]).s("\n")
	}
	return b.when(o.Result.Action.Kind == CheckExecutiveContext, "directive: none\n")
}

func (b text) warRoomLine(o *Observation) text {
	w := &o.WarRoom
	if w.Debates == 0 {
		return b
	}
	b = b.s("war room: ")
	if w.Until > o.Time {
		b = b.when(!w.Mandate, "no ").s("mandate until ").int(w.Until).s(", ")
	}
	return b.s("credibility ").int(w.Credibility).s("\n")
}

func (b text) artefactLine(o *Observation) text {
	if o.Artefacts == 0 {
		return b
	}
	return b.s("artefacts: ").int(o.Artefacts).s("\n")
}
