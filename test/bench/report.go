package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// english writes numbers with thousands separators.
var english = message.NewPrinter(language.English)

// A comparison is a stage that both sides ran.
type comparison struct {
	stage string
	// title has a place for the figure named by count.
	title, count string
	targets      []target
}

// A target is the most that kite's figure may be, as a multiple of the peer's.
type target struct {
	figure string
	limit  float64
}

var noLimit = math.Inf(1)

var comparisons = []comparison{
	{"pods/full", "Watch %.0f Pods", "size", []target{{"wall", 1.2}, {"cpu", 0.85}, {"rss", 0.45}}},
	{"patch/full", "Patch %.0f drifted Deployments", "size", []target{{"wall", 1.05}, {"cpu", 1}, {"rss", 1}, {"writes", noLimit}}},
	{"operator/full", "Operate %.0f parents", "size", []target{{"wall", 0.9}, {"cpu", 0.8}, {"rss", 1}, {"writes", 0.8}}},
	{"operator/full-restart", "Restart with %.0f converged parents", "size", []target{{"cpu", noLimit}, {"writes", 0}}},
	{"latency/idle", "Correct one change, idle (%.0f times)", "size", []target{{"p50", 1.05}, {"p99", 1.05}}},
	{"latency/backlog", "Correct one change behind %.0f others", "backlog", []target{{"p50", 1.05}, {"p99", 1.05}}},
	{"pods/one", "Start and handle %.0f Pod", "size", []target{{"wall", noLimit}, {"cpu", noLimit}, {"rss", noLimit}}},
}

var figures = map[string]struct {
	label, unit, format string
	factor              float64
}{
	"wall":   {"wall time", " s", "%.2f", 1},
	"cpu":    {"CPU time", " s", "%.2f", 1},
	"rss":    {"peak RSS", " MiB", "%.1f", 1},
	"writes": {"writes", "", "%.0f", 1},
	"p50":    {"p50", " ms", "%.1f", 1000},
	"p99":    {"p99", " ms", "%.1f", 1000},
}

// A row is one figure of a comparison. Only the first of each has a title.
type row struct {
	title, stage string
	target
	ratio float64
}

func (r results) ratio(stage, figure string) float64 {
	return r.median(stage+"/kite/"+figure) / r.median(stage+"/peer/"+figure)
}

func (r results) rows() (rows []row) {
	for _, c := range comparisons {
		title := english.Sprintf(c.title, r.median(c.stage+"/kite/"+c.count))
		for _, t := range c.targets {
			if len(r.samples(c.stage+"/peer/"+t.figure)) > 0 {
				rows, title = append(rows, row{title, c.stage, t, r.ratio(c.stage, t.figure)}), ""
			}
		}
	}
	return rows
}

// show gives a median and, where the rounds differ, their range.
func (r results) show(stage string, who side, figure string) string {
	f, rounds := figures[figure], r.samples(stage+"/"+string(who)+"/"+figure)
	at := func(q float64) string { return english.Sprintf(f.format, quantile(rounds, q)*f.factor) }
	if at(0) == at(1) {
		return at(0.5) + f.unit
	}
	return fmt.Sprintf("%s%s (%s–%s)", at(0.5), f.unit, at(0), at(1))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

const unmeasured = "No results are stored yet: run `make bench`.\n"

// tables is the measured part of the performance page.
func (r results) tables() string {
	if len(r) == 0 {
		return unmeasured
	}
	var out strings.Builder
	out.WriteString("![kite's figures as multiples of controller-runtime's](performance.svg)\n\n")
	out.WriteString("| Job | Figure | kite | controller-runtime | Ratio | Target |\n|---|---|--:|--:|--:|---|\n")
	for _, row := range r.rows() {
		goal := ""
		if row.limit != noLimit {
			goal = fmt.Sprintf("%g, %s", row.limit, verdict(row.ratio <= row.limit))
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %.2f | %s |\n", row.title, figures[row.figure].label,
			r.show(row.stage, kite, row.figure), r.show(row.stage, peer, row.figure), row.ratio, goal)
	}
	out.WriteString("\n| kite alone | Measured | Target |\n|---|---|---|\n")
	for _, f := range r.findings() {
		if !math.IsNaN(f.value) {
			fmt.Fprintf(&out, "| %s | %s | %s, %s |\n", f.title, f.measured, f.goal, verdict(f.value <= f.limit))
		}
	}
	out.WriteString("\n| Job | Rounds | Minutes | Date | Measured with |\n|---|--:|--:|---|---|\n")
	for _, name := range slices.Sorted(maps.Keys(r)) {
		rounds := 0
		for _, samples := range r[name].Samples {
			rounds = max(rounds, len(samples))
		}
		fmt.Fprintf(&out, "| `%s` | %d | %.1f | %s | %s |\n", name, rounds, r[name].Minutes, r[name].Date, r[name].Setting)
	}
	return out.String()
}

// headline is the measured part of the README.
func (r results) headline() string {
	var out strings.Builder
	for _, c := range comparisons[:3] {
		if size := r.median(c.stage + "/kite/size"); !math.IsNaN(size) {
			fmt.Fprintf(&out, "| %s | %.2f | %.2f | %.2f |\n", english.Sprintf(c.title, size), r.ratio(c.stage, "rss"), r.ratio(c.stage, "cpu"), r.ratio(c.stage, "wall"))
		}
	}
	if out.Len() == 0 {
		return unmeasured
	}
	return "| kite ÷ controller-runtime | Peak memory | CPU time | Wall time |\n|---|--:|--:|--:|\n" + out.String()
}
