package immunoorg

import "slices"

// An attack is one campaign: a break-in and all that spreads from it.
type attack struct {
	cause     int
	entry     int // a host
	startedAt int
	held      int // footholds; its slot is free when there are none
	active    int // footholds that are not isolated
	stealth   int
	pace      int
	vector    Vector
	noticed   bool
}

// A foothold is an attack's hold on a host.
type foothold struct {
	attack   int
	harmsAt  int
	spreadAt int
	alertAt  int
	port     int
	held     bool
	active   bool // held, and not isolated
}

const (
	harmPeriod     = 4
	minWaveGap     = 4
	maxFamiliarity = 10
	lastCall       = 15 // no attack starts this close to the horizon, where none could be contained
)

func (e *Episode) launchAttacks() {
	for i := range e.causes {
		if e.causes[i].nextWave == e.seen.Time {
			e.launch(i)
		}
	}
}

func (e *Episode) launch(index int) {
	o, c := &e.seen, &e.causes[index]
	c.nextWave = 0
	if c.fixed {
		e.repel()
		return
	}
	if o.Time > o.Horizon-lastCall {
		return
	}
	d := e.luck.waves.at(c.waves, index)
	if c.Flaw != NoFlaw {
		c.nextWave = o.Time + max(minWaveGap, e.level.waveGap.draw(&d)-min(c.waves, maxFamiliarity)-e.insiderHaste(c))
	}
	entry := e.chooseEntry(c, &d)
	c.waves++
	if entry == None {
		return
	}
	if c.waves > 1 {
		e.adapt(c, &d)
	}

	v := &vectors[c.vector]
	a := attack{cause: index, entry: entry, startedAt: o.Time, vector: c.vector, stealth: v.stealth + c.stealth + e.habits.stealth()}
	if v.pace > 0 {
		a.pace = max(2, v.pace+e.level.spreadLag-c.haste-e.habits.haste())
	}
	// Each attack holds a host and the entry is free, so a slot is too.
	slot := slices.IndexFunc(e.attacks, func(a attack) bool { return a.held == 0 })
	e.attacks[slot] = a
	e.books.launched++
	// An attacker who returns knows the place: each wave comes sooner and takes more, and later ones more hosts at once.
	e.books.steal(int64(v.severity*min(c.waves, maxFamiliarity)) * breakInLoss * int64(e.level.exposure) / 100)
	e.occupy(entry, slot, &d)
	links := o.Links(entry)
	for _, next := range links[:min(2, c.waves/3, len(links))] {
		if e.open(next) {
			e.occupy(next, slot, &d)
		}
	}
	e.recognise(entry)
}

// chooseEntry favours the flawed department's hosts, then the vector's tiers and weak hosts.
func (e *Episode) chooseEntry(c *cause, d *dice) int {
	entry, best, tiers := None, 0, &vectors[c.vector].tiers
	for i := range e.seen.Hosts {
		h := &e.seen.Hosts[i]
		appeal := 1 + d.below(100)
		if !e.open(i) {
			continue
		}
		if h.Owner == c.Department {
			appeal += 70
		}
		if h.Tier == tiers[0] || h.Tier == tiers[1] {
			appeal += 20
		}
		if e.hosts[i].weak {
			appeal += 15
		}
		if appeal > best {
			entry, best = i, appeal
		}
	}
	return entry
}

// open reports whether an attack could take a host.
func (e *Episode) open(host int) bool {
	h := &e.seen.Hosts[host]
	return !e.hosts[host].held && !h.Isolated && h.OfflineUntil == 0 && h.QuarantinedUntil == 0
}

func (e *Episode) occupy(host, index int, d *dice) {
	a, h, now := &e.attacks[index], &e.seen.Hosts[host], e.seen.Time
	a.held++
	a.active++
	e.hosts[host].foothold = foothold{
		attack: index, held: true, active: true,
		harmsAt: now + vectors[a.vector].dwell, port: h.PortNumber(d.below(h.PortCount())),
	}
	e.agenda.wake(host, e.hosts[host].harmsAt)
	e.countFoothold(host, 1)
	e.scheduleSpread(host, d)
	e.scheduleAlert(host)
}

func (e *Episode) scheduleSpread(host int, d *dice) {
	f := &e.hosts[host].foothold
	pace := e.attacks[f.attack].pace
	if pace == 0 || e.seen.Hosts[host].linkCount == 0 {
		return
	}
	if e.ownerHas(host, ExcessPrivilege) {
		pace = (pace + 1) / 2
	}
	f.spreadAt = e.seen.Time + d.between(pace, pace+3)
	e.agenda.wake(host, f.spreadAt)
}

// runFoothold lets a foothold harm its host, spread, and trip sensors.
func (e *Episode) runFoothold(host int) {
	f, now := &e.hosts[host].foothold, e.seen.Time
	if now == f.harmsAt {
		if e.harm(host, vectors[e.attacks[f.attack].vector].harm) > 0 {
			f.harmsAt += harmPeriod
			e.agenda.wake(host, f.harmsAt)
		}
	}
	if now == f.spreadAt {
		e.spread(host)
	}
	if now == f.alertAt {
		e.alertOnFoothold(host)
	}
}

// spread tries one of the host's links.
func (e *Episode) spread(from int) {
	o := &e.seen
	d := e.luck.moves.at(o.Time, from)
	to, luck := o.Links(from)[d.below(len(o.Links(from)))], d.below(100)
	e.scheduleSpread(from, &d)
	if !e.open(to) || o.Hosts[from].QuarantinedUntil != 0 || e.lured(from, to) {
		return
	}
	odds := 70
	switch {
	case e.hosts[to].weak:
		odds = 100
	case o.Hosts[to].Patched:
		odds = 45
	}
	index := e.hosts[from].attack
	if o.Memory.Has(e.attacks[index].vector) {
		odds = odds * rememberedOdds / 100
	}
	if luck < odds {
		e.occupy(to, index, &d)
	}
}

// freeze stops a foothold. An attack whose footholds are all frozen or gone is contained for good.
func (e *Episode) freeze(host int) {
	f := &e.hosts[host].foothold
	if !f.active {
		return
	}
	f.active = false
	e.countFoothold(host, -1)
	a := &e.attacks[f.attack]
	if a.active--; a.active == 0 {
		e.books.contained++
		e.books.containmentSteps += e.seen.Time - a.startedAt
	}
}

func (e *Episode) evict(host int) {
	e.freeze(host)
	e.attacks[e.hosts[host].attack].held--
	e.hosts[host].foothold = foothold{}
	e.validation.evicted = true
}
