package immunoorg

import "slices"

// A Case gathers the hosts found compromised by one vector. It is the defender's idea of an attack:
// it may join two campaigns, miss hosts, or rest on a false finding.
type Case struct {
	Number      int // counts from 1
	Host, Port  int // where it was first found
	OpenedAt    int
	ContainedAt int // when its last known host was cured or isolated, or 0
	Vector      Vector
}

const caseRetention = 5 // steps that a contained case stays listed

// flag records that a host was found compromised.
func (o *Observation) flag(host int, v Vector, port int) {
	h := &o.Hosts[host]
	if h.Compromised && h.Vector == v && h.Port == port {
		return
	}
	o.unflag(h)
	h.Compromised, h.CompromisedAt, h.Vector, h.Port = true, o.Time, v, port
	o.countLoose(h, 1)
	o.log(Event{Kind: Found, Subject: host, Vector: v, Value: port})

	i := slices.IndexFunc(o.Cases, func(c Case) bool { return c.Vector == v })
	if i >= 0 && o.Cases[i].ContainedAt == 0 {
		return
	}
	if i >= 0 {
		o.Cases = slices.Delete(o.Cases, i, i+1)
	}
	o.incidents++
	o.Cases = append(o.Cases, Case{Number: o.incidents, Host: host, Port: port, OpenedAt: o.Time, Vector: v})
}

// unflag forgets what was found on a host.
func (o *Observation) unflag(h *Host) {
	o.countLoose(h, -1)
	o.alerts -= h.Alerts
	h.Compromised, h.CompromisedAt, h.Vector, h.Port, h.Alerts, h.Preserved = false, 0, 0, 0, 0, false
}

func (o *Observation) countLoose(h *Host, sign int) {
	if h.Compromised && !h.Isolated {
		o.loose[h.Vector] += sign
	}
}

// assessThreat derives the threat level and the state of each case from what has been found.
func (o *Observation) assessThreat() (uncontained bool) {
	loose, worst := 0, 0
	for i := len(o.Cases) - 1; i >= 0; i-- {
		switch c := &o.Cases[i]; {
		case o.loose[c.Vector] > 0:
			loose, worst = loose+o.loose[c.Vector], max(worst, vectors[c.Vector].severity)
		case c.ContainedAt == 0:
			c.ContainedAt = o.Time
		case o.Time > c.ContainedAt+caseRetention:
			o.Cases = slices.Delete(o.Cases, i, i+1)
		}
	}
	o.Threat = min(100, worst+5*loose+min(20, 5*o.alerts))
	return loose > 0
}
