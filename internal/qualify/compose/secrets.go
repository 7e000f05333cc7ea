package compose

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/kballard/go-shellquote"

	"github.com/thymus-ops/thymus/internal/redact"
	"github.com/thymus-ops/thymus/internal/userfile"
)

// secrets gives each secret of a project one placeholder, for which every run draws a value.
type secrets struct {
	names    map[string]string // of the placeholders, by the value that each stands for
	ordinary map[string]bool   // words that the project also uses for what is no secret, such as postgres
	kept     map[string]bool   // values that the user vouched for
	options  *Options
	outside  map[string]string
}

func newSecrets(o *Options, project *types.Project, outside map[string]string) (*secrets, error) {
	s := &secrets{names: map[string]string{}, ordinary: map[string]bool{}, kept: map[string]bool{}, options: o, outside: outside}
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
	for _, name := range slices.Concat(o.Secret, o.Keep) {
		if !slices.ContainsFunc(variables, func(values map[string]string) bool { return values[name] != "" }) {
			return nil, fmt.Errorf("--secret or --keep: the project has no variable %.100q with a value", name)
		}
	}
	return s, nil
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
	return s.placeholder("value", value)
}

// distinctive reports whether a secret can be replaced wherever it occurs. The others are replaced only where a secret is expected.
func (s *secrets) distinctive(value string) bool {
	const shortest = 5
	return len(value) >= shortest && !s.ordinary[value] && !slices.Contains([]string{"password", "secret", "admin"}, value)
}

func (s *secrets) replaceIn(stack *Stack) {
	aliases := slices.Sorted(maps.Keys(stack.Services))
	for _, name := range slices.Sorted(maps.Keys(s.outside)) {
		s.learnFrom(name, s.outside[name])
	}
	for _, alias := range aliases {
		v := stack.Services[alias]
		for _, texts := range []map[string]string{v.Env, v.Files} {
			for _, key := range slices.Sorted(maps.Keys(texts)) {
				s.learnFrom(path.Base(key), texts[key])
			}
		}
		arguments := slices.Concat(v.Entrypoint, v.Command, v.CheckCommand)
		for _, text := range append(arguments, v.Check) {
			s.learnFrom(alias, text)
		}
		for _, secret := range slices.Concat(redact.Flagged(arguments), redact.Shaped(shellquote.Join(arguments...))) {
			s.learn(alias, secret)
		}
	}

	mask := redact.Replacing(slices.DeleteFunc(slices.Collect(maps.Keys(s.names)), func(value string) bool { return !s.distinctive(value) }), s.replacement)
	// Known values go first, since a setting's form may end in the middle of one.
	replace := func(text string) string {
		return redact.Replacing(nil, s.replacement).Mask(replaceSettings(mask.MaskKnown(text), s.replacement))
	}
	plain := map[string]bool{}
	for _, alias := range aliases {
		v := stack.Services[alias]
		v.Entrypoint, v.Command, v.CheckCommand, v.Check = mask.Arguments(v.Entrypoint), mask.Arguments(v.Command), mask.Arguments(v.CheckCommand), replace(v.Check)
		for name, value := range v.Env {
			if v.Env[name] = replace(value); s.holdsSecret(name, value) {
				v.Env[name] = s.replacement(value)
			}
			plain[name] = plain[name] || v.Env[name] == value
		}
		for file, text := range v.Files {
			v.Files[file] = replace(text)
		}
		stack.Services[alias] = v
	}
	for i, note := range stack.Notes {
		stack.Notes[i] = mask.MaskKnown(note)
	}
	s.account(stack, plain)
}

// account says what was replaced, and which variables were not.
func (s *secrets) account(stack *Stack, plain map[string]bool) {
	text := fmt.Sprint(stack.Services)
	var drawn []string
	for _, name := range slices.Sorted(maps.Values(s.names)) {
		if strings.Contains(text, "${secret."+name+"}") {
			drawn = append(drawn, name)
		}
	}
	if len(drawn) > 0 {
		stack.Notes = append(stack.Notes, "each run draws new secrets for "+strings.Join(drawn, ", ")+"; if a variable holds none, give --keep VARIABLE")
	}
	for name, value := range s.outside {
		plain[name] = plain[name] || value != "" && s.names[value] == "" && strings.Contains(text, value)
	}
	if maps.DeleteFunc(plain, func(_ string, isPlain bool) bool { return !isPlain }); len(plain) > 0 {
		stack.Notes = append(stack.Notes, "copied as they are: "+strings.Join(slices.Sorted(maps.Keys(plain)), ", ")+"; if one is a secret, give --secret VARIABLE")
	}
}

// learnFrom finds the secrets that are in no variable of their own, so that each is replaced in its other places too.
func (s *secrets) learnFrom(hint, text string) {
	rest := replaceSettings(text, func(value string) string {
		s.learn(hint, value)
		return "$"
	})
	for _, value := range redact.Shaped(rest) {
		s.learn(hint, value)
	}
}

func (s *secrets) learn(hint, value string) {
	if decoded, _ := url.QueryUnescape(value); s.names[decoded] == "" && !s.kept[value] && !isSetting(value) && !strings.HasPrefix(value, "$") {
		s.placeholder(hint, value)
	}
}
