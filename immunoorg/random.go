package immunoorg

// A Sampler draws legal moves at random, on a stream of its own.
type Sampler struct{ dice dice }

// NewSampler returns a sampler whose draws depend on the seed alone.
func NewSampler(seed uint64) *Sampler { return &Sampler{dice(^seed)} }

// Draw picks a kind and its arguments uniformly, and tries again until the move is legal. A wait
// lasts one step.
func (s *Sampler) Draw(o *Observation) Action {
	for {
		// One draw gives four 16-bit numbers.
		bits := s.dice.next()
		pick := func(n int) int {
			bits = bits<<16 | bits>>48
			return int(bits & 0xffff * uint64(n) >> 16)
		}
		a := Action{Kind: Kind(pick(Kinds))}
		if specs[a.Kind].target == HostTarget {
			a.Target = pick(len(o.Hosts))
			h := &o.Hosts[a.Target]
			a.Port = h.PortNumber(pick(h.PortCount()))
		} else {
			a.Target, a.Secondary = pick(len(o.Departments)), pick(len(o.Departments))
			extra := pick(Kinds * (int(flawCount) - 1))
			a.Authorities, a.Flaw = 1<<(extra%Kinds)&approvable, Flaw(1+extra/Kinds)
		}
		if o.check(&a) == Legal {
			return a
		}
	}
}
