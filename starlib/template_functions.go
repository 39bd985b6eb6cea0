package starlib

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	template "github.com/DataDog/datadog-agent/pkg/template/text"

	"kite/internal/base/input"
)

// helmFunctions have Helm's names and order of arguments. Its include is [rendering.include].
// Their values are those of [templateData], or a template's literals.
var helmFunctions = template.FuncMap{
	"toJson":   toJSON,
	"toYaml":   toYAML,
	"quote":    quoteAll,
	"default":  orDefault,
	"required": required,
	"indent":   indentLines,
	"nindent": func(width any, text string) (string, error) {
		indented, err := indentLines(width, text)
		return "\n" + indented, err
	},
}

// notYAML matches what JSON leaves bare in a string, but a YAML parser refuses or takes for a line break.
var notYAML = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

func toJSON(value any) (string, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	readable, err := layOutJSON(string(text), "", "")
	return notYAML.ReplaceAllStringFunc(readable, func(char string) string { return fmt.Sprintf(`\u%04x`, []rune(char)[0]) }), err
}

func toYAML(value any) (string, error) {
	encoded, err := toJSON(value)
	if err != nil {
		return "", err
	}
	text, err := input.YAML(encoded)
	if strings.HasSuffix(strings.TrimRight(encoded, "]}"), `\n"`) {
		return text, err // the last line break belongs to the last value
	}
	return strings.TrimSuffix(text, "\n"), err
}

// quoteAll leaves None out, as Helm does. YAML reads all of Go's escapes.
func quoteAll(values ...any) string {
	var quoted []string
	for _, value := range values {
		if value != nil {
			quoted = append(quoted, strconv.Quote(fmt.Sprint(value)))
		}
	}
	return strings.Join(quoted, " ")
}

func orDefault(fallback, value any) any {
	if isSet, _ := template.IsTrue(value); isSet {
		return value
	}
	return fallback
}

func required(message string, value any) (any, error) {
	if value == nil || value == "" {
		return nil, errors.New(message)
	}
	return value, nil
}

// yamlLineBreaks are all that ends a line for a YAML parser. Text after one that got no margin would leave its block.
var yamlLineBreaks = []string{"\r\n", "\n", "\r", "\u0085", "\u2028", "\u2029"}

// indentLines takes a literal's int and the data's int64 as the width.
func indentLines(width any, text string) (string, error) {
	spaces := -1
	switch width := width.(type) {
	case int:
		spaces = width
	case int64:
		spaces = int(width)
	}
	if spaces < 0 {
		return "", errors.New("the width must be an integer, 0 or more")
	}
	if lines := countLineBreaks(text) + 1; spaces > (maxTextSize-len(text))/lines {
		return "", errTextTooLarge
	}
	margin := strings.Repeat(" ", spaces)
	var indented []string
	for _, lineBreak := range yamlLineBreaks {
		indented = append(indented, lineBreak, lineBreak+margin)
	}
	return margin + strings.NewReplacer(indented...).Replace(text), nil
}

func countLineBreaks(text string) (count int) {
	for _, lineBreak := range yamlLineBreaks {
		count += strings.Count(text, lineBreak)
	}
	return count - 2*strings.Count(text, "\r\n") // its halves were counted too
}

// presentName is the function that ends each printed pipeline under missing_key="error".
const presentName = "present"

// strictFunctions refuse to make text of None. A template can still test for it, or give it a default.
var strictFunctions = template.FuncMap{
	presentName: func(source string, value any) (any, error) {
		if value == nil {
			return nil, fmt.Errorf("%s is None", source)
		}
		return value, nil
	},
	"quote":    refusingNone(quoteAll),
	"print":    refusingNone(fmt.Sprint),
	"println":  refusingNone(fmt.Sprintln),
	"html":     refusingNone(template.HTMLEscaper),
	"js":       refusingNone(template.JSEscaper),
	"urlquery": refusingNone(template.URLQueryEscaper),
	"printf": func(format string, values ...any) (string, error) {
		return fmt.Sprintf(format, values...), refuseNone(values)
	},
}

func refusingNone(write func(...any) string) func(...any) (string, error) {
	return func(values ...any) (string, error) {
		err := refuseNone(values) // first, since the escapers overwrite their arguments
		return write(values...), err
	}
}

func refuseNone(values []any) error {
	if i := slices.Index(values, nil); i >= 0 {
		return fmt.Errorf("value %d is None", i+1)
	}
	return nil
}
