package redact

import (
	"encoding/json"
	"regexp"
)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// JSON masks known secrets in each string, however it is escaped, and changes no other byte.
func (m Masker) JSON(data []byte) []byte {
	return jsonString.ReplaceAllFunc(data, func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) != nil {
			return quoted
		}
		if masked := m.MaskKnown(text); masked != text {
			quoted, _ = json.Marshal(masked) // it cannot fail
		}
		return quoted
	})
}
