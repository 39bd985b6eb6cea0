package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"kite/internal/karta"
)

// Table lists workloads of any kinds. Its zero value is empty and ready.
type Table struct {
	// ShowNamespace adds a first column to the text form.
	ShowNamespace bool
	Items         []Summary
}

// Add adds a row. It fails only if ctx has ended.
func (t *Table) Add(ctx context.Context, workload *karta.Workload) error {
	summary, err := summarize(ctx, workload)
	if err == nil {
		t.Items = append(t.Items, summary)
	}
	return err
}

// Write prints the rows sorted by namespace, kind and name. JSON and YAML give
// {"items": [...]}. Text shows "?" for what could not be read, with the errors
// below the table, and nothing at all for no rows.
func (t *Table) Write(w io.Writer, format Format) error {
	items := append([]Summary{}, t.Items...)
	slices.SortStableFunc(items, func(a, b Summary) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return write(w, format, map[string][]Summary{"items": items}, func(c *columns) {
		row := func(cells ...string) {
			if !t.ShowNamespace {
				cells = cells[1:]
			}
			c.row(cells...)
		}
		if len(items) > 0 {
			row("NAMESPACE", "KIND", "NAME", "STATUS", "PODS", "CPU", "MEMORY", "GPUS")
		}
		for _, item := range items {
			pods, cpu, memory, gpus := unknown, unknown, unknown, unknown
			if totals := item.Totals; totals != nil {
				pods, gpus = fmt.Sprint(totals.Pods), fmt.Sprint(totals.GPUs)
				cpu, memory = cmp.Or(totals.Requests["cpu"], "0"), cmp.Or(totals.Requests["memory"], "0")
			}
			row(item.Namespace, item.Kind, item.Name, cmp.Or(string(item.Status), unknown), pods, cpu, memory, gpus)
		}
		for _, item := range items {
			for _, problem := range item.Errors {
				c.row(fmt.Sprintf("error: %s: %s", item.title(), problem))
			}
		}
	})
}

func (s Summary) title() string {
	if s.Namespace == "" {
		return s.Kind + " " + s.Name
	}
	return s.Kind + " " + s.Namespace + "/" + s.Name
}
