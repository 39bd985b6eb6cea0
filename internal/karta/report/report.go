// Package report builds what "kite karta describe" and "kite karta get" print.
// It reads no cluster: the caller passes in workloads and their pods, or an inventory.
//
//	tree, err := report.Describe(ctx, workload, pods)
//	err = tree.Write(os.Stdout, format)
//
//	table, err := report.NewTable(ctx, inventory, false)
//	err = table.Write(os.Stdout, format)
//
// A workload that cannot be read in full is still reported, with its errors and
// without the figures that would be wrong.
package report

import (
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"kite/internal/base/input"
)

// Format is a value of the -o flag.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
	YAML Format = "yaml"
	// CSV is for a Table only.
	CSV Format = "csv"
)

// write renders value as JSON or YAML, or else lets text fill aligned columns.
func write[T any](w io.Writer, format Format, value T, text func(*columns)) error {
	if format != JSON && format != YAML {
		var c columns
		text(&c)
		aligned := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
		if _, err := io.WriteString(aligned, c.String()); err != nil {
			return err
		}
		return aligned.Flush()
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	document := out.String()
	if err == nil && format == YAML {
		document, err = input.YAML(document)
	}
	if err == nil {
		_, err = io.WriteString(w, document)
	}
	return err
}

// unknown stands for a figure that could not be read.
const unknown = "?"

type columns struct{ strings.Builder }

// row adds a line. Cells come from users' objects, so control characters are escaped.
func (c *columns) row(cells ...string) {
	for i, cell := range cells {
		if strings.ContainsFunc(cell, unicode.IsControl) {
			cells[i] = strconv.Quote(cell)
		}
	}
	c.WriteString(strings.Join(cells, "\t") + "\n")
}
