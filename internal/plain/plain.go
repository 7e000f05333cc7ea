// Package plain makes text from a container, a file or an agent safe to show.
package plain

import (
	"strings"
	"unicode"
)

// Line keeps text to one line, with nothing in it that a terminal would obey or that reorders a page.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Lines keeps a text's lines, and makes each plain.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}
