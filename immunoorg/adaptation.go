package immunoorg

// habits counts what the attacker has seen the defender do.
type habits [kindCount]uint8

func (h *habits) note(k Kind) { h[k] = min(h[k], 254) + 1 }

// stealth is what the attacker learns from a defender who keeps looking.
func (h *habits) stealth() int { return min(30, int(h[ScanLogs])/2+3*int(h[EnableIDS])) }

// haste is what the attacker learns from a defender who keeps cutting hosts off.
func (h *habits) haste() int { return min(3, (int(h[IsolateNode])+int(h[QuarantineTraffic]))/2) }

// adapt may drop a vector whose cure the defender has practised, for the less practised of two others.
func (e *Episode) adapt(c *cause, d *dice) {
	practice := func(v Vector) int { return int(e.habits[v.Cure()]) }
	a, b := Vector(d.below(e.level.vectors)), Vector(d.below(e.level.vectors))
	if !d.chance(min(70, 15*practice(c.vector))) {
		return
	}
	c.vector = a
	if practice(b) < practice(a) {
		c.vector = b
	}
}
