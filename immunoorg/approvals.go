package immunoorg

import "slices"

// A Request is an action on its way through the organisation. It runs once if approved, and never otherwise.
type Request struct {
	Action      Action
	Number      int // counts from 1
	Approver    int
	Urgency     int // the threat level when it was made
	SubmittedAt int
	ExpectedAt  int // of the decision, by the org chart
	ApprovedAt  int // or 0
	Status      Status
}

// A Status is the state of an open request. A denied request leaves the list, and the log says why.
type Status uint8

// The statuses.
const (
	Pending   Status = iota
	Delayed          // its decision is overdue
	Approved         // and being prepared
	Escalated        // approved by the war room, and being prepared
)

var statusNames = [...]string{"pending", "delayed", "approved", "escalated"}

func (s Status) String() string { return statusNames[s] }

// A Denial is the reason that a request did not run.
type Denial uint8

// The denials.
const (
	Unconvinced Denial = iota
	Vetoed
	AgainstDirective
	VotedDown
	Overtaken
)

var denialTexts = [...]string{
	Unconvinced:      "too little evidence or trust",
	Vetoed:           "the host's owner vetoed the downtime",
	AgainstDirective: "it goes against a board directive",
	VotedDown:        "the war room voted against",
	Overtaken:        "it is no longer possible",
}

func (d Denial) String() string { return denialTexts[d] }

const (
	maxRequests     = 8
	bottleneckQueue = 4
	stalePolicyLag  = 2
	unfoundedTrust  = -7
)

// Wait returns the steps, by the org chart, until a request of this kind is decided. The kind must
// have an approver.
func (o *Observation) Wait(k Kind) int {
	d := &o.Departments[o.approvers[k]]
	steps := d.Distance
	if !specs[k].urgent {
		steps += d.Latency
	}
	if d.DisorderUntil != 0 {
		steps++
	}
	return steps
}

func (e *Episode) submit(a *Action) {
	o := &e.seen
	e.requestsMade++
	o.Requests = append(o.Requests, Request{})
	r := &o.Requests[len(o.Requests)-1]
	r.Action, r.Number, r.Approver, r.Urgency = *a, e.requestsMade, o.Approver(a.Kind), o.Threat
	r.SubmittedAt, r.ExpectedAt = o.Time, o.Time+1
	mandated := o.mandated(a.Kind, o.Time+1)
	if !mandated {
		r.ExpectedAt += o.Wait(a.Kind)
	}
	due := r.ExpectedAt
	for at := r.Approver; at != None && !mandated; at = o.Departments[at].Via {
		if e.departments[at].flaws.has(Bottleneck) {
			due += bottleneckQueue
		}
		if e.departments[at].flaws.has(Insider) {
			due += insiderStall
			e.leak(a)
		}
	}
	o.Result.Count = r.ExpectedAt - o.Time
	e.due = append(e.due, due)
}

func (e *Episode) runRequests() {
	o := &e.seen
	for i := 0; i < len(o.Requests); {
		if e.advance(&o.Requests[i], &e.due[i]) {
			i++
		} else {
			o.Requests, e.due = slices.Delete(o.Requests, i, i+1), slices.Delete(e.due, i, i+1)
		}
	}
}

// advance moves a request along, and reports whether it is still open.
func (e *Episode) advance(r *Request, due *int) bool {
	o, a := &e.seen, &r.Action
	if r.ApprovedAt == 0 {
		if *due > o.Time {
			if r.ExpectedAt <= o.Time {
				r.Status = Delayed
			}
			return true
		}
		if why, denied := e.decide(r); denied {
			if why == Unconvinced {
				o.credit(r.Approver, r.Approver, unfoundedTrust)
				e.books.cryWolf()
			}
			o.deny(a, why)
			return false
		}
		r.ApprovedAt, *due = o.Time, o.Time+specs[a.Kind].preparation
		if specs[a.Kind].target == HostTarget && e.ownerHas(a.Target, StalePolicy) {
			*due += stalePolicyLag
		}
	}
	if *due > o.Time {
		return true
	}
	e.execute(a)
	return false
}

// decide weighs a request, and marks it approved unless it is denied.
func (e *Episode) decide(r *Request) (why Denial, denied bool) {
	o, a, spec := &e.seen, &r.Action, &specs[r.Action.Kind]
	approver := &o.Departments[r.Approver]
	switch {
	case o.mandated(a.Kind, o.Time):
		r.Status = Escalated
		return 0, false
	case o.overruled(r):
		return VotedDown, true
	case e.board.directive.forbids(o, a):
		return AgainstDirective, true
	case o.margin(a, r.Approver) < 0:
		return Unconvinced, true
	case spec.target == HostTarget && spec.disruption >= vetoedDisruption && e.ownerHas(a.Target, KPIVeto):
		o.noteSign(e.faultAt(KPIVeto, o.Hosts[a.Target].Owner), true)
		return Vetoed, true
	}
	approver.KPI = max(0, approver.KPI-spec.disruption/5)
	r.Status = Approved
	return 0, false
}

const vetoedDisruption = 20

// Margin returns how far the evidence for a legal action and an approver's trust exceed its bar. The
// approver denies the action if that is negative when it decides.
func (o *Observation) Margin(a Action, approver int) int { return o.margin(&a, approver) }

func (o *Observation) margin(a *Action, approver int) int {
	d := &o.Departments[approver]
	bar := d.Threshold + (specs[a.Kind].disruption+100-d.KPI)*d.KPIWeight/100
	return o.evidence(a) + d.Trust - bar
}

func (o *Observation) evidence(a *Action) int {
	if a.Kind.Type() == Strategic {
		return min(20, 10*o.incidents) + o.caseFor(a)
	}
	switch h := &o.Hosts[a.Target]; {
	case h.Compromised || h.Isolated:
		return 60
	case h.Weak && a.Kind == DeployPatch:
		return 40
	default:
		return 5 * min(2, h.Alerts)
	}
}

func (e *Episode) execute(a *Action) {
	if e.seen.possible(a) != Legal {
		e.seen.deny(a, Overtaken)
		return
	}
	e.pay(a)
	if a.Kind.Type() == Strategic {
		e.restructure(a)
	} else {
		specs[a.Kind].rule(e, a)
	}
}

func (o *Observation) deny(a *Action, why Denial) {
	o.log(Event{Kind: Denied, Subject: a.Target, Action: a.Kind, Value: int(why)})
}
