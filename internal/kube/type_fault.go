package kube

import (
	"regexp"
	"strconv"
	"strings"
)

// The server gives a value of the wrong type no cause or field of its own, only text.
var (
	// patchEcho matches its copy of a whole patched object that it cannot decode, and what comes before.
	// The copy also has the values that the patch left alone, even a Secret's.
	patchEcho = regexp.MustCompile(`^.*?patch: Invalid value: "(?:[^"\\]|\\.)*"(?:: )?`)
	// wrongType matches the words of Go's JSON decoder.
	wrongType = regexp.MustCompile(`(?:json: )?cannot unmarshal (\w+)(?: \S+)? into Go struct field \w*\.(\S+) of type (\S+)`)
	// goValue matches how an apply shows a value of the wrong type, which can be most of the object.
	goValue = regexp.MustCompile(`(?m), got &(?:value\.\w+)?\{(?:Value:)?(.*)$`)
)

// plainRefusal returns the server's message about the write, with the field and the cause in place of the object.
func (w *Write) plainRefusal(message string) string {
	if echo := patchEcho.FindString(message); echo != "" {
		cause := message[len(echo):]
		if w.Verb == StrategicPatch && !wrongType.MatchString(cause) {
			// The server names no field here, so the patch is decoded to find it.
			if _, err := w.Resource.AsBuiltIn(w.Body); err != nil && strings.Contains(err.Error(), ", want ") {
				cause = err.Error()
			}
		}
		message = w.Resource.Describe(w.Key) + " is invalid: " + cause
	}
	message = goValue.ReplaceAllStringFunc(message, func(shown string) string {
		return ", got " + typeOfGoValue(goValue.FindStringSubmatch(shown)[1])
	})
	return withoutLongValues(plainTypeFault(message))
}

func typeOfGoValue(text string) string {
	switch text = strings.TrimSuffix(text, "}"); {
	case strings.HasPrefix(text, "map["):
		return "object"
	case strings.HasPrefix(text, "["):
		return "array"
	case text == "true", text == "false":
		return "bool"
	case text == "<nil>", strings.HasSuffix(text, "(nil)"):
		return "null"
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return "number"
	}
	return "string"
}

// withoutLongValues leaves out each long mapping that a message quotes, such as the Pod template of a Job that cannot change.
func withoutLongValues(message string) string {
	const (
		marker  = "Invalid value: "
		longest = 200
	)
	before, rest, found := strings.Cut(message, marker)
	if !found {
		return message
	}
	if length := mappingLength(rest); length > longest {
		rest = "{...}" + rest[length:]
	}
	return before + marker + withoutLongValues(rest)
}

var (
	// mappingStart matches JSON, and the Go syntax of older servers: core.PodSpec{ or map[string]interface {}{.
	mappingStart  = regexp.MustCompile(`^(?:[\w.*&\[\]]*\w(?: \{\})?)?\{`)
	stringOrBrace = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[{}]`)
)

// mappingLength returns that of the mapping at the start of a text, or 0.
func mappingLength(text string) int {
	start, depth := len(mappingStart.FindString(text)), 1
	if start == 0 {
		return 0
	}
	for _, token := range stringOrBrace.FindAllStringIndex(text[start:], -1) {
		switch text[start+token[0]] {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return start + token[1]
		}
	}
	return 0
}

// plainTypeFault spells the decoder's words as "spec.replicas: got string, want int32".
func plainTypeFault(message string) string {
	return wrongType.ReplaceAllStringFunc(message, func(fault string) string {
		parts := wrongType.FindStringSubmatch(fault)
		got, field, want := parts[1], parts[2], parts[3]
		switch {
		case want == "[]uint8":
			want = "base64 text"
		case strings.HasPrefix(want, "[]"):
			want = "array"
		case strings.HasPrefix(want, "map["), strings.Contains(want, ".") && got == "array":
			want = "object"
		}
		return field + ": got " + got + ", want " + want
	})
}
