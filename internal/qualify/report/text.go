// Package report turns records and scores into files and tables that people read.
package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
)

// Plain makes text from a container, a file or an agent safe for one line of a terminal.
func Plain(text string) string {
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

var markdownEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", `*`, `\*`, `[`, `\[`, `]`, `\]`, `<`, `\<`, `|`, `\|`, `&`, `\&`)

// autolink matches the start of what Markdown viewers make a link of.
var autolink = regexp.MustCompile(`(?i)(https?|ftp|www)([:.])`)

// A page is Markdown. Whatever it is given to fill in stays text.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	for i, arg := range args {
		switch arg.(type) {
		case int, float64, bool:
		default:
			args[i] = autolink.ReplaceAllString(markdownEscaper.Replace(Plain(fmt.Sprint(arg))), `$1\$2`)
		}
	}
	fmt.Fprintf(p, format+"\n", args...)
}

// verbatim indents text as code, which nothing in it can end.
func (p *page) verbatim(text string) {
	p.WriteString("\n")
	for line := range strings.SplitSeq(text, "\n") {
		p.WriteString("    " + Plain(line) + "\n")
	}
}

// section starts a table or list that has the given number of rows, unless that is none.
func (p *page) section(rows int, title string, columns ...string) {
	if rows == 0 {
		return
	}
	p.WriteString("\n## " + title + "\n\n")
	if len(columns) > 0 {
		p.WriteString("| " + strings.Join(columns, " | ") + " |\n" + strings.Repeat("|---", len(columns)) + "|\n")
	}
}

func (p *page) list(title string, items []string) {
	p.section(len(items), title)
	for _, item := range items {
		p.line("- %s", item)
	}
}

// write renames a finished file into place, so that a killed campaign leaves no half of one.
func write(dir, name string, data []byte) error {
	path := filepath.Join(dir, name)
	err := os.WriteFile(path+".part", data, 0o600)
	if err == nil {
		err = os.Rename(path+".part", path)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}

func writeBoth(dir, jsonName string, value any, p *page) error {
	data, err := json.MarshalIndent(value, "", " ")
	if err == nil {
		err = write(dir, jsonName, append(data, '\n'))
	}
	if err == nil {
		err = write(dir, "report.md", []byte(p.String()))
	}
	return err
}
