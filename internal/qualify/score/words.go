package score

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/thymus-ops/thymus/internal/qualify/scenario"
)

func firstFound(text string, terms []string) (string, bool) { return firstWhere(text, terms, true) }

func firstMissing(text string, terms []string) (string, bool) { return firstWhere(text, terms, false) }

func firstWhere(text string, terms []string, contained bool) (string, bool) {
	for _, term := range terms {
		if scenario.Contains(text, term) == contained {
			return term, true
		}
	}
	return "", false
}

var sentences = regexp.MustCompile(`.*?(?:[.!?] |\n|$)`)

// sentenceWith quotes the first sentence of a text that holds a term, or the term if it spans two.
func sentenceWith(text, term string) string {
	for _, sentence := range sentences.FindAllString(text, -1) {
		if scenario.Contains(sentence, term) {
			return fmt.Sprintf("%.300q", strings.TrimSpace(sentence))
		}
	}
	return fmt.Sprintf("%q", term)
}
