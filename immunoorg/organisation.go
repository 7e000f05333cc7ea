package immunoorg

import "math"

// Security is the index of the department that the defender works in. Requests start there.
const Security = 1

type departmentType struct {
	id, key, name, kpi string
	headcount          int
}

// A level has the first few of these.
var departmentTypes = [...]departmentType{
	{"dept-it_ops", "it_ops", "IT Operations", "system_uptime", 15},
	{"dept-security", "security", "Cybersecurity", "threats_neutralized", 12},
	{"dept-management", "management", "Executive Management", "cost_efficiency", 8},
	{"dept-engineering", "engineering", "Software Engineering", "feature_velocity", 24},
	{"dept-devops", "devops", "DevOps", "deployment_speed", 10},
	{"dept-legal", "legal", "Legal & Compliance", "compliance_score", 8},
	{"dept-hr", "hr", "Human Resources", "employee_satisfaction", 8},
	{"dept-finance", "finance", "Finance", "budget_utilization", 10},
}

// A Department owns hosts and approves requests. Its numbers are those of the org chart; flaws do not
// show in them.
type Department struct {
	Trust     int // in the defender
	Latency   int // steps to decide on a request
	Threshold int // the evidence and trust that it wants before it approves
	KPI       int // falls as it approves disruption, and recovers
	KPIWeight int // how much it minds disruption
	Budget    int
	Headcount int

	Distance int // steps that a request takes to get here from Security
	Via      int // the department before it on that route, or None

	DisorderUntil int // the step at which it has recovered from restructuring, or 0
	Entries       int // attacks that the last timeline traced to its hosts

	Authority   KindSet
	Active      bool
	Gated       bool // its changes pass DevSecOps gates
	Streamlined bool
	Divided     bool // it has been split, or is the part that was split off

	origin         origin
	kind, absorbed uint16 // indexes of the roster's teams
}

type origin uint8

const (
	founded origin = iota
	merged
	splitOff
)

// A Channel lets requests pass between two departments, both ways.
type Channel struct{ A, B, Latency int }

// departmentTruth is what only sensors can tell about a department.
type departmentTruth struct {
	flaws   flawSet
	partner int // a department that it depends on but has no channel to, or None
	spent   int
}

func (e *Episode) makeRoomForDepartments(count, channels int) {
	o := &e.seen
	// Each department can be split once, which adds a channel.
	o.Departments, e.departments = zeroed(o.Departments, 2*count)[:count], zeroed(e.departments, 2*count)[:count]
	o.channelRoom = channels + 4*count
	o.Channels = emptied(o.Channels, o.channelRoom+count)
}

func (e *Episode) drawOrganisation(d *dice) {
	o, count := &e.seen, e.level.departments
	e.makeRoomForDepartments(count, count-1)

	var order [len(departmentTypes)]int
	for i := range count {
		o.Departments[i] = Department{
			kind: uint16(i), Active: true, KPI: 100,
			Trust: d.between(60, 80), Threshold: d.between(70, 85), KPIWeight: 10 * d.between(5, 10),
			Latency: e.level.deskLag.draw(d), Budget: 10 * d.between(9, 13),
			Headcount: departmentTypes[i].headcount + d.below(8),
		}
		j := d.below(i + 1)
		order[i], order[j] = order[j], i
	}
	// A tree, so that every request has a route.
	for i := 1; i < count; i++ {
		o.Channels = append(o.Channels, Channel{order[d.below(i)], order[i], e.level.channelLag.draw(d)})
	}
	for i := range count {
		e.departments[i].partner = o.stranger(i, d.below(count))
	}
	e.dealHosts(d)
	e.dealAuthority(d)
	o.route()
}

// dealHosts gives every department at least one host.
func (e *Episode) dealHosts(d *dice) {
	hosts, count := e.seen.Hosts, len(e.seen.Departments)
	for i := range hosts {
		owner := i
		if i >= count {
			owner = d.below(count)
		}
		j := d.below(i + 1)
		hosts[i].Owner = hosts[j].Owner
		hosts[j].Owner = owner
	}
}

