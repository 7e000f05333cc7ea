package immunoorg

import "strconv"

// text builds both views. They hold only this package's own words, never a client's, so nothing in
// them needs escaping.
type text []byte

func (b text) s(s string) text { return append(b, s...) }

func (b text) quoted(s string) text { return append(append(append(b, '"'), s...), '"') }

func (b text) int(n int) text {
	if n >= 0 && n < 10 {
		return append(b, byte('0'+n))
	}
	return strconv.AppendInt(b, int64(n), 10)
}

// hundredths writes n/100 with two decimals.
func (b text) hundredths(n int) text {
	return append(b.int(n/100), '.', byte('0'+n/10%10), byte('0'+n%10))
}

func (b text) bool(v bool) text { return strconv.AppendBool(b, v) }

// when writes s if v holds.
func (b text) when(v bool, s string) text {
	if v {
		return b.s(s)
	}
	return b
}

// time writes a step as JSON, where 0 means that there is none.
func (b text) time(step int) text {
	if step == 0 {
		return b.s("null")
	}
	return b.int(step)
}

// end closes a list or object whose members are each followed by a comma.
func (b text) end(closer byte) text {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, closer)
}

func (b text) kinds(set KindSet) text {
	b = b.s(`[`)
	for k := range set.All {
		b = b.quoted(specs[k].name).s(`,`)
	}
	return b.end(']')
}

// serial writes a number as six hex digits that look unrelated to their neighbours.
func (b text) serial(n int) text {
	x := uint32(n) * 0x9e3779
	for shift := 20; shift >= 0; shift -= 4 {
		b = append(b, "0123456789ABCDEF"[x>>shift&15])
	}
	return b
}
