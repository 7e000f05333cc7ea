package immunoorg

// The sentences that both views use.

func (o *Observation) subjectID(e *Event) string {
	switch {
	case e.Subject == None:
		return "organisation"
	case e.Action.Type() == Strategic:
		return o.DepartmentID(e.Subject)
	}
	return o.HostID(e.Subject)
}

// message tells an event, without its subject.
func (b text) message(e *Event) text {
	action := specs[e.Action].name
	switch e.Kind {
	case Alert:
		return b.s("looks like ").vector(e.Vector).s(", confidence ").hundredths(e.Value)
	case Found:
		return b.s("compromised by ").vector(e.Vector).s(" on port ").int(e.Value)
	case Applied, Restructured:
		return b.s(action).s(" done")
	case Cured:
		return b.s(action).s(" removed the attacker")
	case NotCured:
		return b.s(action).s(" did not remove the attacker")
	case Overreaction:
		return b.s(action).s(" hit a healthy host; trust fell")
	case Denied:
		return b.s(action).s(" denied: ").s(Denial(e.Value).String())
	case Migrated:
		return b.s("the ").s(Tier(e.Value).String()).s(" tier is rebuilt")
	default:
		return b.s(plainMessages[e.Kind])
	}
}

var plainMessages = [...]string{
	Degraded:        "service degraded",
	HoneypotTripped: "honeypot tripped",
	BoardMeeting:    "the board met; check_executive_context reads its directive",
	ChangeStopped:   "a gate stopped a bad change",
	Repelled:        "validation: the attack came again and failed",
	ReviewFailed:    "review: an attacker or a flaw remains",
	Closed:          "review: the incident is closed",
}

func (b text) vector(v Vector) text {
	return b.s(vectors[v].name).s(" (").s(vectors[v].technique).s(")")
}

// result tells what came of the last action.
func (b text) result(o *Observation) text {
	if o.Steps == 0 {
		return b
	}
	r, spec := &o.Result, &specs[o.Result.Action.Kind]
	b = b.s(spec.name).s(": ")
	switch k := r.Action.Kind; {
	case r.Refusal != Legal:
		return b.s("illegal: ").s(r.Refusal.String())
	case spec.approval:
		return b.s("requested, decision due in ").int(r.Count)
	case k == Wait:
		return b.int(r.Count).s(" steps")
	case k == EscalateAlert:
		return b.int(r.Count).s(" of 3 voted for emergency powers")
	case k == SnapshotForensics && r.Count > 0:
		return b.s("evidence taken")
	case k == ScanLogs || k == SnapshotForensics:
		return b.when(r.Count == 0, "no ").s("attack found")
	case k == TraceAttackPath:
		return b.int(r.Count).s(" more hosts found")
	case k.Type() == Diagnostic:
		return b.int(r.Count).s(" signs found")
	default:
		return b.s("done")
	}
}

// hostFlags lists the states of a host that have no field of their own.
var hostFlags = [...]struct {
	name string
	set  func(*Host) bool
}{
	{"quarantined", func(h *Host) bool { return h.QuarantinedUntil != 0 }},
	{"offline", func(h *Host) bool { return h.OfflineUntil != 0 }},
	{"weak", func(h *Host) bool { return h.Weak }},
	{"ids", func(h *Host) bool { return h.Watched }},
	{"honeypot", func(h *Host) bool { return h.Honeypot }},
	{"preserved", func(h *Host) bool { return h.Preserved }},
}

var departmentFlags = [...]struct {
	name string
	set  func(*Department) bool
}{
	{"disorder", func(d *Department) bool { return d.DisorderUntil != 0 }},
	{"gated", func(d *Department) bool { return d.Gated }},
	{"streamlined", func(d *Department) bool { return d.Streamlined }},
	{"divided", func(d *Department) bool { return d.Divided }},
}
