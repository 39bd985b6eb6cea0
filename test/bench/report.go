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

// A comparison is a stage that kite and a peer both ran.
type comparison struct {
	stage   string
	against side
	// title has a place for the figure named by count.
	title, count string
	targets      []target
}

// A target bounds kite's figure, as a multiple of the peer's: from above, or from below for a rate.
type target struct {
	figure string
	limit  float64
}

var noLimit = math.Inf(1)

// comparisons begins with those that the README shows.
var comparisons = []comparison{
	{"pods/full", peer, "Watch %.0f Pods", "size", []target{{"wall", 1}, {"cpu", 0.5}, {"rss", 0.25}, {"reads", noLimit}}},
	{"patch/full", peer, "Patch %.0f drifted Deployments", "size", []target{{"wall", 1}, {"cpu", 0.9}, {"rss", 1}, {"writes", noLimit}, {"reads", noLimit}}},
	{"operator/full", peer, "Operate %.0f parents", "size", []target{{"wall", 0.75}, {"cpu", 0.7}, {"rss", 1}, {"writes", noLimit}, {"reads", noLimit}}},
	{"pods/full", trimmingPeer, "Watch %.0f Pods; the peer trims by hand", "size", []target{{"wall", noLimit}, {"cpu", 0.6}, {"rss", 1}}},
	{"operator/full-restart", peer, "Restart with %.0f converged parents", "size", []target{{"cpu", noLimit}, {"writes", 0}}},
	{"latency/idle", peer, "Correct one change, idle (%.0f times)", "size", []target{{"p50", 1.05}, {"p99", 1.05}}},
	{"latency/backlog", peer, "Correct one change behind %.0f others", "backlog", []target{{"p50", 1.05}, {"p99", 1.05}}},
	{"webhook/full", peer, "A mutating webhook, %.0f clients", "size", []target{{rate, 1}, {"p99", 1.05}}},
	{"pods/one", peer, "Start and handle %.0f Pod", "size", []target{{"wall", noLimit}, {"cpu", noLimit}, {"rss", noLimit}}},
}

// rate is the one figure of which more is better.
const rate = "rate"

var figures = map[string]struct {
	label, unit, format string
	factor              float64
}{
	"wall":   {"wall time", " s", "%.2f", 1},
	"cpu":    {"CPU time", " s", "%.2f", 1},
	"rss":    {"peak RSS", " MiB", "%.1f", 1},
	"writes": {"writes", "", "%.0f", 1},
	"reads":  {"reads", "", "%.0f", 1},
	rate:     {"a second", "", "%.0f", 1},
	"p50":    {"p50", " ms", "%.1f", 1000},
	"p99":    {"p99", " ms", "%.1f", 1000},
}

// A row is one figure of a comparison. Only the first of each has a title.
type row struct {
	title, stage string
	against      side
	target
	ratio ratio
}

func (r row) met() bool {
	if r.figure == rate {
		return r.ratio.median >= r.limit
	}
	return r.ratio.median <= r.limit
}

// A ratio sums up the rounds, in each of which kite's figure is divided by that of the peer's run next to it.
type ratio struct{ median, least, most float64 }

func (r results) ratio(stage string, against side, figure string) ratio {
	ours, theirs := r.samples(stage+"/kite/"+figure), r.samples(stage+"/"+string(against)+"/"+figure)
	pairs := make([]float64, min(len(ours), len(theirs)))
	for i := range pairs {
		pairs[i] = ours[i] / theirs[i]
	}
	return ratio{quantile(pairs, 0.5), quantile(pairs, 0), quantile(pairs, 1)}
}

func (r ratio) String() string {
	median, least, most := fmt.Sprintf("%.2f", r.median), fmt.Sprintf("%.2f", r.least), fmt.Sprintf("%.2f", r.most)
	switch {
	case math.IsNaN(r.median), math.IsInf(r.most, 0):
		return ""
	case least == most:
		return median
	}
	return median + " (" + least + "–" + most + ")"
}

// headline claims no difference where the rounds do not agree on its direction.
func (r ratio) headline() string {
	if r.least <= 1 && 1 <= r.most {
		return "level"
	}
	return fmt.Sprintf("%.2f", r.median)
}

func (r results) rows() (rows []row) {
	for _, c := range comparisons {
		title := english.Sprintf(c.title, r.median(c.stage+"/kite/"+c.count))
		for _, t := range c.targets {
			if len(r.samples(c.stage+"/"+string(c.against)+"/"+t.figure)) > 0 {
				rows, title = append(rows, row{title, c.stage, c.against, t, r.ratio(c.stage, c.against, t.figure)}), ""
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
			goal = fmt.Sprintf("%g, %s", row.limit, verdict(row.met()))
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s | %s |\n", row.title, figures[row.figure].label,
			r.show(row.stage, kite, row.figure), r.show(row.stage, row.against, row.figure), row.ratio, goal)
	}
	out.WriteString("\n| kite alone | Measured | Target |\n|---|---|---|\n")
	for _, f := range r.findings() {
		if f.goal != "" {
			f.goal += ", " + verdict(f.value <= f.limit)
		}
		if !math.IsNaN(f.value) {
			fmt.Fprintf(&out, "| %s | %s | %s |\n", f.title, f.measured, f.goal)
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
			of := func(figure string) string { return r.ratio(c.stage, c.against, figure).headline() }
			fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", english.Sprintf(c.title, size), of("rss"), of("cpu"), of("wall"))
		}
	}
	if out.Len() == 0 {
		return unmeasured
	}
	return "| kite ÷ controller-runtime | Peak memory | CPU time | Wall time |\n|---|--:|--:|--:|\n" + out.String()
}
