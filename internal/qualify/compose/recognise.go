package compose

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/thymus-ops/thymus/internal/redact"
)

// What is written here may be shared, and a wrong guess shows at once as a copy that is not healthy. So these
// take more for secrets than package redact, whose guesses would hide evidence from agents.
var (
	switchValue = regexp.MustCompile(`(?i)^(|true|false|yes|no|on|off|none|null|[01])$`)
	// plainName and plainValue are what has letters and digits, and is still no password.
	plainName  = regexp.MustCompile(`(?i)(^|_)(lang|language|locale|lc_\w+|tz|region|version|tag|image|level|encoding|env|args|opts|driver|class)$`)
	plainValue = regexp.MustCompile(`^([a-z][\w+]*://.*|[\w.-]+:\d+(,.*)?|\d[\d.]*[a-zA-Z]{0,3}|--?\w.*)$`)
	pathValue  = regexp.MustCompile(`^\.?/[\w./-]*$`)
)

// isSetting reports whether what stands under a secret's name in a file only switches it on, or says where it is.
func isSetting(value string) bool {
	return switchValue.MatchString(value) || pathValue.MatchString(value)
}

func namesASecret(name string) bool {
	return redact.IsSecretName("_"+name) || strings.Contains(strings.ToLower(name), "webhook")
}

// isSecret judges a variable.
func isSecret(name, value string) bool {
	if namesASecret(name) {
		return !switchValue.MatchString(value)
	}
	mixed := strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
	return (len(value) >= 12 || len(value) >= 7 && mixed) && !strings.ContainsFunc(value, unicode.IsSpace) &&
		!isSetting(value) && !plainValue.MatchString(value) && !plainName.MatchString(name) && !redact.IsPlainName("_"+name)
}

const (
	secretKey   = `(?:requirepass|masterauth|password|passwd|pwd|secret|token|[_.-]key|key_base)`
	secretValue = `([^\s"';&<$=:{\[][^\s"';&<]*)`
)

// settings are how files and addresses give a secret, besides the shapes of package redact. The one group of each is the secret.
var settings = []*regexp.Regexp{
	regexp.MustCompile(`(?i)` + secretKey + `["']?[ \t]*[=:][ \t]*["']?` + secretValue),
	regexp.MustCompile(`(?im)^[ \t]*(?:\w+_header[ \t]+)?[\w.-]*` + secretKey + `[ \t]+["']?` + secretValue),
	regexp.MustCompile(`(?i)<[\w.-]*` + secretKey + `>` + secretValue),
	regexp.MustCompile(`(?i)\b(?:password|identified by)[ \t]+'([^'$][^']*)'`),
	regexp.MustCompile(`(?m)^user[ \t].*[ \t]>` + secretValue),
	regexp.MustCompile(`(?i)[?&](?:key|sig|signature)=` + secretValue),
	regexp.MustCompile(`://[^\s/:@"']*:(\d*[^\s\d/"'$@][^\s"'@]*)@`),
}

func replaceSettings(text string, with func(secret string) string) string {
	for _, setting := range settings {
		var out strings.Builder
		done := 0
		for _, at := range setting.FindAllStringSubmatchIndex(text, -1) {
			out.WriteString(text[done:at[2]] + with(text[at[2]:at[3]]))
			done = at[3]
		}
		text = out.String() + text[done:]
	}
	return text
}
