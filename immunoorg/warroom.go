package immunoorg

// The WarRoom is three leads who vote on emergency powers. Two votes carry. For a few steps a yes
// approves every tactical request at once, over vetoes and directives; a no denies those that were open.
type WarRoom struct {
	Credibility int // what the defender has left with the leads
	Debates     int
	VotedAt     int
	Until       int // the last step for which the vote stands
	Votes       [warRoomLeads]bool
	Mandate     bool // the vote was yes
}

const (
	warRoomLeads = 3
	mandateSteps = 6
	callFatigue  = 15
	wolfFatigue  = 40 // for a call with no known compromise
	meetingSteps = 2
)

var warRoomLeadNames = [warRoomLeads]string{"ciso", "devops_lead", "architect"}

func (e *Episode) drawWarRoom(d *dice) {
	for i := range e.leadBias {
		e.leadBias[i] = d.between(-15, 15)
	}
}

func (e *Episode) conveneWarRoom(*Action) {
	o, room := &e.seen, &e.seen.WarRoom
	found, damage, shutOff := 0, 0, 0
	for i := range o.Hosts {
		h := &o.Hosts[i]
		shutOff += h.Health - h.Availability
		if h.Compromised && !h.Isolated {
			found, damage = found+1, damage+100-h.Health
		}
	}
	interest := [warRoomLeads]int{
		o.Threat,                  // the CISO fears the attack
		30 + (damage-shutOff/2)/2, // the DevOps lead fears downtime, whoever causes it
		min(90, 15+25*found),      // the architect wants process kept, unless the attack is spreading
	}
	ayes := 0
	for i := range room.Votes {
		if room.Votes[i] = found > 0 && interest[i]+e.leadBias[i]+room.Credibility >= 125; room.Votes[i] {
			ayes++
		}
	}

	fatigue := callFatigue
	if found == 0 {
		fatigue = wolfFatigue
	}
	room.Credibility = max(0, room.Credibility-fatigue)
	room.Mandate, room.VotedAt, room.Until = 2*ayes > warRoomLeads, o.Time, o.Time+mandateSteps
	room.Debates++
	o.Result.Count = ayes
	e.meet(meetingSteps)

	for i := range o.Requests {
		if r := &o.Requests[i]; r.ApprovedAt == 0 && r.Action.Kind.Type() == Tactical {
			e.due[i] = o.Time
		}
	}
}

// Mandated reports whether a tactical request made now would be approved by the war room's vote.
func (w WarRoom) Mandated(now int) bool { return w.Mandate && now < w.Until }

func (o *Observation) mandated(k Kind, decidedAt int) bool {
	return o.WarRoom.Mandated(decidedAt-1) && k.Type() == Tactical
}

// overruled reports whether the war room voted no while the request was open.
func (o *Observation) overruled(r *Request) bool {
	w := &o.WarRoom
	return w.Debates > 0 && !w.Mandate && r.SubmittedAt < w.VotedAt && r.Action.Kind.Type() == Tactical
}
