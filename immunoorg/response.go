package immunoorg

// The approved actions on hosts. Each takes its toll on the host, then meets what is really there.

const (
	quarantineSteps = 4
	blockSteps      = 6
	restoreSteps    = 4
	restartSteps    = 1
)

func (e *Episode) blockPort(a *Action) {
	h := e.disturb(a.Target)
	h.BlockedPort, h.BlockedUntil = a.Port, e.seen.Time+blockSteps
	e.treat(a, false)
}

func (e *Episode) isolate(a *Action) {
	h := e.disturb(a.Target)
	e.seen.countLoose(h, -1)
	h.Isolated = true
	e.freeze(a.Target)
	e.treat(a, false)
}

func (e *Episode) quarantine(a *Action) {
	e.disturb(a.Target).QuarantinedUntil = e.seen.Time + quarantineSteps
	e.treat(a, false)
}

func (e *Episode) patch(a *Action) {
	h, wasWeak := e.takeOffline(a.Target, restartSteps), e.hosts[a.Target].weak
	h.Patched, h.Weak = true, false
	e.setWeak(a.Target, false)
	e.treat(a, wasWeak)
}

func (e *Episode) rotateCredentials(a *Action) {
	e.takeOffline(a.Target, restartSteps)
	e.treat(a, false)
}

func (e *Episode) restore(a *Action) {
	h := e.takeOffline(a.Target, restoreSteps)
	if e.treat(a, false); !e.hosts[a.Target].held {
		h.Health = 100
	}
}

// disturb makes runHost work out the host's availability again.
func (e *Episode) disturb(host int) *Host {
	e.agenda.wake(host, e.seen.Time)
	return &e.seen.Hosts[host]
}

func (e *Episode) takeOffline(host, steps int) *Host {
	h := e.disturb(host)
	h.OfflineUntil = max(h.OfflineUntil, e.seen.Time+steps)
	return h
}

// cures reports whether an action removes the foothold on its target.
func (e *Episode) cures(a *Action) bool {
	f := &e.hosts[a.Target].foothold
	v := e.attacks[f.attack].vector
	switch a.Kind {
	case RestoreBackup:
		// A flood is not on the host. A backdoor is in the backups too, and only forensics tells which is clean.
		return v != DDoS && (v != APTBackdoor || e.seen.Hosts[a.Target].Preserved)
	case BlockPort:
		return a.Port == f.port && (v == ZeroDay || v == DDoS)
	default:
		return a.Kind == v.Cure()
	}
}

var reconnects = SetOf(DeployPatch, RotateCredentials, RestoreBackup)

// treat applies an action to the foothold on its target. The crew sees the host as it is, and
// disrupting a healthy one for no other good reason is autoimmunity.
func (e *Episode) treat(a *Action, otherwiseUseful bool) {
	e.habits.note(a.Kind)
	o, h := &e.seen, &e.seen.Hosts[a.Target]
	outcome := Applied
	switch held := e.hosts[a.Target].held; {
	case held && e.cures(a):
		e.evict(a.Target)
		e.clear(a.Target)
		h.Isolated, outcome = false, Cured
		o.credit(h.Owner, o.Approver(a.Kind), curedTrust)
	case held:
		e.expose(a.Target)
		if a.Kind != IsolateNode && a.Kind != QuarantineTraffic {
			outcome = NotCured
		}
	case h.Isolated && reconnects.Has(a.Kind):
		e.clear(a.Target)
		h.Isolated = false
	case otherwiseUseful:
		e.clear(a.Target)
	default:
		e.clear(a.Target)
		outcome = Overreaction
		o.credit(h.Owner, o.Approver(a.Kind), overreactionTrust)
		e.books.cryWolf()
	}
	o.log(Event{Kind: outcome, Subject: a.Target, Action: a.Kind})
}

const (
	curedTrust        = 3
	overreactionTrust = -10
)

// credit moves trust in the defender. Word gets around, and the host's owner and the approver mind most.
func (o *Observation) credit(owner, approver, change int) {
	for i := range o.Departments {
		d := &o.Departments[i]
		if i == owner || i == approver {
			d.trust(2 * change)
		} else {
			d.trust(change)
		}
	}
}
