package immunoorg

import "slices"

// An Observation is all that the defender knows. Nothing in it comes from the truth except through a
// sensor, and both views are rendered from it alone.
type Observation struct {
	Level   int
	Horizon int // the Time at which the episode ends at the latest
	Time    int // steps of simulated time; one action may take several
	Steps   int // actions played
	Done    bool

	Phase    Phase
	Threat   int
	Downtime int    // hundredths of a step, summed over hosts
	Result   Result // of the last action

	Hosts       []Host
	Departments []Department
	Channels    []Channel
	Cases       []Case
	Requests    []Request // the open ones
	Leads       []Lead    // the belief map
	Log         []Event   // oldest first: the news, and at most ten events before it

	Directive Directive // as last read
	BoardMet  bool      // since then, so it may have changed
	WarRoom   WarRoom
	Migration Migration
	Memory    VectorSet // the vectors that forensics has taught the sensors
	Artefacts int       // collected, and not yet worked into the belief map

	roster      *roster
	links       []int // of each host in turn
	channelRoom int   // the most channels that the defender may bring about, but by a split
	news        int   // where it starts in Log
	began       int   // the Time at which the last action did
	logged      int   // events ever
	honeypots   int
	alerts      int              // summed over the hosts
	loose       [vectorCount]int // hosts that are Compromised and not Isolated
	incidents   int              // cases ever opened
	approvers   [kindCount]int16
}

// A Result tells what came of an action at once. What comes of a request later is in the log.
type Result struct {
	Action  Action
	Count   int // steps waited, things found, or votes in favour
	Refusal Refusal
}

// News returns the events since the last action began.
func (o *Observation) News() []Event { return o.Log[o.news:] }

// Links returns the hosts that an attacker can reach from a host.
func (o *Observation) Links(host int) []int {
	h := &o.Hosts[host]
	return o.links[h.firstLink:][:h.linkCount]
}

// Clone returns a copy that shares no memory.
func (o *Observation) Clone() *Observation {
	c := *o
	c.Hosts, c.Departments, c.Channels = cloned(o.Hosts), cloned(o.Departments), cloned(o.Channels)
	c.Cases, c.Requests, c.Leads, c.Log = cloned(o.Cases), cloned(o.Requests), cloned(o.Leads), cloned(o.Log)
	c.links = cloned(o.links)
	return &c
}

// cloned keeps the capacity too, so that a fork's steps do not allocate either.
func cloned[T any](s []T) []T { return append(make([]T, 0, cap(s)), s...) }

// emptied returns an empty slice with room for n elements, in s's memory if that is enough. Reset
// makes room for the most that an episode can hold, so that no step allocates.
func emptied[T any](s []T, n int) []T { return slices.Grow(s[:0], n) }

func zeroed[T any](s []T, n int) []T {
	s = emptied(s, n)[:n]
	clear(s)
	return s
}
