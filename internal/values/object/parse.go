package object

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// ParseJSON returns plain dicts and lists for JSON text that nobody has checked.
// A syntax error names its line and column.
func ParseJSON(text string) (starlark.Value, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	if !utf8.ValidString(text) {
		return nil, errors.New("invalid JSON: not UTF-8 text")
	}
	if nesting(text) > MaxDepth {
		return nil, fmt.Errorf("JSON is nested deeper than the limit of %d levels", MaxDepth)
	}
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		before := text[:max(fault.Offset-1, 0)]
		column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
		return nil, fmt.Errorf("invalid JSON at line %d, column %d: %w", strings.Count(before, "\n")+1, column, fault)
	}
	return Plain(FromJSON(text))
}

// nesting returns the most brackets that are open at once, outside strings.
func nesting(text string) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == '[' || c == '{'):
			depth++
			deepest = max(deepest, depth)
		case !quoted && (c == ']' || c == '}'):
			depth--
		}
	}
	return deepest
}
