package testmod

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.starlark.net/starlark"

	"kite/internal/values/object"
)

// longestInline is the length up to which two values are easier to compare than their diff.
const longestInline = 40

// show returns a value on one line, without the values of Secrets.
func show(v starlark.Value) string { return new(printer).print(v) }

// difference describes two values that are not equal.
func difference(got, want starlark.Value) string {
	p := new(printer)
	wantText, gotText := p.print(want), p.print(got)
	inline := fmt.Sprintf("got %s, want %s", gotText, wantText)
	gotString, gotIsString := got.(starlark.String)
	wantString, wantIsString := want.(starlark.String)
	switch {
	case gotIsString && wantIsString && strings.Contains(string(gotString), "\n"):
		wantText, gotText = string(wantString), string(gotString)
	case max(len(gotText), len(wantText)) <= longestInline:
		return inline
	default:
		p.multiline = true
		wantText, gotText = p.print(want)+"\n", p.print(got)+"\n"
	}
	if wantText == gotText {
		return inline
	}
	return "the values differ\n" + strings.TrimSuffix(udiff.Unified("want", "got", wantText, gotText), "\n")
}

// A printer writes values as a script would, but with sorted keys. In place of a
// Secret's value it writes a number, which is the same for the same value.
type printer struct {
	multiline bool
	secrets   []string
	open      []starlark.Value
}

func (p *printer) print(v starlark.Value) string {
	switch v.(type) {
	case *object.Dict, *starlark.Dict, *starlark.List:
		if slices.Contains(p.open, v) || len(p.open) > object.MaxDepth {
			return "..."
		}
		p.open = append(p.open, v)
		defer func() { p.open = p.open[:len(p.open)-1] }()
	}
	switch v := v.(type) {
	case *starlark.List:
		return p.sequence("[", v, "]")
	case starlark.Tuple:
		return p.sequence("(", v, ")")
	case *object.Record:
		return v.Type() + "(" + p.print(v.JSONValue()) + ")"
	case starlark.IterableMapping:
		if kind, _, _ := v.Get(starlark.String("kind")); kind == starlark.String("Secret") {
			return p.mapping(v, p.secretField)
		}
		return p.mapping(v, func(_ string, value starlark.Value) string { return p.print(value) })
	}
	return v.String()
}

func (p *printer) sequence(start string, items starlark.Iterable, end string) string {
	var parts []string
	for item := range starlark.Elements(items) {
		parts = append(parts, p.print(item))
	}
	return p.join(start, parts, end)
}

func (p *printer) mapping(m starlark.IterableMapping, field func(key string, value starlark.Value) string) string {
	var parts []string
	for _, item := range m.Items() {
		key, _ := starlark.AsString(item[0])
		parts = append(parts, item[0].String()+": "+field(key, item[1]))
	}
	slices.Sort(parts)
	return p.join("{", parts, "}")
}

// secretField prints a field of a Secret, or of its metadata.
func (p *printer) secretField(key string, value starlark.Value) string {
	mapping, isMapping := value.(starlark.IterableMapping)
	switch {
	case isMapping && (key == "data" || key == "stringData"):
		return p.mapping(mapping, p.hide)
	case key == "kubectl.kubernetes.io/last-applied-configuration":
		return p.hide(key, value)
	case isMapping && (key == "metadata" || key == "annotations") && !slices.Contains(p.open, value):
		p.open = append(p.open, value)
		defer func() { p.open = p.open[:len(p.open)-1] }()
		return p.mapping(mapping, p.secretField)
	}
	return p.print(value)
}

func (p *printer) hide(_ string, value starlark.Value) string {
	text := value.String()
	if !slices.Contains(p.secrets, text) {
		p.secrets = append(p.secrets, text)
	}
	return fmt.Sprintf("<secret %d>", slices.Index(p.secrets, text)+1)
}

func (p *printer) join(start string, parts []string, end string) string {
	if !p.multiline || len(parts) == 0 {
		return start + strings.Join(parts, ", ") + end
	}
	return start + strings.ReplaceAll("\n"+strings.Join(parts, ",\n"), "\n", "\n  ") + ",\n" + end
}
