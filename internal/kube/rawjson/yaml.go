package rawjson

import (
	"fmt"
	"regexp"
)

// notVerbatimInYAML matches the characters that a JSON string may hold as they are, and that YAML refuses or takes for line breaks.
var notVerbatimInYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)

// AsYAML returns JSON text in a form that a YAML parser reads with the same values. The API server parses an apply as YAML.
func AsYAML(text string) string {
	return notVerbatimInYAML.ReplaceAllStringFunc(text, func(character string) string {
		return fmt.Sprintf(`\u%04x`, []rune(character)[0])
	})
}
