package diff

import (
	"fmt"
	"strings"

	"kite/internal/base/paint"
	"kite/internal/kube"
	"kite/internal/kube/preview"
)

// A Report words the effects of a dry run, and counts them.
type Report struct {
	Painter                           paint.Painter
	created, updated, deleted, events int
}

// Add returns the text for more effects. One that changes nothing has none.
func (r *Report) Add(effects []preview.Effect) string {
	var out strings.Builder
	for _, effect := range effects {
		if text := r.describe(effect); text != "" {
			out.WriteString(text + "\n")
		}
	}
	return out.String()
}

func (r *Report) describe(e preview.Effect) string {
	name := e.Resource.Describe(e.Key)
	if e.After == nil {
		r.deleted++
		return r.Painter.Red("delete "+name) + "\n"
	}
	if e.Before == nil && e.Resource.Is("", "events") {
		r.events++
		field := func(path string) string { return e.After.Get(path).Str }
		about := kube.Key{Namespace: field("involvedObject.namespace"), Name: field("involvedObject.name")}
		return r.Painter.Yellow("event on "+field("involvedObject.kind")+" "+about.String()) +
			fmt.Sprintf("\n  %s %s: %s\n", field("type"), field("reason"), strings.ReplaceAll(field("message"), "\n", "\n  "))
	}
	before, title, count := "", r.Painter.Green("create "+name), &r.created
	if e.Before != nil {
		before, title, count = e.Before.JSON, r.Painter.Yellow("update "+name), &r.updated
	}
	lines, err := Objects(before, e.After.JSON)
	if err != nil {
		lines = "  " + err.Error() + "\n"
	} else if lines == "" {
		return ""
	}
	if *count++; e.Unchecked != "" {
		title += " (not checked by the server: " + e.Unchecked + ")"
	}
	return title + "\n" + r.Painter.Diff(lines)
}

// Totals sums up all effects so far.
func (r *Report) Totals() string {
	if r.created+r.updated+r.deleted+r.events == 0 {
		return "nothing would change"
	}
	totals := fmt.Sprintf("%d to create, %d to update, %d to delete", r.created, r.updated, r.deleted)
	if r.events > 0 {
		totals += fmt.Sprintf(", %d to record as events", r.events)
	}
	return totals
}
