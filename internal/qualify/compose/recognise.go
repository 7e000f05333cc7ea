package compose

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/thymus-ops/thymus/internal/redact"
)

// What is written here may be shared, and a wrong guess shows at once as a copy that is not healthy. So these
// take more for secrets than package redact, whose guesses would hide evidence from agents.
var (
	switchValue = regexp.MustCompile(`(?i)^(|true|false|yes|no|on|off|none|null|[01])$`)
	// plainName and plainValue are what has letters and digits, and is still no password as a whole.
	plainName  = regexp.MustCompile(`(?i)(^|_)(lang|language|locale|lc_\w+|tz|region|version|tag|image|level|encoding|env|args|opts|driver|class)$`)
	plainValue = regexp.MustCompile(`^([A-Za-z][\w+:]*://.*|.*@(tcp|unix)\(.*|\w+=.*;.*|[a-z_]+([.,:][a-z_]+)+|[\w.-]+:\d+(,.*)?|\d[\d.]*[a-zA-Z]{0,3}|--?\w.*)$`)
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
	secretKey = `(?:requirepass|masterauth|password|passwd|pwd|rootpw|secret|token|[_.-]key|key_base)`
	// A value that starts with $ only names a secret, or has been replaced.
	quoted = `"([^"$\n][^"\n]*)"|'([^'$\n][^'\n]*)'`
	word   = `(?:` + quoted + `|([^\s"';&<>|$=:{\[][^\s"';&<]*))`
)

// settings are how files and addresses give a secret, besides the shapes of package redact. The group that matches is the secret.
var settings = []*regexp.Regexp{
	regexp.MustCompile(`(?im)^[ \t-]*[\w.-]*` + secretKey + `[ \t]*(?:[=:][ \t]*|: [|>]-?\r?\n[ \t]+)([^\s"'$|>{\[=][^\r\n;]*?)(?:[ \t]+#.*)?[ \t\r]*$`),
	regexp.MustCompile(`(?i)` + secretKey + `["']?[ \t]*(?:=>|[=:])[ \t]*` + word),
	regexp.MustCompile(`(?im)^[ \t]*(?:\w+_header[ \t]+)?[\w.-]*` + secretKey + `[ \t]+` + word),
	regexp.MustCompile(`(?i)(?:` + secretKey + `["'](?:,|[ \t]+value=)|\b(?:password|identified by)[ \t])[ \t]*(?:` + quoted + `)`),
	regexp.MustCompile(`(?i)<[\w.-]*` + secretKey + `>([^<$\n][^<\n]*)<`),
	regexp.MustCompile(`(?i)authorization\W+basic ([\w+/=]{8,})`),
	regexp.MustCompile(`(?i)[?&](?:key|sig|signature)=` + word),
	regexp.MustCompile(`://(?:[^\s/:@"']*:(\d*[^\s\d/"'$@][^\s"'@]*)|(\w*\d\w{7,}|\w{7,}\d\w*))@`),
	regexp.MustCompile(`\w:([^\s$@][^\s@]*)@(?:tcp|unix)\(`),                  // Go's MySQL driver
	regexp.MustCompile(`(?m)^user[ \t].*[ \t]>` + word),                       // Redis's ACL
	regexp.MustCompile(`(?m)^[^:\s]+:(?:\d+|\*):[^:\s]+:[^:\s]+:([^\s$]\S*)`), // .pgpass
}

func replaceSettings(text string, with func(secret string) string) string {
	for _, setting := range settings {
		var out strings.Builder
		done := 0
		for _, match := range setting.FindAllStringSubmatchIndex(text, -1) {
			at := slices.DeleteFunc(match[2:], func(i int) bool { return i < 0 })
			out.WriteString(text[done:at[0]] + with(text[at[0]:at[1]]))
			done = at[1]
		}
		text = out.String() + text[done:]
	}
	return text
}
