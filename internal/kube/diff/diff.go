// Package diff shows how a Kubernetes object changes, and never a Secret's values.
package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"kite/internal/base/input"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// Objects compares two versions of an object, each JSON or "" for none. It
// returns the YAML lines that differ, marked - or +, under the keys that lead to
// them; or "" if only bookkeeping differs.
func Objects(before, after string) (string, error) {
	var sides [2]map[string]any
	for i, text := range []string{before, after} {
		if text == "" {
			continue
		}
		if err := json.Unmarshal([]byte(text), &sides[i]); err != nil {
			return "", fmt.Errorf("cannot compare an object: %w", err)
		}
		for _, field := range bookkeeping {
			unstructured.RemoveNestedField(sides[i], "metadata", field)
		}
		// A child's digest changes with everything else, and would let a reader guess at a Secret.
		delete(annotations(sides[i]), "kite/hash")
	}
	maskSecret(sides[0], sides[1])
	var texts [2]string
	for i, side := range sides {
		if side == nil {
			continue
		}
		text, err := input.YAML(rawjson.Encode(side))
		if err != nil {
			return "", fmt.Errorf("cannot compare an object: %w", err)
		}
		texts[i] = text
	}
	whole, err := udiff.ToUnifiedDiff("", "", texts[0], udiff.Lines(texts[0], texts[1]), strings.Count(texts[0], "\n"))
	if err != nil || len(whole.Hunks) == 0 {
		return "", err
	}
	return outline(whole.Hunks[0].Lines), nil
}

// bookkeeping is what the server keeps, but for the fields that show a deletion has begun.
var bookkeeping = slices.DeleteFunc(slices.Clone(kube.ServerFields), func(field string) bool {
	return strings.HasPrefix(field, "deletion")
})

var marks = map[udiff.OpKind]string{udiff.Delete: "- ", udiff.Insert: "+ ", udiff.Equal: "  "}

// outline keeps the changed lines, the keys above them, and the name or type of
// each list item that they are in.
func outline(lines []udiff.Line) string {
	keep := make([]bool, len(lines))
	var open []int // the lines that enclose the current one
	for i, line := range lines {
		if line.Content == "\n" {
			keep[i] = line.Kind != udiff.Equal
			continue
		}
		for len(open) > 0 && !encloses(lines[open[len(open)-1]].Content, line.Content) {
			open = open[:len(open)-1]
		}
		open = append(open, i)
		if line.Kind == udiff.Equal {
			continue
		}
		for _, at := range open {
			if !keep[at] {
				keep[at], keep[identity(lines, at)] = true, true
			}
		}
	}
	var out strings.Builder
	for i, line := range lines {
		if keep[i] {
			out.WriteString(marks[line.Kind] + line.Content)
		}
	}
	return out.String()
}

// depth orders lines by nesting. A list's dashes stand in the column of its key,
// and an item's first key stands on the line of its dash.
func depth(line string) (level int, item bool) {
	text := strings.TrimLeft(line, " ")
	level = len(line) - len(text)
	if strings.HasPrefix(text, "- ") {
		return level + 1, true
	}
	return level, false
}

func encloses(outer, inner string) bool {
	above, _ := depth(outer)
	below, _ := depth(inner)
	return above < below || inner == "\n"
}

// identity returns the line that names the list item which starts at a line, else that line.
func identity(lines []udiff.Line, start int) int {
	level, item := depth(lines[start].Content)
	indent := strings.Repeat(" ", level+1)
	for i := start + 1; item && i < len(lines) && encloses(lines[start].Content, lines[i].Content); i++ {
		if strings.HasPrefix(lines[i].Content, indent+"name: ") || strings.HasPrefix(lines[i].Content, indent+"type: ") {
			return i
		}
	}
	return start
}
