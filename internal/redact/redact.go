// Package redact masks secrets in text that comes from containers.
package redact

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/thymus-ops/thymus/internal/docker"
)

// Mark stands where a secret was.
const Mark = "[masked]"

const (
	secretWord = `(?:pass(?:word|wd|phrase)?|masterauth|secret|token|credentials?|(?:api|access|private|secret|license)[_.-]?key)`
	// A value is quoted or bare. One that starts with $ is only the name of a secret.
	value = `("[^"$\n][^"\n]*"|'[^'\n]+'|[^\s"'$;&|>,)}` + "`" + `][^\s"';&|,)}` + "`" + `]*)`
)

var privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?)(?:-----END|\z)`)

// hints are words of which every shape and secret name has one. Most text has none, and looking for them is far quicker than matching.
var hints = []string{"pass", "auth", "secret", "token", "credential", "key", "://", "bearer", "curl", "mysql", "mariadb", "redis-cli", "pw", "salt", "pin"}

func mayHoldSecret(text string) bool {
	text = strings.ToLower(strings.ToUpper(text)) // as (?i) folds it
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) })
}

// shapes are the forms that give a secret away. The one group of each is the secret.
var shapes = []*regexp.Regexp{
	privateKey,
	regexp.MustCompile(`://[^\s/:@"']*:([^\s/"'$][^\s/"']*)@`),
	regexp.MustCompile(`://([\w-]{16,})@`),
	regexp.MustCompile(`(?i)\b(?:bearer|authorization:\s*basic)\s+([\w.~+/=-]{8,})`),
	regexp.MustCompile(`(?i)` + secretWord + `["']?[ \t]*[=:][ \t]*` + value),
	regexp.MustCompile(`(?i)(?:^|\s)--[\w.-]*` + secretWord + `[ \t]+` + value),
	regexp.MustCompile(`\bcurl\b[^|;&\n]*?\s(?:-u|--user)\s*["']?[^\s:"']*:([^\s"'$][^\s"']*)`),
	regexp.MustCompile(`\b(?:mysql|mariadb)[^|;&\n]*?\s-p` + value),
	regexp.MustCompile(`\b(?:(?:redis|valkey)-cli\b[^|;&\n]*?\s-a|sshpass\s+-p)\s*` + value),
}

var (
	secretPart = regexp.MustCompile(`(?i)(` + secretWord + `|[_.](pwd?|key|salt|auth|pin))([_.\d-]|$)`)
	// A name that ends so holds a fact about a secret, and not the secret.
	aboutSecret = regexp.MustCompile(`(?i)[_.-](file|path|dir|url|hosts?|hostname|port|user|name|method|mode|module|type|enabled|ttl|expiry|timeout|length|min|max)$`)
)

// IsSecretName reports whether a variable, flag or label of that name holds a secret.
func IsSecretName(name string) bool {
	return mayHoldSecret(name) && secretPart.MatchString(name) && !IsPlainName(name)
}

// IsPlainName reports whether a name says that its value is an address, a path or the like.
func IsPlainName(name string) bool { return aboutSecret.MatchString(name) }

// shortest keeps a value such as "1" or "no" from being masked wherever it occurs.
const shortest = 4

// A Masker knows the secrets of some containers. The zero Masker masks by shape alone.
type Masker struct {
	known []string
	with  func(secret string) string // or nil for Mark
}

// Replacing returns a Masker that puts other text than Mark in the place of each secret.
func Replacing(secrets []string, with func(secret string) string) Masker {
	m := Masker{with: with}
	for _, secret := range secrets {
		m.learn(secret)
	}
	return m
}

func (m Masker) replacement(secret string) string {
	if m.with == nil {
		return Mark
	}
	// A shape takes in the quotes around a value.
	bare := strings.Trim(secret, `"'`)
	return strings.Replace(secret, bare, m.with(bare), 1)
}

