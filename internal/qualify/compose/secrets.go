package compose

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/thymus-ops/thymus/internal/qualify/scenario"
	"github.com/thymus-ops/thymus/internal/redact"
	"github.com/thymus-ops/thymus/internal/userfile"
)

// secrets gives each secret of a project one placeholder, for which every run draws a value.
type secrets struct {
	names    map[string]string // of the placeholders, by the value that each stands for
	ordinary map[string]bool   // words that the project also uses for what is no secret, such as postgres
	kept     map[string]bool   // values that the user vouched for
	used     map[string]bool   // placeholders
	options  *Options
	outside  map[string]string
}

var (
	setting = regexp.MustCompile(`(?i)^(|true|false|yes|no|on|off|none|null|[01]|\.?/\S*)$`)
	// plainName and plainValue are what has letters and digits, and is still no password.
	plainName  = regexp.MustCompile(`(?i)(^|_)(lang|language|locale|lc_\w+|tz|region|version|tag|image|level|encoding|env|args|opts|driver|class)$`)
	plainValue = regexp.MustCompile(`^([a-z][\w+]*://.*|[\w.-]+:\d+(,.*)?|\d[\d.]*[a-zA-Z]{0,3}|--?\w.*)$`)
	// directive is how a configuration file gives a secret, with no equals sign.
	directive = regexp.MustCompile(`(?im)(?:^[ \t]*[\w.-]*(?:requirepass|masterauth|password|passwd|secret|token)[ \t]+["']?|\b(?:password|identified by)[ \t]+')([^\s"';$=:][^\s"';]*)`)
)

// isSecret errs towards yes, since a value that is replaced everywhere seldom breaks anything.
func isSecret(name, value string) bool {
	if redact.IsSecretName(name) {
		return !setting.MatchString(value)
	}
	mixed := strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
	return (len(value) >= 12 || len(value) >= 7 && mixed) && !strings.ContainsFunc(value, unicode.IsSpace) &&
		!setting.MatchString(value) && !plainValue.MatchString(value) && !plainName.MatchString(name) && !redact.IsPlainName(name)
}

func newSecrets(o *Options, project *types.Project, outside map[string]string) *secrets {
	s := &secrets{names: map[string]string{}, ordinary: map[string]bool{}, kept: map[string]bool{}, used: map[string]bool{}, options: o, outside: outside}
	variables := []map[string]string{outside}
	for _, name := range project.ServiceNames() {
		service := project.Services[name]
		variables = append(variables, service.Environment.ToMapping())
		parts := strings.FieldsFunc(service.Image, func(r rune) bool { return strings.ContainsRune("/:@", r) })
		for _, word := range slices.Concat(parts, hostnames(&service), []string{service.Image, service.User, project.Name}) {
			s.ordinary[word] = true
		}
	}
	for _, values := range variables {
		for name, value := range values {
			s.kept[value] = s.kept[value] || slices.Contains(o.Keep, name)
		}
	}
	for _, values := range variables {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if s.holdsSecret(name, values[name]) {
				s.placeholder(name, values[name])
			}
		}
	}
	return s
}

func (s *secrets) holdsSecret(name, value string) bool {
	if value == "" || s.kept[value] {
		return false
	}
	return slices.Contains(s.options.Secret, name) || isSecret(name, value) && (!s.ordinary[value] || redact.IsSecretName(name))
}

// placeholder returns the one for a value. A new one is named after the hint.
func (s *secrets) placeholder(hint, value string) string {
	if s.names[value] == "" {
		name := notInAName.ReplaceAllString(strings.ToLower(hint), "_")
		if slices.Contains(slices.Collect(maps.Values(s.names)), name) {
			name = fmt.Sprint(name, "_", len(s.names))
		}
		s.names[value] = name
	}
	return "${secret." + s.names[value] + "}"
}

// ofCompose reads one of Compose's own secrets, so that it is replaced wherever else it stands too.
func (s *secrets) ofCompose(name string, secret types.SecretConfig) string {
	data, _ := userfile.Read(secret.File, maxFileMiB) // one that cannot be read is nowhere else to be found
	placeholder := s.placeholder(name, cmp.Or(strings.TrimSpace(secret.Content+string(data)), "the secret "+name))
	s.used[placeholder] = true
	return placeholder
}

