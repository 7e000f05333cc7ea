package compose

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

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

func newSecrets(o *Options, project *types.Project, outside map[string]string) *secrets {
	s := &secrets{names: map[string]string{}, ordinary: map[string]bool{}, kept: map[string]bool{}, used: map[string]bool{}, options: o, outside: outside}
	variables := []map[string]string{outside}
	// The secrets of a service that is left out may stand in another's files.
	all := project.AllServices()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		service := all[name]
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
	for _, name := range slices.Sorted(maps.Keys(project.Secrets)) {
		s.placeholder(name, valueOf(name, project.Secrets[name]))
	}
	return s
}

func (s *secrets) holdsSecret(name, value string) bool {
	if value == "" || s.kept[value] {
		return false
	}
	return slices.Contains(s.options.Secret, name) || isSecret(name, value) && (!s.ordinary[value] || namesASecret(name))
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

// valueOf reads one of Compose's own secrets, so that it is replaced wherever else it stands too.
func valueOf(name string, secret types.SecretConfig) string {
	data, _ := userfile.Read(secret.File, maxFileMiB) // one that cannot be read is nowhere else to be found
	return cmp.Or(strings.TrimSpace(secret.Content+string(data)), "the secret "+name)
}

func (s *secrets) replacement(value string) string {
	for _, unescape := range []func(string) (string, error){url.QueryUnescape, url.PathUnescape} {
		if decoded, _ := unescape(value); s.names[value] == "" && s.names[decoded] != "" {
			value = decoded
		}
	}
	if s.kept[value] || s.names[value] == "" && isSetting(value) {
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
			v.Files[path] = replaceSettings(mask.Mask(v.Files[path]), s.replacement)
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
	for _, text := range append(texts, slices.Sorted(maps.Values(v.Files))...) {
		found = append(found, redact.Shaped(text)...)
		replaceSettings(text, func(value string) string {
			found = append(found, value)
			return value
		})
	}
	for _, value := range found {
		if decoded, _ := url.QueryUnescape(value); s.names[decoded] == "" && !s.kept[value] && !isSetting(value) {
			s.placeholder("value", value)
		}
	}
}