// For learns the secrets that containers were given, so that they are masked in any form of words.
func For(containers []docker.Container) Masker {
	var m Masker
	names := map[string]bool{}
	for _, c := range containers {
		for _, name := range append([]string{c.Name}, c.Aliases...) {
			names[name] = true
		}
	}
	for _, c := range containers {
		for _, variable := range c.Env {
			name, value, _ := strings.Cut(variable, "=")
			m.learnShapes(value)
			if IsSecretName(name) || looksRandom(value) && !names[value] {
				m.learn(value)
			}
		}
		for name, value := range c.Labels {
			m.learnShapes(value)
			if IsSecretName(name) {
				m.learn(value)
			}
		}
		for _, argument := range c.Command {
			m.learnShapes(argument)
		}
		for _, secret := range Flagged(c.Command) {
			m.learn(secret)
		}
		m.learnShapes(strings.Join(c.Command, " "))
		if c.Healthcheck != nil {
			m.learnShapes(c.Healthcheck.Exec)
		}
	}
	slices.Sort(m.known)
	m.known = slices.Compact(m.known)
	return m
}

// looksRandom is for secrets under innocent names: one long word of letters and digits that is no path or address.
func looksRandom(value string) bool {
	return len(value) >= 16 && strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter) &&
		!strings.ContainsAny(value, " :") && !strings.HasPrefix(value, "/")
}

// Shaped returns the secrets that their form gives away in a text.
func Shaped(text string) (secrets []string) {
	if !mayHoldSecret(text) {
		return nil
	}
	for _, shape := range shapes {
		for _, match := range shape.FindAllStringSubmatch(text, -1) {
			secrets = append(secrets, strings.Trim(match[1], `"'`))
		}
	}
	return secrets
}

func (m *Masker) learnShapes(text string) {
	for _, secret := range Shaped(text) {
		m.learn(secret)
	}
}

// learn takes each line by itself, since logs may put something before each. It also takes the forms that a URL gives it.
func (m *Masker) learn(secret string) {
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		decoded, _ := url.PathUnescape(line) // empty if it is not encoded properly
		for _, form := range []string{line, url.QueryEscape(line), decoded} {
			if len(form) >= shortest {
				m.known = append(m.known, form)
			}
		}
	}
}

// Mask replaces each secret with Mark. Use it before quoting or cutting the text, either of which would hide a secret from it.
func (m Masker) Mask(text string) string { return m.mask(text, shapes) }

// MaskKnown leaves shapes alone.
func (m Masker) MaskKnown(text string) string { return m.mask(text, nil) }

// PrivateKeys masks the one shape that spans lines, so that the rest can be masked a line at a time.
func PrivateKeys(text string) string { return Masker{}.mask(text, []*regexp.Regexp{privateKey}) }

func (m Masker) mask(text string, shapes []*regexp.Regexp) string {
	var hidden []bool // so that secrets that overlap all go
	hide := func(from, to int) {
		if hidden == nil {
			hidden = make([]bool, len(text))
		}
		for i := from; i < to; i++ {
			hidden[i] = true
		}
	}
	for _, secret := range m.known {
		for rest := 0; ; rest += len(secret) {
			i := strings.Index(text[rest:], secret)
			if i < 0 {
				break
			}
			rest += i
			hide(rest, rest+len(secret))
		}
	}
	if len(shapes) > 0 && !mayHoldSecret(text) {
		shapes = nil
	}
	for _, shape := range shapes {
		for _, match := range shape.FindAllStringSubmatchIndex(text, -1) {
			hide(match[2], match[3])
		}
	}
	if hidden == nil {
		return text
	}
	var out strings.Builder
	for from, to := 0, 0; from < len(text); from = to {
		for to < len(text) && hidden[to] == hidden[from] {
			to++
		}
		if hidden[from] {
			out.WriteString(m.replacement(text[from:to]))
		} else {
			out.WriteString(text[from:to])
		}
	}
	return out.String()
}

// Arguments masks a command, where a flag and its secret may be apart.
func (m Masker) Arguments(arguments []string) []string {
	masked := slices.Clone(arguments)
	for i, argument := range arguments {
		masked[i] = m.Mask(argument)
		if followsSecretFlag(arguments, i) {
			masked[i] = m.replacement(argument)
		}
	}
	return masked
}

// Flagged returns the arguments that follow a flag for a secret.
func Flagged(arguments []string) (secrets []string) {
	for i, argument := range arguments {
		if followsSecretFlag(arguments, i) {
			secrets = append(secrets, argument)
		}
	}
	return secrets
}

func followsSecretFlag(arguments []string, i int) bool {
	return i > 0 && strings.HasPrefix(arguments[i-1], "--") && IsSecretName(arguments[i-1]) && !strings.HasPrefix(arguments[i], "--")
}

// Label masks a label's value.
func (m Masker) Label(name, value string) string {
	if IsSecretName(name) {
		return Mark
	}
	return m.Mask(value)
}
