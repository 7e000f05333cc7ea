package immunoorg

import "math/bits"

// A stream is a source of luck for one purpose. Draws are addressed by when and where they happen,
// not by how many came before, so two rollouts of one seed meet the same luck whatever they do.
type stream uint64

// luck keeps the attacker, the sensors and the business on streams of their own.
type luck struct {
	waves, moves              stream
	alerts, noise, inspection stream
	changes, board            stream
}

func newLuck(d dice) luck {
	next := func() stream { return stream(d.next()) }
	return luck{next(), next(), next(), next(), next(), next(), next()}
}

func (s stream) at(when, where int) dice {
	return dice(uint64(s) + (uint64(when)<<32|uint64(uint32(where)))*0xd1342543de82ef95)
}

// dice is a wyrand generator. Owning it keeps episodes fixed across Go releases.
type dice uint64

func (d *dice) next() uint64 {
	*d += 0xa0761d6478bd642f
	high, low := bits.Mul64(uint64(*d), uint64(*d)^0xe7037ed1a0b428db)
	return high ^ low
}

func (d *dice) below(n int) int { return int(d.next() >> 32 * uint64(n) >> 32) }

// between includes both ends.
func (d *dice) between(low, high int) int { return low + d.below(high-low+1) }

func (d *dice) chance(percent int) bool { return d.below(100) < percent }
