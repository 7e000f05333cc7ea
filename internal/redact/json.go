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
		if json.Unmarshal(quoted, &text) != nil || m.MaskKnown(text) == text {
			return quoted
		}
		masked, _ := json.Marshal(m.MaskKnown(text)) // it cannot fail
		return masked
	})
}
