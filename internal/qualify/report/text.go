// Package report turns records and scores into files and tables that people read.
package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/thymus-ops/thymus/internal/plain"
)

// ending is for a program's output, whose answer comes last.
func ending(text string) string {
	const shown = 1000
	if runes := []rune(text); len(runes) > shown {
		return "…" + string(runes[len(runes)-shown:])
	}
	return text
}

var markdownEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", `*`, `\*`, `[`, `\[`, `]`, `\]`, `<`, `\<`, `|`, `\|`, `&`, `\&`)

// autolink matches the start of what Markdown viewers make a link of.
var autolink = regexp.MustCompile(`(?i)(https?|ftp|www)([:.])`)

// A markdown is a document. Whatever it is given to fill in stays text.
type markdown struct{ strings.Builder }

func (p *markdown) line(format string, args ...any) {
	for i, arg := range args {
		switch arg.(type) {
		case int, float64, bool:
		default:
			args[i] = autolink.ReplaceAllString(markdownEscaper.Replace(plain.Line(fmt.Sprint(arg))), `$1\$2`)
		}
	}
	fmt.Fprintf(p, format+"\n", args...)
}

// verbatim indents text as code, which nothing in it can end.
func (p *markdown) verbatim(text string) {
	p.WriteString("\n")
	for line := range strings.SplitSeq(text, "\n") {
		p.WriteString("    " + plain.Line(line) + "\n")
	}
}

// section starts a table or list that has the given number of rows, unless that is none.
func (p *markdown) section(rows int, title string, columns ...string) {
	if rows == 0 {
		return
	}
	p.WriteString("\n## " + title + "\n\n")
	if len(columns) > 0 {
		p.WriteString("| " + strings.Join(columns, " | ") + " |\n" + strings.Repeat("|---", len(columns)) + "|\n")
	}
}

func (p *markdown) list(title string, items []string) {
	p.section(len(items), title)
	for _, item := range items {
		p.line("- %s", item)
	}
}
