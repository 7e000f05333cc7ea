package immunoorg

// Sensors are the only way from the truth to the observation. False alarms have the form of true
// ones, so only their number, confidence and follow-up tell them apart.

const (
	degradedBelow = 70 // monitoring reports a host whose health falls below this
	maxAlerts     = 3  // on one host, until it is inspected
	falseFindings = 2  // chance that scanning a clean host finds an attack
)

func (e *Episode) scheduleAlert(host int) {
	f, now := &e.hosts[host].foothold, e.seen.Time
	d := e.luck.alerts.at(now, host)
	longest := 3 + e.attacks[f.attack].stealth/10
	if e.seen.Hosts[host].Watched {
		longest = 2
	}
	f.alertAt = now + d.between(1, longest)
	e.agenda.wake(host, f.alertAt)
}

func (e *Episode) alertOnFoothold(host int) {
	if !e.seen.Hosts[host].listening() {
		return // until clear is called
	}
	e.scheduleAlert(host)
	d := e.luck.alerts.at(e.seen.Time, ^host)
	if d.chance(50) && e.ownerHas(host, Silo) {
		return
	}
	looksLike := e.attacks[e.hosts[host].attack].vector
	if d.chance(50) {
		looksLike = Vector(d.below(e.level.vectors))
	}
	e.seen.alert(host, looksLike, max(d.between(20, 95), d.between(20, 95)))
}

// raiseFalseAlarm is harmless activity, which tends to recur. It alerts, dents its host's health, or both.
func (e *Episode) raiseFalseAlarm() {
	o := &e.seen
	d := e.luck.noise.at(o.Time, 0)
	roll, host := d.below(100), d.below(len(o.Hosts))
	odds := e.level.falseAlarms
	if o.Hosts[host].Watched {
		odds *= 2
	}
	if roll >= odds {
		return
	}
	if noisy := e.luck.noise.at(o.Time/8, 1); roll < e.level.falseAlarms*2/5 {
		host = noisy.below(len(o.Hosts))
	}
	if o.Hosts[host].Isolated {
		return
	}
	kind := d.below(100)
	if kind >= 15 && o.Hosts[host].listening() {
		o.alert(host, Vector(d.below(e.level.vectors)), min(d.between(20, 95), d.between(20, 95)))
	}
	if kind < 30 {
		e.harm(host, d.between(20, 45))
		e.hosts[host].healsAt = o.Time + d.between(1, harmPeriod)
		e.agenda.wake(host, o.Time)
	}
}

func (o *Observation) alert(host int, looksLike Vector, confidence int) {
	o.Hosts[host].Alerts++
	o.alerts++
	o.log(Event{Kind: Alert, Subject: host, Vector: looksLike, Value: confidence})
}

// listening reports whether a host's sensor has anything new to say. Like real ones, it suppresses repeats.
func (h *Host) listening() bool { return !h.Compromised && h.Alerts < maxAlerts }

// harm lowers a host's health, and returns what is left.
func (e *Episode) harm(host, amount int) int {
	h := &e.seen.Hosts[host]
	was := h.Health
	h.Health = max(0, was-amount)
	if was >= degradedBelow && h.Health < degradedBelow && !h.Compromised {
		e.seen.log(Event{Kind: Degraded, Subject: host})
	}
	return h.Health
}

func (e *Episode) scanLogs(a *Action) {
	e.habits.note(ScanLogs)
	o, f := &e.seen, &e.hosts[a.Target].foothold
	d := e.luck.inspection.at(o.Time, a.Target)
	switch h := &o.Hosts[a.Target]; {
	case f.held && !d.chance(e.attacks[f.attack].stealth/4):
		e.expose(a.Target)
		o.Result.Count = 1
	case !f.held && d.chance(falseFindings):
		o.flag(a.Target, Vector(d.below(e.level.vectors)), h.PortNumber(d.below(h.PortCount())))
		o.Result.Count = 1
	default:
		e.clear(a.Target)
	}
}

// trace follows an attack from one of its hosts to most of the others.
func (e *Episode) trace(a *Action) {
	from := &e.hosts[a.Target].foothold
	for i := range e.hosts {
		d := e.luck.inspection.at(e.seen.Time, i)
		if f := &e.hosts[i].foothold; from.held && f.held && f.attack == from.attack && !e.seen.Hosts[i].Compromised && d.chance(85) {
			e.expose(i)
			e.seen.Result.Count++
		}
	}
}

func (e *Episode) enableIDS(a *Action) {
	e.habits.note(EnableIDS)
	e.seen.Hosts[a.Target].Watched = true
	if f := &e.hosts[a.Target].foothold; f.active && f.alertAt > e.seen.Time+2 {
		e.scheduleAlert(a.Target)
	}
}

// clear records that a host was found clean, rightly or not, and lets its sensor speak again.
func (e *Episode) clear(host int) {
	h := &e.seen.Hosts[host]
	e.seen.unflag(h)
	if f := &e.hosts[host].foothold; f.active && f.alertAt <= e.seen.Time {
		e.scheduleAlert(host)
	}
}

// expose tells the defender of the foothold on a host.
func (e *Episode) expose(host int) {
	f := &e.hosts[host].foothold
	a := &e.attacks[f.attack]
	if !a.noticed {
		a.noticed = true
		e.causes[a.cause].noticed++
		e.hosts[a.entry].entries++
	}
	e.seen.flag(host, a.vector, f.port)
}
