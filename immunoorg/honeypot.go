package immunoorg

// A honeypot is a decoy beside a host. It exposes an attack that enters there, or swallows one move to
// the host. Then the attacker knows it, and it is gone. One who is on the host already is not fooled.

const maxHoneypots = 2 // more would fool nobody

func (e *Episode) deployHoneypot(a *Action) {
	e.seen.Hosts[a.Target].Honeypot = true
	e.seen.honeypots++
}

// lured reports whether the attacker on host from fell for a honeypot beside host at.
func (e *Episode) lured(from, at int) bool {
	h := &e.seen.Hosts[at]
	if !h.Honeypot {
		return false
	}
	h.Honeypot = false
	e.seen.honeypots--
	e.seen.log(Event{Kind: HoneypotTripped, Subject: at})
	e.expose(from)
	return true
}
