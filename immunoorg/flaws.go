package immunoorg

import "strings"

// A Flaw is a hidden fault in a department. Each one lets attacks in until it is fixed, and hampers
// the defence in a way of its own.
type Flaw uint8

// The flaws.
const (
	NoFlaw            Flaw = iota
	Silo                   // alerts from its hosts get lost
	Bottleneck             // requests queue there
	KPIVeto                // it vetoes downtime on its hosts
	ExcessPrivilege        // attacks spread faster from its hosts
	UnguardedPipeline      // its bad changes all ship
	StalePolicy            // work on its hosts takes longer to prepare
	Insider                // someone there attacks, and stalls and leaks requests
	flawCount
)

var (
	flawNames = [flawCount]string{"none", "silo", "bottleneck", "kpi_veto", "excess_privilege", "unguarded_pipeline", "stale_policy", "insider"}
	flawList  = strings.Join(flawNames[1:], ", ")
)

// Flaws is the number of flaws, NoFlaw included.
const Flaws = int(flawCount)

func (f Flaw) String() string { return flawNames[f] }

// Fix returns the cheapest action that fixes the flaw.
func (f Flaw) Fix() Kind {
	for k := range kindCount {
		if specs[k].fixes.has(f) {
			return k
		}
	}
	return Wait
}

type flawSet uint8

func flaws(members ...Flaw) (s flawSet) {
	for _, f := range members {
		s |= 1 << f
	}
	return s
}

func (s flawSet) has(f Flaw) bool { return s>>f&1 != 0 }

// A Fault is a flaw in a place.
type Fault struct {
	Department int
	Partner    int // the other side of a silo, or None
	Flaw       Flaw
}

// A department that is absorbed takes up the other's ways, but brings its people, permissions and
// pipeline along.
var dissolvedByMerger = flaws(Silo, Bottleneck, KPIVeto, StalePolicy)

// FixedBy reports whether an action would fix the fault.
func (f *Fault) FixedBy(a *Action) bool {
	bridges := f.Department == a.Target && f.Partner == a.Secondary || f.Department == a.Secondary && f.Partner == a.Target
	if a.Kind == MergeDepartments {
		return bridges || f.Department == a.Secondary && dissolvedByMerger.has(f.Flaw)
	}
	if f.Flaw == Silo {
		return bridges && specs[a.Kind].fixes.has(Silo)
	}
	return f.Department == a.Target && specs[a.Kind].fixes.has(f.Flaw)
}

// A cause is a source of attacks. At level 1 it is plain bad luck, and strikes once.
type cause struct {
	Fault
	nextWave       int // or 0 for never
	waves          int
	noticed        int // of its attacks, by the defender
	preserved      int // artefacts of its attacks that wait for the belief map
	stealth, haste int // beyond its vector's
	vector         Vector
	fixed          bool
}

func (c *cause) open() bool { return c.Flaw != NoFlaw && !c.fixed }

// drawCauses hides the flaws. Their kinds, places and vectors are drawn independently, so that none
// gives away another. Kinds do not repeat until all have been used.
func (e *Episode) drawCauses(d *dice) {
	e.causes = zeroed(e.causes, e.config.campaigns())
	e.attacks = zeroed(e.attacks, len(e.hosts))
	var drawn flawSet
	for i := range e.causes {
		c, plan := &e.causes[i], e.config.campaign(i)
		c.stealth, c.haste, c.nextWave = plan.stealth, plan.haste, plan.delay+e.level.firstAttack.draw(d)
		if c.vector = Vector(d.below(e.level.vectors)); plan.vector != anyCampaign.vector {
			c.vector = plan.vector
		}
		for tries := 0; ; tries++ {
			flaw, department := Flaw(d.between(1, int(flawCount)-1)), d.below(len(e.departments))
			if plan.department != None || plan.flaw == NoFlaw {
				department = plan.department
			}
			repeats := drawn.has(flaw) && tries < 50
			if plan.flaw != anyCampaign.flaw {
				flaw, repeats = plan.flaw, false
			}
			if c.Fault = e.faultAt(flaw, department); !repeats && (flaw != Silo || c.Partner != None) {
				break
			}
		}
		drawn |= flaws(c.Flaw)
	}
	e.indexFlaws()
}

func (e *Episode) faultAt(f Flaw, department int) Fault {
	if f == Silo {
		return Fault{Flaw: f, Department: department, Partner: e.departments[department].partner}
	}
	return Fault{Flaw: f, Department: department, Partner: None}
}

// indexFlaws lists each department's open flaws, for the rules that they bend.
func (e *Episode) indexFlaws() {
	for i := range e.departments {
		e.departments[i].flaws = 0
	}
	for i := range e.causes {
		if c := &e.causes[i]; c.open() {
			e.departments[c.Department].flaws |= flaws(c.Flaw)
		}
	}
}

func (e *Episode) ownerHas(host int, f Flaw) bool {
	return e.departments[e.seen.Hosts[host].Owner].flaws.has(f)
}

// openCause returns the cause that is flaw f in a department, or nil.
func (e *Episode) openCause(f Flaw, department int) *cause {
	for i := range e.causes {
		if c := &e.causes[i]; c.Flaw == f && c.Department == department && !c.fixed {
			return c
		}
	}
	return nil
}
