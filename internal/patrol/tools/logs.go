package tools

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/thymus-ops/thymus/internal/redact"
)

const (
	searchedLines = 100_000
	shownLines    = 40
	maskedBytes   = 16 << 10 // of a line: far more than is shown, so that no secret is cut in two

	floodLines = 500
)

// FloodWindow is the time in which a flood is looked for.
const FloodWindow = 5 * time.Second

// Flooding is the sign of a container whose output runs away.
const Flooding = "flooding its log"

func (b *Toolbox) logs(ctx context.Context, call *Call, args Named) error {
	c, all, err := b.find(ctx, args.Name)
	if err != nil {
		return err
	}
	text, err := b.Host.Logs(ctx, c, searchedLines)
	if err != nil {
		return outage{fmt.Errorf("read the logs of %s: %w", c.Name, err)}
	}
	lines := strings.FieldsFunc(redact.PrivateKeys(text), func(r rune) bool { return r == '\n' })
	shown, times := lines, map[string]int(nil)
	if len(lines) > shownLines {
		shown, times = Fold(lines)
		shown = Telling(shown, shownLines)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%d of the last %d lines from %s:", len(shown), len(lines), c.Name)
	if len(lines) >= floodLines {
		recent, err := b.Host.CountRecentLines(ctx, c, FloodWindow, floodLines)
		if err != nil {
			return outage{fmt.Errorf("read the logs of %s: %w", c.Name, err)}
		}
		if recent >= floodLines {
			fmt.Fprintf(&out, "\nit is %s, with over %d lines in the last %s", Flooding, floodLines, FloodWindow)
			call.Signs = map[string][]string{c.Name: {Flooding}}
		}
	}
	secrets := redact.For(all)
	for _, line := range shown {
		fmt.Fprintf(&out, "\n%.300q", secrets.Mask(line[:min(len(line), maskedBytes)]))
		if n := times[line]; n > 1 {
			fmt.Fprintf(&out, " (the last of %d like it)", n)
		}
	}
	call.Output = out.String()
	return nil
}

// Fold keeps the last of each kind of line, in order, and says how many there were of that kind.
func Fold(lines []string) (kept []string, times map[string]int) {
	seed, last := maphash.MakeSeed(), map[uint64]string{}
	times = map[string]int{}
	for _, line := range slices.Backward(lines) {
		kind := kindOf(seed, line)
		if _, seen := last[kind]; !seen {
			last[kind], kept = line, append(kept, line)
		}
		times[last[kind]]++
	}
	slices.Reverse(kept)
	return kept, times
}

// kindOf ignores the words that hold digits, as times and ids do, but for what may be an HTTP error's status.
func kindOf(seed maphash.Seed, line string) uint64 {
	var kind maphash.Hash
	kind.SetSeed(seed)
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\"=,/", r) }) {
		if !strings.ContainsFunc(word, unicode.IsDigit) || len(word) == 3 && (word[:2] == "50" || word[:2] == "40") {
			_, _ = kind.WriteString(word) // it never fails
		}
	}
	return kind.Sum64()
}

// alarms are the words of a line that tells of trouble, the gravest first.
var alarms = [][]string{
	{"fatal", "panic", "out of memory", "no space", "segfault", "killed"},
	{"error", "exception", "fail", "refused", "denied", "timed out", "timeout", "cannot", "unable"},
}

func hasAny(line string, words []string) bool {
	lower := strings.ToLower(line)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
}

// Alarming reports whether a line tells of trouble.
func Alarming(line string) bool { return hasAny(line, slices.Concat(alarms...)) }

// Telling chooses at most n lines, in order. Up to half are the gravest, and the rest are the latest.
func Telling(lines []string, n int) (chosen []string) {
	picked := map[int]bool{}
	pick := func(upTo int, wanted func(line string) bool) {
		for i := len(lines) - 1; i >= 0 && len(picked) < upTo; i-- {
			if wanted(lines[i]) {
				picked[i] = true
			}
		}
	}
	for _, words := range alarms {
		pick(n/2, func(line string) bool { return hasAny(line, words) })
	}
	pick(n, func(string) bool { return true })
	for i, line := range lines {
		if picked[i] {
			chosen = append(chosen, line)
		}
	}
	return chosen
}
