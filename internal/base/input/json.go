package input

import (
	"bytes"
	"encoding/json"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// oldBooleans are the words that only YAML 1.1 reads as booleans.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

var decimalInteger = regexp.MustCompile(`^-?[1-9][0-9]*$`)

// JSON returns a node from Nodes as compact JSON, with keys in their order.
//
// Values mean what they mean to kubectl: bare yes, no, on, off, y and n are
// booleans, 0644 is octal, 1.0 is 1, integers are exact and timestamps are
// strings. Keys keep their spelling, where kubectl would turn the key "on"
// into "true". Errors read "line N: cause".
func JSON(node *yaml.Node) (string, error) {
	var out bytes.Buffer
	if err := writeJSON(&out, node); err != nil {
		return "", err
	}
	return out.String(), nil
}

func writeJSON(out *bytes.Buffer, node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		value, err := scalarValue(node)
		if err != nil || writeScalar(out, value) != nil {
			return errorAt(node.Line, "%s is not a valid JSON %s; quote it if it is text", node.Value, node.ShortTag()[2:])
		}
		return nil
	}
	isMapping := node.Kind == yaml.MappingNode
	brackets := "[]"
	if isMapping {
		brackets = "{}"
	}
	out.WriteByte(brackets[0])
	for i, child := range node.Content {
		if isMapping && i%2 == 1 {
			out.WriteByte(':')
		} else if i > 0 {
			out.WriteByte(',')
		}
		var err error
		if isMapping && i%2 == 0 {
			err = writeScalar(out, child.Value)
		} else {
			err = writeJSON(out, child)
		}
		if err != nil {
			return err
		}
	}
	out.WriteByte(brackets[1])
	return nil
}

func scalarValue(node *yaml.Node) (any, error) {
	if truth, ok := oldBooleans[node.Value]; ok && (node.Style == 0 || node.Tag == "!!bool") {
		return truth, nil
	}
	switch node.ShortTag() {
	case "!!int", "!!float":
		if decimalInteger.MatchString(node.Value) {
			return json.Number(node.Value), nil
		}
	case "!!bool", "!!null", "!!binary":
	default:
		return node.Value, nil
	}
	var value any
	err := node.Decode(&value)
	return value, err
}

func writeScalar(out *bytes.Buffer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	out.Truncate(out.Len() - 1) // the encoder's newline
	return nil
}
