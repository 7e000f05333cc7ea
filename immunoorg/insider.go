package immunoorg

import "math/bits"

const insiderStall = 3 // steps that an insider sits on a request

// insiderHaste is the price of cutting approvals: the more that an insider's department may do, and
// the less it is checked, the sooner the insider strikes again.
func (e *Episode) insiderHaste(c *cause) int {
	if c.Flaw != Insider {
		return 0
	}
	d := &e.seen.Departments[c.Department]
	haste := bits.OnesCount32(uint32(d.Authority)) / 2
	if d.Streamlined {
		haste += 4
	}
	return haste
}

// leak warns the attacker on a request's target, who moves on at once.
func (e *Episode) leak(a *Action) {
	if specs[a.Kind].target != HostTarget {
		return
	}
	if f := &e.hosts[a.Target].foothold; f.active && f.spreadAt != 0 {
		f.spreadAt = e.seen.Time + 1
		e.agenda.wake(a.Target, f.spreadAt)
	}
}
