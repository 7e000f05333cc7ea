package immunoorg

import (
	"iter"
	"slices"
)

// rowCache keeps the JSON of the rows that seldom change, which are most of a reply.
type rowCache struct {
	hosts       []row[Host]
	departments []row[Department]
	log         []row[Event]
	index       departmentIndex
}

// A row is valid while its key is what it was. What else it shows (ids, owners, channels) changes only
// at a reset or a reorganisation, and both call forget.
type row[K comparable] struct {
	key  K
	json []byte
}

func (c *rowCache) forget() {
	forget(c.hosts)
	forget(c.departments)
	forget(c.log)
	c.index.current = false
}

func forget[K comparable](rows []row[K]) {
	for i := range rows {
		rows[i].json = rows[i].json[:0]
	}
}

// fit returns rows with at least n entries.
func fit[K comparable](rows []row[K], n int) []row[K] {
	if len(rows) < n {
		return append(rows, make([]row[K], n-len(rows))...)
	}
	return rows
}

func (r *row[K]) write(b text, key *K, render func(text) text) text {
	if len(r.json) > 0 && r.key == *key {
		return append(b, r.json...)
	}
	start := len(b)
	b = render(b)
	if size := len(b) - start; size > cap(r.json) {
		r.json = slices.Grow([]byte(nil), size) // append would double it
	}
	r.key, r.json = *key, append(r.json[:0], b[start:]...)
	return b
}

// A departmentIndex lists what each department has, so that writing them all takes one pass.
type departmentIndex struct {
	hosts, channelEnds buckets
	current            bool
}

func (c *rowCache) indexed(o *Observation) *departmentIndex {
	if x := &c.index; !x.current {
		x.current = true
		x.hosts.fill(len(o.Departments), len(o.Hosts), func(host int) int { return o.Hosts[host].Owner })
		x.channelEnds.fill(len(o.Departments), 2*len(o.Channels), func(end int) int { return [2]int{o.Channels[end/2].A, o.Channels[end/2].B}[end%2] })
	}
	return &c.index
}

// buckets are linked lists of items, which count from 1 so that 0 ends a list.
type buckets struct{ first, next []int32 }

func (b *buckets) fill(count, items int, bucketOf func(item int) int) {
	b.first, b.next = zeroed(b.first, count), zeroed(b.next, items)
	for item := items - 1; item >= 0; item-- {
		first := &b.first[bucketOf(item)]
		b.next[item], *first = *first, int32(item+1)
	}
}

func (b *buckets) of(bucket int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for item := b.first[bucket]; item != 0 && yield(int(item-1)); item = b.next[item-1] {
		}
	}
}
