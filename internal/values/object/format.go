package object

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// format prints v as Starlark would. It walks plain containers itself, because
// starlark-go forgets what it has visited when it meets a type it does not know.
func format(v starlark.Value) string {
	var p printer
	p.value(v)
	return p.String()
}

type printer struct {
	strings.Builder
	open []starlark.Value // the containers being printed
}

func (p *printer) value(v starlark.Value) {
	switch v.(type) {
	case *Dict, *starlark.Dict, *starlark.List, *Record:
		if len(p.open) > MaxDepth || slices.Contains(p.open, v) {
			p.WriteString("...")
			return
		}
		p.open = append(p.open, v)
		defer func() { p.open = p.open[:len(p.open)-1] }()
	}
	switch v := v.(type) {
	case *Dict, *starlark.Dict:
		items := v.(starlark.IterableMapping).Items()
		p.join("{", len(items), "}", func(i int) {
			p.value(items[i][0])
			p.WriteString(": ")
			p.value(items[i][1])
		})
	case *starlark.List:
		p.join("[", v.Len(), "]", func(i int) { p.value(v.Index(i)) })
	case starlark.Tuple:
		end := ")"
		if len(v) == 1 {
			end = ",)"
		}
		p.join("(", len(v), end, func(i int) { p.value(v[i]) })
	case *Record:
		p.join(v.typeName+"(", len(v.fields.entries), ")", func(i int) {
			p.WriteString(v.fields.entries[i].key + " = ")
			p.value(v.fields.entries[i].value)
		})
	default:
		p.WriteString(v.String())
	}
}

func (p *printer) join(start string, n int, end string, item func(i int)) {
	p.WriteString(start)
	for i := range n {
		if i > 0 {
			p.WriteString(", ")
		}
		item(i)
	}
	p.WriteString(end)
}