func (s *secrets) replacement(value string) string {
	for _, unescape := range []func(string) (string, error){url.QueryUnescape, url.PathUnescape} {
		if decoded, _ := unescape(value); s.names[value] == "" && s.names[decoded] != "" {
			value = decoded
		}
	}
	if s.kept[value] || s.names[value] == "" && setting.MatchString(value) {
		return value
	}
	placeholder := s.placeholder("value", value)
	s.used[placeholder] = true
	return placeholder
}

// distinctive reports whether a secret can be replaced wherever it occurs. The others are replaced only where a secret is expected.
func (s *secrets) distinctive(value string) bool {
	const shortest = 5
	return len(value) >= shortest && !s.ordinary[value] && !slices.Contains([]string{"password", "secret", "admin"}, value)
}

func (s *secrets) replaceIn(stack *Stack) {
	aliases := slices.Sorted(maps.Keys(stack.Services))
	for _, alias := range aliases {
		s.learnFrom(stack.Services[alias])
	}
	mask := redact.Replacing(slices.DeleteFunc(slices.Collect(maps.Keys(s.names)), func(value string) bool { return !s.distinctive(value) }), s.replacement)
	plain := map[string]bool{}
	for _, alias := range aliases {
		v := stack.Services[alias]
		v.Entrypoint, v.Command, v.CheckCommand, v.Check = mask.Arguments(v.Entrypoint), mask.Arguments(v.Command), mask.Arguments(v.CheckCommand), mask.Mask(v.Check)
		for _, name := range slices.Sorted(maps.Keys(v.Env)) {
			value := v.Env[name]
			if v.Env[name] = mask.Mask(value); s.holdsSecret(name, value) {
				v.Env[name] = s.replacement(value)
			}
			plain[name] = plain[name] || v.Env[name] == value
		}
		for _, path := range slices.Sorted(maps.Keys(v.Files)) {
			v.Files[path] = directive.ReplaceAllStringFunc(mask.Mask(v.Files[path]), func(line string) string {
				value := directive.FindStringSubmatch(line)[1]
				return strings.TrimSuffix(line, value) + s.replacement(value)
			})
		}
		stack.Services[alias] = v
	}
	for i, note := range stack.Notes {
		stack.Notes[i] = mask.MaskKnown(note)
	}
	if len(s.used) > 0 {
		stack.Notes = append(stack.Notes, "each run draws new values for "+strings.Join(slices.Sorted(maps.Keys(s.used)), ", ")+"; if one is no secret, give --keep VARIABLE")
	}
	if maps.DeleteFunc(plain, func(_ string, isPlain bool) bool { return !isPlain }); len(plain) > 0 {
		stack.Notes = append(stack.Notes, "copied as they are: "+strings.Join(slices.Sorted(maps.Keys(plain)), ", ")+"; if one is a secret, give --secret VARIABLE")
	}
}

// learnFrom finds the secrets that are in no variable of their own, so that each is replaced in its other places too.
func (s *secrets) learnFrom(v scenario.Service) {
	texts := []string{strings.Join(slices.Concat(v.Entrypoint, v.Command), " "), strings.Join(v.CheckCommand, " "), v.Check}
	texts = slices.Concat(texts, slices.Sorted(maps.Values(v.Env)), slices.Sorted(maps.Values(s.outside)))
	var found []string
	for _, file := range slices.Sorted(maps.Values(v.Files)) {
		texts = append(texts, file)
		for _, match := range directive.FindAllStringSubmatch(file, -1) {
			found = append(found, match[1])
		}
	}
	for _, text := range texts {
		found = append(found, redact.Shaped(text)...)
	}
	for _, value := range found {
		if decoded, _ := url.QueryUnescape(value); s.names[decoded] == "" && !s.kept[value] && !setting.MatchString(value) {
			s.placeholder("value", value)
		}
	}
}
