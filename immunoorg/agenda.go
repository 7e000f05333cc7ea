package immunoorg

import "math/bits"

// An agenda says which hosts need attention at which step, so that a step costs what happens in it
// and not the size of the network. Waking a host needlessly is harmless.
type agenda struct {
	due   []uint64 // a set of hosts for each of the coming steps
	words int      // in one set
}

// agendaSteps must exceed the longest that anything is scheduled ahead.
const agendaSteps = 32

func (a *agenda) reset(hosts int) {
	a.words = (hosts + 63) / 64
	a.due = zeroed(a.due, agendaSteps*a.words)
}

func (a *agenda) wake(host, at int) {
	a.due[int(uint(at)%agendaSteps)*a.words+host>>6] |= 1 << (host & 63)
}

// runHosts gives each host that is due its turn, and counts the step's downtime.
func (e *Episode) runHosts() {
	a, now := &e.agenda, e.seen.Time
	due := a.due[int(uint(now)%agendaSteps)*a.words:][:a.words]
	for word, set := range due {
		for ; set != 0; set &= set - 1 {
			host := word<<6 + bits.TrailingZeros64(set)
			if e.hosts[host].active {
				e.runFoothold(host)
			}
			e.runHost(host)
		}
		due[word] = 0
	}
	e.seen.Downtime += e.books.down
}
