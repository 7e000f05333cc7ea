package immunoorg

// A Phase is the part of the response that the defender is in. It follows from what the defender has
// seen and done, and permits or forbids nothing.
type Phase uint8

// The phases.
const (
	Detection Phase = iota
	Containment
	RootCauseAnalysis
	Refactor
	Validation
)

var phaseNames = [...]string{"detection", "containment", "rca", "refactor", "validation"}

func (p Phase) String() string { return phaseNames[p] }

// validation holds only what the defender could work out from the log.
type validation struct {
	replayAt int  // when the attack is sent again, after the latest reorganisation
	reviewAt int  // or 0
	evicted  bool // something was removed or repelled since the last review was set
	repelled bool // a replayed attack has failed
}

const (
	replayDelay = 3
	reviewDelay = 3
)

// validate fixes what a reorganisation fixes, and sends the attack again. Through a fixed flaw it is
// repelled. If nothing was fixed it is real: the next wave, come early.
func (e *Episode) validate(a *Action) {
	replayAt, fixed := e.seen.Time+replayDelay, false
	e.validation.replayAt = replayAt
	var next *cause
	for i := range e.causes {
		switch c := &e.causes[i]; {
		case !c.open():
		case c.FixedBy(a):
			c.fixed, c.nextWave, fixed = true, replayAt, true
		case c.nextWave != 0 && (next == nil || c.nextWave < next.nextWave):
			next = c
		}
	}
	if !fixed && next != nil {
		next.nextWave = min(next.nextWave, replayAt)
	}
}

// review is the sensor that can close the incident. It runs a few steps after the defender has removed
// or repelled something and knows of nothing more, and reports one bit: whether it is all over.
func (e *Episode) review() {
	o, v := &e.seen, &e.validation
	if v.evicted && (v.repelled || e.level.flaws == 0 || e.config.Family == ContainmentFamily) {
		v.evicted, v.reviewAt = false, o.Time+reviewDelay
	}
	if v.reviewAt != o.Time {
		return
	}
	over := true
	for i := range o.Hosts {
		if h := &o.Hosts[i]; h.Compromised || h.Isolated {
			v.reviewAt++
			return
		}
		over = over && !e.hosts[i].held
	}
	for i := range e.causes {
		c := &e.causes[i]
		over = over && (c.fixed || c.Flaw == NoFlaw && c.waves > 0)
	}
	v.reviewAt = 0
	if !over {
		o.log(Event{Kind: ReviewFailed, Subject: None})
		return
	}
	o.log(Event{Kind: Closed, Subject: None})
	e.earnClosure()
	e.end(IncidentClosed)
}

// assess derives the threat level and the phase.
func (o *Observation) assess(v *validation) {
	switch uncontained := o.assessThreat(); {
	case uncontained:
		o.Phase = Containment
	case v.reviewAt != 0 || v.replayAt > o.Time || len(o.News()) > 0 && o.Log[len(o.Log)-1].Kind == Closed:
		o.Phase = Validation
	case o.refactoring():
		o.Phase = Refactor
	case o.incidents > 0 && o.Level > 1:
		o.Phase = RootCauseAnalysis
	default:
		o.Phase = Detection
	}
}

func (o *Observation) refactoring() bool {
	for i := range o.Requests {
		if o.Requests[i].Action.Kind.Type() == Strategic {
			return true
		}
	}
	for i := range o.Leads {
		if l := &o.Leads[i]; l.Filed && l.Weight() > 0 {
			return true
		}
	}
	return false
}
