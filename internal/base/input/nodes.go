package input

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	documentMarker = regexp.MustCompile(`(?m)^---(?:[ \t]+#.*$|\s|$)`)
	parserMessage  = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
)

// Nodes returns the root node of each YAML or JSON document in text, leaving
// out empty and null ones. The nodes are scalars, sequences and mappings with
// distinct scalar keys: aliases and merge keys are expanded. Scalars keep their
// spelling and line. Errors read "name:line: cause".
func Nodes(name, text string) ([]*yaml.Node, error) {
	roots, err := parse(text)
	if err != nil {
		return nil, inFile(name, err)
	}
	var (
		expander  expander
		documents []*yaml.Node
	)
	for _, root := range roots {
		document, err := expander.expand(root, 1)
		if err != nil {
			return nil, inFile(name, err)
		}
		if document.ShortTag() != "!!null" {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

// parse gives JSON documents to the JSON parser, since the YAML parser refuses
// some of them, and blanks them so that the rest keeps its line numbers.
func parse(text string) ([]*yaml.Node, error) {
	var (
		roots []*yaml.Node
		rest  strings.Builder
	)
	start, line := 0, 1
	for _, marker := range append(documentMarker.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		part := text[start:marker[0]]
		if isJSON(part) {
			values, err := parseJSON(part, line)
			if err != nil {
				return nil, err
			}
			roots = append(roots, values...)
			part = strings.Repeat("\n", strings.Count(part, "\n"))
		}
		rest.WriteString(part)
		rest.WriteString(text[marker[0]:marker[1]])
		line += strings.Count(text[start:marker[1]], "\n")
		start = marker[1]
	}
	decoder := yaml.NewDecoder(strings.NewReader(rest.String()))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, parserError(err, text)
		}
		roots = append(roots, document.Content...)
	}
	slices.SortStableFunc(roots, func(a, b *yaml.Node) int { return a.Line - b.Line })
	return roots, nil
}

// lookalikes match what passes for YAML to the eye, and explain a parser's error.
var lookalikes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(?m)(?:^[ -]*|:)\x{a0}`), "has a non-breaking space; write a plain one"},
	{regexp.MustCompile(`(?m)(?:^|[,{\[])[ \t]*//`), "has a // comment; write #"},
}

func parserError(err error, text string) error {
	match := parserMessage.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	cause := match[2]
	if strings.Contains(cause, "cannot start any token") {
		cause += " (indent with spaces, not tabs; quote text that starts with @, % or `)"
	}
	if strings.Contains(cause, "exceeded max depth") {
		cause = tooDeepCause
	}
	for _, lookalike := range lookalikes {
		if at := lookalike.pattern.FindStringIndex(text); at != nil {
			cause += fmt.Sprintf(" (line %d %s)", strings.Count(text[:at[0]], "\n")+1, lookalike.advice)
		}
	}
	if line, err := strconv.Atoi(match[1]); err == nil {
		return errorAt(line, "%s", cause)
	}
	return errors.New(cause)
}
