// Package report builds what "kite karta describe" and "kite karta get" print.
// It reads no cluster: the caller passes in workloads and their pods.
//
//	tree, err := report.Describe(ctx, workload, pods)
//	err = tree.Write(os.Stdout, format)
//
//	table := report.Table{ShowNamespace: all}
//	err = table.Add(ctx, workload) // for each workload
//	err = table.Write(os.Stdout, format)
//
// A workload that cannot be read in full is still reported, with its errors and
// without the figures that would be wrong.
package report

import (
	"context"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"kite/internal/base/input"
	"kite/internal/karta"
)

// Format is a value of the -o flag.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
	YAML Format = "yaml"
)

// Summary is what both reports say about a whole workload.
type Summary struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	Definition string `json:"definition"`
	// Status is empty if it could not be read.
	Status   karta.Phase   `json:"status,omitempty"`
	Statuses []karta.Phase `json:"statuses,omitempty"`
	// Totals is nil if a component could not be read.
	Totals *Totals  `json:"totals,omitempty"`
	Errors []string `json:"errors,omitempty"`
}

// Totals are the pods that the spec asks for and what they request together.
type Totals struct {
	Pods     int64             `json:"pods"`
	Requests map[string]string `json:"requests"`
	// GPUs adds up the resources that name whole GPUs, of any vendor.
	GPUs int64 `json:"gpus"`
}

func summarize(ctx context.Context, workload *karta.Workload) (Summary, error) {
	definition := workload.Definition()
	summary := Summary{
		APIVersion: definition.Kind.GroupVersion().String(), Kind: definition.Kind.Kind,
		Namespace: workload.Namespace(), Name: workload.Name(), Definition: definition.Name,
	}
	if status, err := workload.Status(ctx); err != nil {
		summary.Errors = append(summary.Errors, err.Error())
	} else {
		summary.Status, summary.Statuses = status.Canonical, status.Matched
	}
	if totals, err := workload.Totals(ctx); err != nil {
		summary.Errors = append(summary.Errors, err.Error())
	} else {
		summary.Totals = &Totals{Pods: totals.Pods, Requests: totals.TotalRequests.Strings()}
		for name, amount := range totals.TotalRequests {
			if strings.HasSuffix("/"+string(name), "/gpu") {
				summary.Totals.GPUs += amount.Value()
			}
		}
	}
	return summary, ctx.Err()
}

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
