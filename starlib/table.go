package starlib

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"kite/runtime"
)

var tableModule = &runtime.Module{
	Name:    "table",
	Doc:     "Text in aligned columns.",
	Classes: []*runtime.Class{tableClass},
	Builtins: []*runtime.Builtin{
		{
			Name: "new", Doc: "Returns an empty `table`.", Params: []runtime.Param{runtime.Strings.Arg("headers")},
			Effect: runtime.Local, Returns: runtime.Plain,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return &table{rows: [][]string{c.Strings("headers")}}, nil
			},
		},
		{
			Name: "print", Doc: "Prints the table.", Params: []runtime.Param{runtime.TypeOf[*table]("table").Arg("table")},
			Effect: runtime.Local, Returns: runtime.Plain,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				c.Host().Print(c.Value("table").String() + "\n")
				return nil, nil
			},
		},
	},
}

var tableClass = &runtime.Class{Name: "table", Doc: "Rows under headers, with the field `row_count`.", Methods: []*runtime.Builtin{
	{
		Name: "add_row", Doc: "Adds a row. Missing cells are empty.", Rest: "cells",
		Effect: runtime.Local, Returns: runtime.Plain, Stateful: true,
		Run: func(c *runtime.Call) (starlark.Value, error) { return nil, c.Receiver.(*table).addRow(c.Rest) },
	},
	{
		Name: "render", Doc: "Returns the table as text, with no newline at the end.",
		Effect: runtime.Local, Returns: runtime.Plain,
		Run: func(c *runtime.Call) (starlark.Value, error) { return starlark.String(c.Receiver.String()), nil },
	},
}}

// A table's first row holds its headers.
type table struct {
	rows   [][]string
	frozen bool
}

func (t *table) addRow(cells starlark.Tuple) error {
	row := make([]string, len(t.rows[0]))
	if t.frozen {
		return errors.New("cannot add to frozen table")
	} else if len(cells) > len(row) {
		return fmt.Errorf("got %d cells for %d columns", len(cells), len(row))
	}
	for i, cell := range cells {
		row[i] = lineBreaks.Replace(runtime.Display(cell))
	}
	t.rows = append(t.rows, row)
	return nil
}

var lineBreaks = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ", "\t", " ")

func (t *table) String() string {
	rule := make([]string, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			if width := utf8.RuneCountInString(cell); width > len(rule[i]) {
				rule[i] = strings.Repeat("-", width)
			}
		}
	}
	var lines []string
	for _, row := range t.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cell + strings.Repeat(" ", len(rule[i])-utf8.RuneCountInString(cell))
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, " | "), " "))
	}
	return strings.Join(slices.Insert(lines, 1, strings.Join(rule, "-+-")), "\n")
}

func (t *table) Type() string          { return "table" }
func (t *table) Truth() starlark.Bool  { return true }
func (t *table) Hash() (uint32, error) { return 0, errors.New("unhashable type: table") }
func (t *table) AttrNames() []string   { return append(tableClass.MethodNames(), "row_count") }

// Freeze writes nothing to a table that handlers may already share.
func (t *table) Freeze() {
	if !t.frozen {
		t.frozen = true
	}
}

func (t *table) Attr(name string) (starlark.Value, error) {
	if name == "row_count" {
		return starlark.MakeInt(len(t.rows) - 1), nil
	}
	return tableClass.Method(t, name), nil
}
