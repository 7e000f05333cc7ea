package immunoorg

import "slices"

// A Lead is an entry of the belief map: a fault that evidence points to. It counts checks, and says
// nothing of which leads are true.
type Lead struct {
	Fault
	Signs  int  // checks that found a sign of it
	Misses int  // later checks that found none
	Filed  bool // by CorrelateFailure, so that approvers weigh it in full
}

// Weight returns the balance of the evidence.
func (l Lead) Weight() int { return l.Signs - l.Misses }

const (
	maxLeads   = 12
	falseSigns = 5 // chance that a survey sees a given flaw in a sound department
)

// noteSign enters one check in the belief map, which drops a lead that the evidence has turned against.
func (o *Observation) noteSign(f Fault, seen bool) {
	i := o.lead(f.Flaw, f.Department)
	switch {
	case i != None && seen:
		o.Leads[i].Signs++
	case i != None:
		if o.Leads[i].Misses++; o.Leads[i].Weight() < 0 {
			o.Leads = slices.Delete(o.Leads, i, i+1)
		}
	case seen:
		if len(o.Leads) == maxLeads {
			o.dropWeakestLead()
		}
		o.Leads = append(o.Leads, Lead{Fault: f, Signs: 1})
	}
}

func (o *Observation) lead(f Flaw, department int) int {
	for i := range o.Leads {
		if l := &o.Leads[i]; l.Flaw == f && l.Department == department {
			return i
		}
	}
	return None
}

func (o *Observation) dropWeakestLead() {
	weakest := 0
	for i := range o.Leads {
		if o.Leads[i].Weight() < o.Leads[weakest].Weight() {
			weakest = i
		}
	}
	o.Leads = slices.Delete(o.Leads, weakest, weakest+1)
}

// caseFor returns the evidence that the belief map gives an approver for a reorganisation.
func (o *Observation) caseFor(a *Action) (best int) {
	for i := range o.Leads {
		if l := &o.Leads[i]; l.FixedBy(a) {
			weight := 5 * min(3, l.Weight())
			if l.Filed {
				weight *= 4
			}
			best = max(best, weight)
		}
	}
	return best
}

// check looks once for a sign of flaw f in a department.
func (e *Episode) check(f Flaw, department int, seen bool) {
	fault := e.faultAt(f, department)
	if f == Silo && fault.Partner == None {
		return
	}
	if seen {
		e.seen.Result.Count++
	}
	e.seen.noteSign(fault, seen)
}

// survey checks every department for the flaws that an action reveals. A flaw shows more clearly
// once attacks have used it.
func (e *Episode) survey(a *Action) {
	o, spec := &e.seen, &specs[a.Kind]
	e.meet(1 + spec.extraSteps)
	for f := Silo; f < flawCount; f++ {
		if !spec.reveals.has(f) {
			continue
		}
		d := e.luck.inspection.at(o.Time, ^int(f))
		for i := range o.Departments {
			odds := falseSigns
			if e.departments[i].flaws.has(f) {
				odds = 35 + 25*min(2, e.openCause(f, i).waves)
			}
			if seen := d.chance(odds); o.Departments[i].Active && (seen || o.lead(f, i) != None) {
				e.check(f, i, seen)
			}
		}
	}
}

// correlate tests one lead against the attacks that the defender has found, and files it.
func (e *Episode) correlate(a *Action) {
	o, odds := &e.seen, 10
	if c := e.openCause(a.Flaw, a.Target); c != nil && c.noticed > 0 {
		odds = 85
	}
	d := e.luck.inspection.at(o.Time, a.Target)
	e.check(a.Flaw, a.Target, d.chance(odds))
	if i := o.lead(a.Flaw, a.Target); i != None {
		o.Leads[i].Filed = true
	}
}

// queryBeliefMap works the artefacts into leads. Each points to its attack's cause, or misleads.
func (e *Episode) queryBeliefMap(*Action) {
	o := &e.seen
	e.meet(1)
	d := e.luck.inspection.at(o.Time, 0)
	// The causes are taken from a random start, so that the order of the leads tells nothing.
	start := d.below(len(e.causes))
	for n := range e.causes {
		c := &e.causes[(start+n)%len(e.causes)]
		for ; c.preserved > 0; c.preserved-- {
			flaw, department := Flaw(d.between(1, int(flawCount)-1)), d.below(len(o.Departments))
			if d.chance(60) {
				if !c.open() {
					continue
				}
				flaw, department = c.Flaw, c.Department
			}
			if o.Departments[department].Active {
				e.check(flaw, department, true)
			}
		}
	}
	o.Artefacts = 0
}

// reconstructTimeline counts, for each department, the found attacks that began on its hosts.
func (e *Episode) reconstructTimeline(a *Action) {
	o := &e.seen
	for i := range o.Departments {
		o.Departments[i].Entries = 0
	}
	for i := range o.Hosts {
		o.Departments[o.Hosts[i].Owner].Entries += e.hosts[i].entries
	}
	e.survey(a)
}
