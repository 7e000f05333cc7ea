package immunoorg

import "slices"

// AppendBriefing appends the text view with the map of the company, which AppendText leaves out. A
// player that reads a briefing and then every later text has all that the JSON view would tell a good player.
func (e *Episode) AppendBriefing(dst []byte) []byte {
	return text(dst).networkMap(&e.seen).orgChart(&e.seen).status(&e.seen, true)
}

// AppendText appends the short view for language models: the news, and whatever is not normal.
func (e *Episode) AppendText(dst []byte) []byte { return text(dst).status(&e.seen, false) }

func (b text) networkMap(o *Observation) text {
	b = b.s("Hosts (owner, criticality, links by number):\n")
	for i := range o.Hosts {
		h := &o.Hosts[i]
		b = b.s(o.HostID(i)).s(" ").team(o, h.Owner).s(" ").int(h.Criticality).s(" >")
		for _, to := range h.Links {
			b = b.s(" ").int(to)
		}
		b = b.s("\n")
	}
	return b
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

// status writes everything when full, and otherwise leaves out what the last step did not touch.
func (b text) status(o *Observation, full bool) text {
	b = b.s("Time ").int(o.Time).s("/").int(o.Horizon).s(", ").s(o.Phase.String()).s(", threat ").int(o.Threat).
		s(", downtime ").int(o.Downtime / 100).s("\n")
	if o.Steps > 0 {
		b = b.result(o).s("\n")
	}
	for i := o.news; i < len(o.Log); i++ {
		b = b.newsLine(o, &o.Log[i], full)
	}
	if !full && slices.ContainsFunc(o.News(), movesTrust) {
		b = b.trustLine(o)
	}
	last := o.Result.Action.Kind
	if o.Result.Refusal == NoBudget && !full {
		b = b.orgLine(o, o.payer(&o.Result.Action))
	}
	for i := range o.Hosts {
		b = b.hostLine(o, i, full || last == VulnerabilityScan)
	}
	for i := range o.Requests {
		r := &o.Requests[i]
		b = b.s(r.Status.String()).s(": ").s(r.Action.Kind.String()).s(" ").s(o.targetID(r.Action.Kind, r.Action.Target)).s("\n")
	}
	b = b.leadLines(o, full || last.Type() == Diagnostic && last != TraceAttackPath)
	if full || last == TimelineReconstruct {
		for i := range o.Departments {
			if n := o.Departments[i].Entries; n > 0 {
				b = b.int(n).s(" attacks entered at ").team(o, i).s("\n")
			}
		}
	}
	if o.Memory != 0 && (full || last == SnapshotForensics) {
		b = b.s("immune memory:")
		for v := range vectorCount {
			if o.Memory.Has(v) {
				b = b.s(" ").s(v.String())
			}
		}
		b = b.s("\n")
	}
	return b.subsystemLines(o).when(o.Done, "The episode is over.\n")
}

func (b text) newsLine(o *Observation, e *Event, full bool) text {
	b = b.s("! ")
	if e.Subject != None {
		b = b.s(o.subjectID(e)).s(" ")
	}
	b = b.message(e).s("\n")
	switch {
	case full:
	case e.Kind == Restructured && (e.Action == MergeDepartments || e.Action == SplitDepartment):
		b = b.ownership(o).orgChart(o)
	case e.Kind == Restructured && specs[e.Action].target == DepartmentPair:
		b = b.orgChart(o)
	case e.Kind == Restructured:
		b = b.orgLine(o, e.Subject)
	}
	return b
}

func movesTrust(e Event) bool {
	return e.Kind == Cured || e.Kind == Overreaction || e.Kind == Denied && Denial(e.Value) == Unconvinced
}

func (b text) trustLine(o *Observation) text {
	b = b.s("trust:")
	for i := range o.Departments {
		if d := &o.Departments[i]; d.Active && d.Authority != 0 {
			b = b.s(" ").team(o, i).s(" ").int(d.Trust)
		}
	}
	return b.s("\n")
}

// ownership lists the hosts of departments that have been merged or split.
func (b text) ownership(o *Observation) text {
	for i := range o.Departments {
		if o.Departments[i].origin == founded {
			continue
		}
		b = b.team(o, i).s(" owns")
		for host := range o.Hosts {
			if o.Hosts[host].Owner == i {
				b = b.s(" ").int(host)
			}
		}
		b = b.s("\n")
	}
	return b
}

// hostLine writes a host that needs attention or, with all, one that is in any way unusual.
func (b text) hostLine(o *Observation, i int, all bool) text {
	h, start := &o.Hosts[i], len(b)
	if !all && !h.Compromised && !h.Isolated && h.Alerts == 0 && h.Health == 100 {
		return b
	}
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

// leadLines writes the promising leads or, with all, the whole belief map.
func (b text) leadLines(o *Observation, all bool) text {
	for _, l := range o.Leads {
		if !all && l.Weight() < 2 {
			continue
		}
		b = b.s("lead: ").s(l.Flaw.String()).s(" in ").team(o, l.Department)
		if l.Partner != None {
			b = b.s(" with ").team(o, l.Partner)
		}
		b = b.s(", seen ").int(l.Signs).s(" of ").int(l.Signs+l.Misses).when(l.Filed, ", filed").s("\n")
	}
	return b
}

func (b text) subsystemLines(o *Observation) text {
	switch {
	case o.BoardMet:
		b = b.s("directive: unread\n")
	case o.Directive != NoDirective:
		b = b.s("directive: ").s(directiveTexts[o.Directive]).s("\n")
	}
	if w := &o.WarRoom; w.Until > o.Time {
		b = b.s("war room: ").when(!w.Mandate, "no ").s("mandate until ").int(w.Until).s("\n")
	}
	if o.Phase == Containment && o.WarRoom.Credibility < 100 {
		b = b.s("credibility: ").int(o.WarRoom.Credibility).s("\n")
	}
	if m := o.Migration; m.Stage != NotMigrating {
		b = b.s("migrating ").s(m.Tier.String()).s(": ").s(m.Stage.String()).s("\n")
	}
	if o.Artefacts > 0 {
		b = b.s("artefacts: ").int(o.Artefacts).s("\n")
	}
	return b
}
