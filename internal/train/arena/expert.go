package arena

import (
	sim "github.com/thymus-ops/thymus/immunoorg"
)

// Expert is a strong rule-based player. In order, it answers known compromises, checks alerts,
// looks for flaws and fixes them, hardens what is left, and waits. The zero Expert is ready to play.
type Expert struct {
	// Banned actions are never played, which shows what each is worth.
	Banned sim.KindSet

	o      *sim.Observation
	choice sim.Action

	lastPlayed [sim.Kinds]int // one more than the time, or 0 for never
	played     [sim.Kinds]int
	tracedAt   [sim.Vectors]int
	incidents  int  // cases seen
	unsolved   bool // an attack has come since the last reorganisation, or the review failed
}

// Act chooses the next move.
func (x *Expert) Act(o *sim.Observation) sim.Action {
	x.o = o
	x.readNews()
	if !x.respond() && !x.investigate() && !x.findFlaws() && !x.harden() {
		x.choice = sim.Action{Steps: x.patience()}
	}
	x.lastPlayed[x.choice.Kind] = o.Time + 1
	x.played[x.choice.Kind]++
	return x.choice
}

func (x *Expert) readNews() {
	for _, e := range x.o.News() {
		switch e.Kind {
		case sim.Found:
			x.incidents++
			x.unsolved = true
		case sim.ReviewFailed:
			x.unsolved = true
		case sim.Repelled:
			x.unsolved = false
		default:
		}
	}
}

// patience is how long to wait for news before looking at things again.
func (x *Expert) patience() int {
	if x.o.Level > 1 && x.unsolved {
		return 4
	}
	return x.o.Horizon
}

// since returns the steps since an action was last played, or the horizon for never.
func (x *Expert) since(k sim.Kind) int {
	if x.lastPlayed[k] == 0 {
		return x.o.Horizon
	}
	return x.o.Time + 1 - x.lastPlayed[k]
}

// try chooses an action if it is legal and, as far as can be known, would be approved.
func (x *Expert) try(a sim.Action) bool {
	if !x.allowed(a) || a.Kind.NeedsApproval() && !x.wouldPass(a) {
		return false
	}
	x.choice = a
	return true
}

func (x *Expert) tryOn(k sim.Kind, target int) bool {
	return x.try(sim.Action{Kind: k, Target: target})
}

func (x *Expert) allowed(a sim.Action) bool {
	return !x.Banned.Has(a.Kind) && x.o.Check(a) == sim.Legal
}

func (x *Expert) wouldPass(a sim.Action) bool {
	o := x.o
	if a.Kind.Type() == sim.Tactical && o.WarRoom.Mandated(o.Time) {
		return true
	}
	forbidden := !o.BoardMet && o.Directive.Forbids(o, a)
	return !forbidden && !x.vetoed(a) && o.Margin(a, o.Approver(a.Kind)) >= 0
}

func (x *Expert) vetoed(a sim.Action) bool {
	if a.Kind != sim.IsolateNode && a.Kind != sim.RestoreBackup && a.Kind != sim.StartMigration {
		return false
	}
	for _, l := range x.o.Leads {
		if l.Flaw == sim.KPIVeto && l.Department == x.o.Hosts[a.Target].Owner && l.Weight() >= 1 {
			return true
		}
	}
	return false
}

// requested reports whether a request of one of the kinds is open for a target, or for any if that is None.
func (x *Expert) requested(kinds sim.KindSet, target int) bool {
	for i := range x.o.Requests {
		if a := &x.o.Requests[i].Action; kinds.Has(a.Kind) && (a.Target == target || target == sim.None) {
			return true
		}
	}
	return false
}
