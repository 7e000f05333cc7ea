package arena

import (
	sim "github.com/thymus-ops/thymus/immunoorg"
)

var (
	surveys = []sim.Kind{sim.AuditPermissions, sim.CheckExecutiveContext, sim.TimelineReconstruct, sim.VulnerabilityScan, sim.MeasureOrgLatency, sim.IdentifySilo}
	reforms = sim.SetOf(sim.MergeDepartments, sim.CreateShortcutEdge, sim.SplitDepartment, sim.ReassignAuthority,
		sim.AddCrossFunctionalTeam, sim.ReduceBureaucracy, sim.RewritePolicy, sim.EstablishDevSecOps)
)

const (
	convincing = 2  // the weight of a lead that is worth acting on
	tooLate    = 20 // steps before the horizon, when no reform can pay for itself
)

// findFlaws fixes a convincing lead, tests a doubtful one, or looks for more.
func (x *Expert) findFlaws() bool {
	o := x.o
	if o.Level == 1 || x.incidents == 0 || o.Time > o.Horizon-tooLate {
		return false
	}
	if x.shortenApprovals() {
		return true
	}
	for _, l := range o.Leads {
		if l.Weight() >= convincing && !x.beingFixed(l) && (x.fix(l) || l.Weight() < 4 && x.test(l) || !l.Filed && x.test(l)) {
			return true
		}
	}
	if o.Artefacts > 0 && x.tryOn(sim.QueryBeliefMap, sim.None) {
		return true
	}
	for _, l := range o.Leads {
		if l.Weight() == 1 && !x.beingFixed(l) && x.test(l) {
			return true
		}
	}
	return x.unsolved && x.survey()
}

func (x *Expert) test(l sim.Lead) bool {
	return x.try(sim.Action{Kind: sim.CorrelateFailure, Target: l.Department, Flaw: l.Flaw})
}

func (x *Expert) beingFixed(l sim.Lead) bool {
	for i := range x.o.Requests {
		if a := &x.o.Requests[i].Action; reforms.Has(a.Kind) && l.FixedBy(a) {
			return true
		}
	}
	return false
}

// fix asks for a lead's own remedy, or for a merger where that does more or the remedy cannot be had.
func (x *Expert) fix(l sim.Lead) bool {
	if !l.Filed && !x.Banned.Has(sim.CorrelateFailure) {
		return false
	}
	remedy := sim.Action{Kind: l.Flaw.Fix(), Target: l.Department, Secondary: l.Partner}
	if l.Flaw == sim.Insider {
		remedy.Secondary = x.quickestBesides(l.Department)
	}
	merger := sim.Action{Kind: sim.MergeDepartments, Target: x.quickestBesides(l.Department), Secondary: l.Department}
	fixed := 0
	for _, other := range x.o.Leads {
		if other.Weight() >= 1 && other.Filed && other.FixedBy(&merger) && !x.beingFixed(other) {
			fixed++
		}
	}
	merges := l.FixedBy(&merger)
	return merges && fixed >= 2 && x.try(merger) || x.try(remedy) || merges && l.Weight() >= 4 && x.try(merger)
}

// quickestBesides returns the department, other than the given one, that decides soonest.
func (x *Expert) quickestBesides(department int) int {
	best, departments := sim.None, x.o.Departments
	for i := range departments {
		if d := &departments[i]; i != department && d.Active &&
			(best == sim.None || d.Distance+d.Latency < departments[best].Distance+departments[best].Latency) {
			best = i
		}
	}
	return best
}

// survey runs the survey that has waited longest, unless it is still fresh.
func (x *Expert) survey() bool {
	stalest := sim.Wait
	for _, k := range surveys {
		if !x.Banned.Has(k) && (stalest == sim.Wait || x.since(k) > x.since(stalest)) {
			stalest = k
		}
	}
	return stalest != sim.Wait && x.since(stalest) > 12 && x.tryOn(stalest, sim.None)
}

// harden spends quiet steps on what makes the next wave cheaper.
func (x *Expert) harden() bool {
	o := x.o
	if o.Level == 1 || o.Time > o.Horizon-tooLate {
		return false
	}
	return o.BoardMet && x.tryOn(sim.CheckExecutiveContext, sim.None) ||
		x.anyHost(func(i int) bool { return o.Hosts[i].Weak && x.tryOn(sim.DeployPatch, i) }) ||
		x.unsolved && x.anyHost(x.watch) || x.postSentries()
}

func (x *Expert) postSentries() bool {
	for _, host := range x.found[:min(x.incidents, len(x.found))] {
		for _, k := range [...]sim.Kind{sim.EnableIDS, sim.DeployHoneypot} {
			if x.played[k] < x.Sentries && x.tryOn(k, host) {
				return true
			}
		}
	}
	return false
}

func (x *Expert) makeRounds() bool {
	known := min(x.incidents, len(x.found))
	if x.Rounds <= 0 || known == 0 || x.since(sim.ScanLogs) < x.Rounds {
		return false
	}
	host := x.found[x.played[sim.ScanLogs]%known]
	return !x.o.Hosts[host].Compromised && x.tryOn(sim.ScanLogs, host)
}

// shortenApprovals brings slow cures closer, once, early enough to pay.
func (x *Expert) shortenApprovals() bool {
	o := x.o
	if o.Time > o.Horizon/3 || x.played[sim.UpdateApprovalProtocol]+x.played[sim.CreateIncidentChannel] > 0 {
		return false
	}
	var slow sim.KindSet
	lost := 0
	for k := range cures.All {
		if gain := o.Wait(k) - o.Departments[sim.Security].Latency; gain > 0 {
			slow, lost = slow|sim.SetOf(k), lost+gain
		}
	}
	for k := range cures.All {
		department, gain := o.Approver(k), 0
		for other := range cures.All {
			if o.Approver(other) == department {
				gain += o.Departments[department].Distance
			}
		}
		if gain >= 5 && 2*gain > lost && x.tryOn(sim.CreateIncidentChannel, department) {
			return true
		}
	}
	return lost >= 9 && x.try(sim.Action{Kind: sim.UpdateApprovalProtocol, Target: sim.Security, Authorities: slow})
}

// watch guards the hosts of a department where attacks keep entering.
func (x *Expert) watch(host int) bool {
	owner := &x.o.Departments[x.o.Hosts[host].Owner]
	if owner.Entries < 2 || owner.Budget < 60 || x.since(sim.TimelineReconstruct) > 20 {
		return false
	}
	return x.played[sim.DeployHoneypot] < 4 && x.tryOn(sim.DeployHoneypot, host) ||
		x.played[sim.EnableIDS] < 2 && x.tryOn(sim.EnableIDS, host)
}
