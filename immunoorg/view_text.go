package immunoorg

import "slices"

// AppendBriefing appends the whole situation as text, with the map of the company. A player that reads a
// briefing and then every later AppendText has all that the JSON view would tell a good player.
func (e *Episode) AppendBriefing(dst []byte) []byte {
	return text(dst).networkMap(&e.seen).orgChart(&e.seen).situation(&e.seen)
}

// AppendText appends the short view for language models: what has changed, and the most pressing hosts.
func (e *Episode) AppendText(dst []byte) []byte { return text(dst).update(&e.seen) }

func (b text) situation(o *Observation) text {
	b = b.s("Time ").int(o.Time).s(" of ").int(o.Horizon).s(", downtime ").int(o.Downtime / 100).headline(o)
	for i := range o.News() {
		b = b.newsLine(o, &o.News()[i])
	}
	for i := range o.Hosts {
		b = b.hostLine(o, i)
	}
	for i := range o.Requests {
		b = b.requestLine(o, &o.Requests[i])
	}
	for i := range o.Leads {
		b = b.leadLine(o, &o.Leads[i])
	}
	if o.Memory != 0 {
		b = b.s("immune memory:")
		for v := range vectorCount {
			b = b.when(o.Memory.Has(v), " ").when(o.Memory.Has(v), v.String())
		}
		b = b.s("\n")
	}
	if m := o.Migration; m.Stage != NotMigrating {
		b = b.s("migrating ").s(m.Tier.String()).s(": ").s(m.Stage.String()).s("\n")
	}
	return b.entryLines(o).directiveLine(o).warRoomLine(o).artefactLine(o).when(o.Done, "The episode is over.\n")
}

func (b text) update(o *Observation) text {
	b = b.s("Time ").int(o.Time).headline(o)
	trustFell := false
	for i := range o.News() {
		e := &o.News()[i]
		b = b.newsLine(o, e).reorganisation(o, e)
		trustFell = trustFell || e.Kind == Overreaction || e.Kind == Denied && Denial(e.Value) == Unconvinced
	}
	if trustFell {
		b = b.trustLine(o)
	}
	for i := range o.Requests {
		if r := &o.Requests[i]; r.Status == Delayed && r.ExpectedAt > o.began {
			b = b.requestLine(o, r)
		}
	}
	b = b.findings(o).pressingHosts(o)
	if o.BoardMet || o.Result.Action.Kind == CheckExecutiveContext {
		b = b.directiveLine(o)
	}
	return b.when(o.Done, "The episode is over.\n")
}

func (b text) headline(o *Observation) text {
	return b.s(", ").s(o.Phase.String()).s(", threat ").int(o.Threat).s("\n").result(o).when(o.Steps > 0, "\n")
}

func (b text) newsLine(o *Observation, e *Event) text {
	b = b.s("! ")
	if e.Subject != None {
		b = b.s(o.subjectID(e)).s(" ")
	}
	if e.Kind == Alert {
		return b.s("looks like ").s(e.Vector.String()).s(", ").int(e.Value).s("% sure\n")
	}
	return b.message(e).s("\n")
}

// reorganisation shows what an event has done to the org chart.
func (b text) reorganisation(o *Observation, e *Event) text {
	switch {
	case e.Kind != Restructured:
		return b
	case e.Action == MergeDepartments || e.Action == SplitDepartment:
		return b.ownership(o, e.Subject).orgLine(o, e.Subject)
	case specs[e.Action].target == DepartmentPair:
		return b.approverLines(o)
	}
	return b.orgLine(o, e.Subject)
}

// approverLines writes the departments that requests go to, which in a large company are few.
func (b text) approverLines(o *Observation) text {
	for i := range o.Departments {
		if o.decides(i) {
			b = b.orgLine(o, i)
		}
	}
	return b
}

func (o *Observation) decides(department int) bool {
	return slices.Contains(o.approvers[:], int16(department))
}

func (b text) trustLine(o *Observation) text {
	b = b.s("trust:")
	for i := range o.Departments {
		if o.decides(i) {
			b = b.s(" ").team(o, i).s(" ").int(o.Departments[i].Trust)
		}
	}
	return b.s("\n")
}

// findings shows what the last action brought to light.
func (b text) findings(o *Observation) text {
	a := &o.Result.Action
	switch {
	case o.Result.Refusal == NoBudget:
		return b.orgLine(o, o.payer(a))
	case o.Result.Refusal != Legal:
		return b
	case a.Kind == EscalateAlert:
		return b.warRoomLine(o)
	case a.Kind == SnapshotForensics:
		return b.artefactLine(o)
	case a.Kind == TimelineReconstruct:
		b = b.entryLines(o)
	case a.Kind == VulnerabilityScan:
		b = b.weakLine(o)
	}
	for i := range o.Leads {
		l := &o.Leads[i]
		tested := a.Kind == CorrelateFailure && l.Flaw == a.Flaw && l.Department == a.Target
		if tested || specs[a.Kind].reveals.has(l.Flaw) || a.Kind == QueryBeliefMap && l.Weight() > 0 {
			b = b.leadLine(o, l)
		}
	}
	return b
}

// pressingHosts is a reminder of the few hosts that most need an action, and have none on its way.
func (b text) pressingHosts(o *Observation) text {
	var worst, urgency [2]int
	count := 0
	for i := range o.Hosts {
		u := o.urgency(i)
		count += min(u, 1)
		for place, host := 0, i; place < len(worst) && u > 0; place++ {
			if u > urgency[place] {
				worst[place], urgency[place], host, u = host, u, worst[place], urgency[place]
			}
		}
	}
	for _, host := range worst[:min(count, len(worst))] {
		b = b.hostLine(o, host)
	}
	if count > len(worst) {
		b = b.s("and ").int(count - len(worst)).s(" more\n")
	}
	return b
}

func (o *Observation) inNews(k EventKind, host int) bool {
	return slices.ContainsFunc(o.News(), func(e Event) bool { return e.Kind == k && e.Subject == host })
}

func (o *Observation) urgency(host int) int {
	h := &o.Hosts[host]
	switch {
	case h.Compromised || h.Isolated:
		if slices.ContainsFunc(o.Requests, func(r Request) bool { return r.Action.Target == host && r.Action.Kind.Target() == HostTarget }) {
			return 0
		}
		return 1000 - h.Health
	case h.Health < degradedBelow && (h.Alerts > 0 || h.Health == 0 || o.inNews(Degraded, host)): // or else it may be mending
		return 30*h.Alerts + 100 - h.Health
	case h.Alerts == 1 && o.inNews(Alert, host):
		return 0 // the news has just said so
	}
	return 30 * h.Alerts
}
