package immunoorg

// Immune memory: what forensics has learned, and what restructuring has fixed, blunts the next wave.

const rememberedOdds = 50 // the share of its chance to spread that a remembered vector keeps

// snapshot preserves a host. It teaches the sensors the vector, and yields an artefact that points
// towards the attack's cause.
func (e *Episode) snapshot(a *Action) {
	o, f := &e.seen, &e.hosts[a.Target].foothold
	if !f.held {
		e.clear(a.Target)
		return
	}
	e.expose(a.Target)
	attack := &e.attacks[f.attack]
	o.Hosts[a.Target].Preserved = true
	o.Memory |= 1 << attack.vector
	o.Artefacts++
	o.Result.Count = 1
	e.causes[attack.cause].preserved++
}

// recognise exposes a break-in at once, if a honeypot or a remembered signature catches it.
func (e *Episode) recognise(entry int) {
	if !e.lured(entry, entry) && e.seen.Memory.Has(e.attacks[e.hosts[entry].attack].vector) {
		e.expose(entry)
	}
}

// repel is what comes of a wave whose flaw has been fixed.
func (e *Episode) repel() {
	e.seen.log(Event{Kind: Repelled, Subject: None})
	e.validation.repelled, e.validation.evicted = true, true
}