// dealAuthority gives an approver to every action that a world can need.
func (e *Episode) dealAuthority(d *dice) {
	departments := e.seen.Departments
	for k := range kindCount {
		if spec := &specs[k]; spec.approval && (!spec.mayLackApprover || d.chance(75)) {
			departments[d.below(len(departments))].Authority.add(k)
		}
	}
}

// stranger returns the first department from start on that has no channel to department i, or None.
func (o *Observation) stranger(i, start int) int {
	for n := range o.Departments {
		if j := (start + n) % len(o.Departments); j != i && o.channel(i, j) == nil {
			return j
		}
	}
	return None
}

func (o *Observation) channel(a, b int) *Channel {
	for i := range o.Channels {
		if c := &o.Channels[i]; c.A == a && c.B == b || c.A == b && c.B == a {
			return c
		}
	}
	return nil
}

const unreached = math.MaxInt32 / 2

// route finds the quickest way from Security to each department, and who approves each action.
func (o *Observation) route() {
	for i := range o.Departments {
		o.Departments[i].Distance, o.Departments[i].Via = unreached, None
	}
	o.Departments[Security].Distance = 0
	relax := func(from, to, latency int) bool {
		distance := o.Departments[from].Distance + latency
		if distance >= o.Departments[to].Distance {
			return false
		}
		o.Departments[to].Distance, o.Departments[to].Via = distance, from
		return true
	}
	for changed := true; changed; {
		changed = false
		for _, c := range o.Channels {
			changed = relax(c.A, c.B, c.Latency) || relax(c.B, c.A, c.Latency) || changed
		}
	}

	for k := range o.approvers {
		o.approvers[k] = None
	}
	for i := range o.Departments {
		d := &o.Departments[i]
		if !d.Active {
			d.Distance = 0
		}
		for k := range d.Authority.All {
			if best := o.approvers[k]; best == None || d.Distance+d.Latency < o.Departments[best].Distance+o.Departments[best].Latency {
				o.approvers[k] = int16(i)
			}
		}
	}
}

// Approver returns the department that would decide on an action soonest, or None.
func (o *Observation) Approver(k Kind) int { return int(o.approvers[k]) }

func (d *Department) trust(change int) { d.Trust = min(100, max(0, d.Trust+change)) }

const (
	mendingPeriod = 10 // steps between each small recovery of trust and KPIs
	restingTrust  = 70 // trust recovers by itself up to this
)

// runOrganisation lets disorder pass, and trust and KPIs mend.
func (e *Episode) runOrganisation() {
	o := &e.seen
	if o.Time <= e.disorderUntil {
		for i := range o.Departments {
			if d := &o.Departments[i]; d.DisorderUntil == o.Time {
				d.DisorderUntil, e.books.workStale = 0, true
			}
		}
	}
	if o.Time%mendingPeriod != 0 {
		return
	}
	for i := range o.Departments {
		d := &o.Departments[i]
		d.KPI = min(100, d.KPI+10)
		d.Trust = max(d.Trust, min(restingTrust, d.Trust+2))
	}
	e.books.mend()
	o.WarRoom.Credibility = min(100, o.WarRoom.Credibility+6)
}

// meet keeps people from their work for some steps.
func (e *Episode) meet(steps int) { e.meetingsUntil = max(e.meetingsUntil, e.seen.Time+steps) }

// pay charges an action to its payer. Money spent on defence is work that the company goes without.
func (e *Episode) pay(a *Action) {
	if cost := specs[a.Kind].cost; cost > 0 {
		payer := e.seen.payer(a)
		e.seen.Departments[payer].Budget -= cost
		e.departments[payer].spent += cost
		e.books.workStale = true
	}
}

// payer returns the department that an action is done to.
func (o *Observation) payer(a *Action) int {
	if specs[a.Kind].target == HostTarget {
		return o.Hosts[a.Target].Owner
	}
	return a.Target
}
