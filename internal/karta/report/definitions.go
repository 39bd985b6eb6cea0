package report

import (
	"io"
	"strconv"
	"strings"

	"kite/internal/karta"
)

type definitionRow struct {
	Name        string       `json:"name"`
	Kind        string       `json:"kind"`
	Origin      karta.Origin `json:"origin"`
	Suspendable bool         `json:"suspendable"`
	State       string       `json:"state"`
	Errors      []string     `json:"errors,omitempty"`
}

// WriteDefinitions lists a registry's entries, each in use, experimental or
// invalid. Text has the errors below the table.
func WriteDefinitions(w io.Writer, format Format, entries []karta.Entry) error {
	rows := make([]definitionRow, len(entries))
	for i, entry := range entries {
		rows[i] = definitionRow{Name: entry.Name, Kind: karta.FormatKind(entry.Kind), Origin: entry.Origin, State: "in use"}
		if entry.Err != nil {
			rows[i].State, rows[i].Errors = "invalid", strings.Split(entry.Err.Error(), "\n")
			continue
		}
		rows[i].Suspendable = entry.Definition.Suspendable()
		if entry.Skipped {
			rows[i].State = "experimental"
		}
	}
	return write(w, format, map[string][]definitionRow{"items": rows}, func(c *columns) {
		c.row("NAME", "KIND", "ORIGIN", "SUSPENDABLE", "STATE")
		for _, row := range rows {
			c.row(row.Name, row.Kind, string(row.Origin), strconv.FormatBool(row.Suspendable), row.State)
		}
		for _, row := range rows {
			for _, problem := range row.Errors {
				c.row("error: " + problem)
			}
		}
	})
}
