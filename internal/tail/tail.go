// Package tail keeps the end of output that may be of any length.
package tail

import (
	"bytes"
	"strings"
)

// A Buffer holds the last Limit bytes written to it.
type Buffer struct {
	Limit int

	kept bytes.Buffer
	cut  bool
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.kept.Write(p)
	if excess := b.kept.Len() - b.Limit; excess > 0 {
		b.kept.Next(excess)
		b.cut = true
	}
	return len(p), nil
}

// String leaves out a line that has lost its start, since half of a secret would not be recognised.
func (b *Buffer) String() string {
	text := b.kept.String()
	if b.cut {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}
