package immunoorg

import "slices"

// rowCache keeps the JSON of the rows that seldom change, which are most of a reply.
type rowCache struct {
	hosts       []row[Host]
	departments []row[Department]
	log         []row[Event]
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
