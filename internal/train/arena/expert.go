package arena

import (
	"slices"

	sim "github.com/thymus-ops/thymus/immunoorg"
)

// Expert is a strong rule-based player. In order, it answers known compromises, checks alerts,
// looks for flaws and fixes them, hardens what is left, and waits. The zero Expert is ready to play.
type Expert struct {
	Style

	o      *sim.Observation
	choice sim.Action

	lastPlayed [sim.Kinds]int // one more than the time, or 0 for never
	played     [sim.Kinds]int
	tracedAt   [sim.Vectors]int
	found      [8]int // the latest hosts found compromised
	incidents  int    // cases seen
	unsolved   bool   // an attack has come since the last reorganisation, or the review failed
}

// A Style departs from the expert's own play, so that a search can look for better.
type Style struct {
	// Banned actions are never played, which shows what each is worth.
	Banned sim.KindSet
	// These make it readier to isolate, escalate, migrate and trace, or less ready where negative.
	Isolate, Escalate, Migrate, Trace int
	// Sentries is how many hosts it guards, of those where it has found attacks.
	Sentries int
	// Rounds makes it scan those hosts in turn instead of waiting, once in so many steps.
	Rounds int
}

// Act chooses the next move.
func (x *Expert) Act(o *sim.Observation) sim.Action {
	x.Watch(o)
	if chose := x.overrun() && x.findFlaws() || x.respond() || x.investigate() || x.findFlaws() || x.harden() || x.makeRounds(); !chose {
		x.choice = sim.Action{Steps: x.patience()}
	}
	return x.remember()
}

func (x *Expert) remember() sim.Action {
	x.lastPlayed[x.choice.Kind] = x.o.Time + 1
	x.played[x.choice.Kind]++
	return x.choice
}

// Watch reads the news, on a turn when another chooses the move.
func (x *Expert) Watch(o *sim.Observation) {
	x.o = o
	for _, e := range x.o.News() {
		switch e.Kind {
		case sim.Found:
			x.found[x.incidents%len(x.found)] = e.Subject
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

// overrun reports that attacks keep coming, so that fighting them must not crowd out stopping their source.
func (x *Expert) overrun() bool {
	return x.o.Artefacts >= 3 || slices.ContainsFunc(x.o.Leads, func(l sim.Lead) bool { return l.Weight() >= convincing && !x.beingFixed(l) })
}

// patience is how long to wait for news before looking at things again.
func (x *Expert) patience() int {
	if x.Rounds > 0 {
		return x.Rounds
	}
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
