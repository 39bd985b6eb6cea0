package input

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

var (
	// notText matches what some YAML reader takes for a number, a time or an operator.
	notText  = regexp.MustCompile(`^(?:[-+]?[.0-9][0-9a-fA-FxXoO_.:+-]*$|\d{4}-\d\d?-\d\d?[Tt ]|<<$|=$)`)
	exponent = regexp.MustCompile(`^(-?\d+)(?:\.(\d+))?[eE](?:\+|(-))?(\d+)$`)
)

// YAML returns one JSON value as a block YAML document in kubectl's layout,
// with keys in their order. Readers of YAML 1.1 and 1.2 get the same value
// back, and every string byte for byte.
func YAML(json string) (string, error) { return IndentedYAML(json, 2) }

// IndentedYAML is YAML with the given indent. Above 2, lists are indented too.
func IndentedYAML(json string, indent int) (string, error) {
	roots, err := parseJSON(json, 1)
	if err != nil {
		return "", err
	}
	if len(roots) != 1 {
		return "", fmt.Errorf("expected one JSON value, found %d", len(roots))
	}
	chooseStyles(roots[0])
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(indent)
	if indent == 2 {
		encoder.CompactSeqIndent()
	}
	if err := encoder.Encode(roots[0]); err != nil {
		return "", err
	}
	if err := encoder.Close(); err != nil {
		return "", err
	}
	return out.String(), nil
}

func chooseStyles(node *yaml.Node) {
	for _, child := range node.Content {
		chooseStyles(child)
	}
	if node.Style == yaml.DoubleQuotedStyle {
		if !needsQuotes(node.Value) {
			node.Style = 0 // the encoder's choice
		}
	} else if parts := exponent.FindStringSubmatch(node.Value); parts != nil {
		// YAML 1.1 wants a fraction and a signed exponent.
		node.Value = parts[1] + "." + cmp.Or(parts[2], "0") + "e" + cmp.Or(parts[3], "+") + parts[4]
	}
}

// needsQuotes covers what the encoder's own choice would get wrong: YAML 1.1's
// extra spellings, and block text whose edges or line breaks do not survive.
func needsQuotes(text string) bool {
	_, isBoolean := oldBooleans[text]
	return isBoolean || notText.MatchString(text) ||
		strings.TrimSpace(text) != strings.TrimSuffix(text, "\n") || text == "\n" ||
		strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
}
