package arena

import (
	sim "github.com/thymus-ops/thymus/immunoorg"
)

var (
	cures    = sim.SetOf(sim.DeployPatch, sim.RotateCredentials, sim.RestoreBackup, sim.BlockPort, sim.QuarantineTraffic)
	freezes  = sim.SetOf(sim.IsolateNode)
	rebuilds = sim.SetOf(sim.StartMigration)
)

// respond acts on the hosts known to be compromised.
func (x *Expert) respond() bool {
	o := x.o
	if o.Threat == 0 && len(o.Cases) == 0 && !x.anyHost(func(i int) bool { return o.Hosts[i].Isolated }) {
		return false
	}
	if o.BoardMet && x.deniedByBoard() && x.tryOn(sim.CheckExecutiveContext, sim.None) {
		return true
	}
	return x.escalate() || x.migrate() ||
		x.anyHost(x.cure) || x.anyHost(x.preserve) || x.anyHost(x.stop) || x.anyHost(x.trace)
}

func (x *Expert) anyHost(rule func(host int) bool) bool {
	for i := range x.o.Hosts {
		if rule(i) {
			return true
		}
	}
	return false
}

func (x *Expert) live(host int) bool {
	h := &x.o.Hosts[host]
	return h.Compromised && !h.Isolated && !x.beingRebuilt(host)
}

func (x *Expert) beingRebuilt(host int) bool {
	o, tier := x.o, x.o.Hosts[host].Tier
	for i := range o.Requests {
		if a := &o.Requests[i].Action; rebuilds.Has(a.Kind) && o.Hosts[a.Target].Tier == tier {
			return true
		}
	}
	return o.Migration.Stage != sim.NotMigrating && o.Migration.Tier == tier
}

// escalate calls the war room when the ordinary route is too slow for what is loose, and the vote looks safe.
func (x *Expert) escalate() bool {
	o, loose, lost := x.o, 0, 0
	for i := range o.Hosts {
		if x.live(i) {
			loose++
			if !x.requested(cures|freezes, i) && !x.wouldPass(x.remedy(i)) {
				lost += 3
			}
		}
	}
	for i := range o.Requests {
		if r := &o.Requests[i]; r.Action.Kind.Type() == sim.Tactical && r.ApprovedAt == 0 {
			lost += max(0, r.ExpectedAt-o.Time-1)
			if r.Status == sim.Delayed {
				lost += 3
			}
		}
	}
	safe := o.Threat+o.WarRoom.Credibility >= 135 && 25*loose+o.WarRoom.Credibility >= 120
	return safe && lost+x.Escalate >= 2 && x.tryOn(sim.EscalateAlert, sim.None)
}

// migrate rebuilds a tier that has more untreated hosts than are worth curing one by one.
func (x *Expert) migrate() bool {
	var untreated [sim.DMZ + 1]int
	return x.anyHost(func(i int) bool {
		if !x.live(i) || x.requested(cures, i) {
			return false
		}
		tier := x.o.Hosts[i].Tier
		untreated[tier]++
		return untreated[tier]+x.Migrate >= 2 && x.tryOn(sim.StartMigration, i)
	})
}

func (x *Expert) remedy(host int) sim.Action {
	h := &x.o.Hosts[host]
	if !h.Compromised {
		return sim.Action{Kind: sim.RotateCredentials, Target: host}
	}
	return sim.Action{Kind: h.Vector.Cure(), Target: host, Port: h.Port}
}

// stop holds an attack still while its cure is a long way off. Attackers who return learn from that, so
// the bar is higher at the levels that have them.
func (x *Expert) stop(host int) bool {
	o := x.o
	if !x.live(host) || x.requested(freezes, host) {
		return false
	}
	for i := range o.Requests {
		if r := &o.Requests[i]; cures.Has(r.Action.Kind) && r.Action.Target == host {
			ready := max(r.ExpectedAt, r.ApprovedAt) + r.Action.Kind.Preparation()
			return ready-o.Time-1+x.Isolate >= o.Wait(sim.IsolateNode)+min(7, 3*o.Level-2) && x.tryOn(sim.IsolateNode, host)
		}
	}
	return false
}

// cure asks for the cheapest remedy that would be approved.
func (x *Expert) cure(host int) bool {
	o, h := x.o, &x.o.Hosts[host]
	if !h.Compromised && !h.Isolated || x.requested(cures, host) || x.beingRebuilt(host) {
		return false
	}
	held := !o.BoardMet && o.Directive == sim.LegalHold
	if (held || h.Vector == sim.APTBackdoor) && x.tryOn(sim.SnapshotForensics, host) {
		return true
	}
	if h.Vector == sim.DDoS {
		return x.try(sim.Action{Kind: sim.BlockPort, Target: host, Port: h.Port}) || x.try(x.remedy(host))
	}
	return x.try(x.remedy(host)) || x.tryOn(sim.RestoreBackup, host) || h.Compromised && !x.requested(freezes, host) && x.tryOn(sim.IsolateNode, host)
}

// trace looks for the rest of an attack, once for each time that it is found.
func (x *Expert) trace(host int) bool {
	o, h := x.o, &x.o.Hosts[host]
	if o.Level == 1 || h.Health >= 50+25*x.Trace || !h.Compromised || h.Vector == sim.DDoS || x.tracedAt[h.Vector] > max(h.CompromisedAt, o.Time-6) || !x.tryOn(sim.TraceAttackPath, host) {
		return false
	}
	x.tracedAt[h.Vector] = o.Time + 2
	return true
}

// preserve takes evidence while a cure is on its way.
func (x *Expert) preserve(host int) bool {
	h := &x.o.Hosts[host]
	return x.o.Level > 1 && h.Compromised && (!x.o.Memory.Has(h.Vector) || x.since(sim.SnapshotForensics) > 4) && x.tryOn(sim.SnapshotForensics, host)
}

// investigate scans the most suspicious host.
func (x *Expert) investigate() bool {
	o := x.o
	suspect, most := sim.None, 0
	for i := range o.Hosts {
		h := &o.Hosts[i]
		suspicion := 30 * h.Alerts
		if h.Health < 70 && (h.Alerts > 0 || h.Health < 50) {
			suspicion += 100 - h.Health
		}
		if suspicion > 0 && !h.Compromised && !h.Isolated && suspicion+x.lastConfidence(i) > most {
			suspect, most = i, suspicion+x.lastConfidence(i)
		}
	}
	return suspect != sim.None && x.tryOn(sim.ScanLogs, suspect)
}

func (x *Expert) lastConfidence(host int) (confidence int) {
	for _, e := range x.o.Log {
		if e.Kind == sim.Alert && e.Subject == host {
			confidence = e.Value
		}
	}
	return confidence
}

func (x *Expert) deniedByBoard() bool {
	for _, e := range x.o.News() {
		if e.Kind == sim.Denied && sim.Denial(e.Value) == sim.AgainstDirective {
			return true
		}
	}
	return false
}
