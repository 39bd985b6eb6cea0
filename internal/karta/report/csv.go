package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// writeCSV has no row for the sum, which a spreadsheet would add up with the others.
func (t *Table) writeCSV(w io.Writer) error {
	records := [][]string{{
		"namespace", "api_version", "kind", "name", "owner", "part_of", "status",
		"pods", "cpu_cores", "memory_bytes", "gpus", "accelerators",
		"live_pods", "live_cpu_cores", "live_memory_bytes", "live_gpus", "live_accelerators", "pending_pods", "since", "gaps",
	}}
	for _, row := range t.Items {
		var names []string
		for _, name := range []string{row.Namespace, row.APIVersion, row.Kind, row.Name, row.Owner, row.PartOf, string(row.Status)} {
			names = append(names, textCell(name))
		}
		gaps := textCell(strings.Join(slices.Concat(row.Gaps, row.Errors, row.sharingNotes()), "; "))
		records = append(records, slices.Concat(names, row.Totals.record(), row.Live.record(), []string{gaps}))
	}
	return csv.NewWriter(w).WriteAll(records)
}

// record leaves the cells empty for figures that could not be read.
func (t *Totals) record() []string {
	if t == nil {
		return make([]string, 5)
	}
	return []string{fmt.Sprint(t.Pods), decimal(t.requests["cpu"]), decimal(t.requests["memory"]), fmt.Sprint(t.GPUs), textCell(pairs(t.Accelerators))}
}

func (l *Live) record() []string {
	if l == nil {
		return make([]string, 7)
	}
	return append(l.Totals.record(), fmt.Sprint(l.PendingPods), l.since())
}

// decimal writes a quantity with no suffix, and no zeros at the end of its fraction.
func decimal(amount resource.Quantity) string {
	text := amount.AsDec().String()
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// notText matches what a spreadsheet takes for a formula, a number, a truth value or a date.
var notText = regexp.MustCompile(`(?i)^[\s=+\-@']|^(true|false)$|^\d[-\d./:e+]*$|` +
	`^(\d+[-.]?)?(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|january|february|march|april|june|july|august|september|october|november|december)[-.\d]*$`)

// textCell puts an apostrophe, a spreadsheet's mark of text, before a text that needs one. One that begins
// with an apostrophe gets another, so that a program can always take the first away.
func textCell(text string) string {
	if notText.MatchString(text) {
		return "'" + text
	}
	return text
}
