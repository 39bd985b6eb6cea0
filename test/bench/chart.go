package main

import (
	"fmt"
	"strings"
)

// chart draws each ratio that has a target as a bar, in SVG.
func (r results) chart() string {
	const width, left, barsWidth, rowHeight, top = 780, 360, 340, 20, 50
	var rows []row
	widest, title := 1.25, ""
	for _, row := range r.rows() {
		if row.title != "" {
			title = row.title
		}
		if row.limit != noLimit {
			row.title, title = title, ""
			rows, widest = append(rows, row), max(widest, row.ratio.median)
		}
	}
	x := func(ratio float64) float64 { return left + ratio/widest*barsWidth }

	var body strings.Builder
	y := top
	for _, row := range rows {
		if row.title != "" {
			y += rowHeight / 2
			fmt.Fprintf(&body, `<text x="12" y="%d" font-weight="bold">%s</text>`+"\n", y+12, row.title)
		}
		colour, note := "#2b7bba", ""
		if !row.met() {
			colour, note = "#d9730d", " missed"
		}
		fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+12, figures[row.figure].label)
		fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%.1f" height="14" fill="%s"/>`, left, y+1, x(row.ratio.median)-left, colour)
		fmt.Fprintf(&body, `<path d="M%.1f %dv18" stroke="#222" stroke-width="2"/>`, x(row.limit), y-1)
		fmt.Fprintf(&body, `<text x="%d" y="%d">%.2f%s</text>`+"\n", left+barsWidth+8, y+12, row.ratio.median, note)
		y += rowHeight
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="12" y="22" font-size="14">kite ÷ controller-runtime. Shorter is better, but for a rate; a black mark is the target.</text>
<text x="%.1[3]f" y="%[4]d" text-anchor="middle" fill="#666">controller-runtime = 1</text>
<path d="M%.1[3]f %[5]dV%[6]d" stroke="#999" stroke-dasharray="3"/>
%[7]s</svg>
`, width, y+10, x(1), top-4, top, y, &body)
}
