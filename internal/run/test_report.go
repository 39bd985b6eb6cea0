package run

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"kite/internal/base/paint"
	"kite/runtime"
	"kite/testmod"
)

// A testReport prints results as they come, and counts them.
type testReport struct {
	out     io.Writer
	painter paint.Painter
	verbose bool

	mu                      sync.Mutex
	passed, failed, skipped int
}

func (r *testReport) add(result testmod.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	title := result.Path
	if result.Name != "" {
		title += fmt.Sprintf(" %s (%.2fs)", result.Name, result.Elapsed.Seconds())
	}
	var text string
	switch {
	case len(result.Failures) > 0:
		r.failed++
		text = r.painter.Red("FAIL") + " " + title + "\n"
	case result.Skipped:
		r.skipped++
		text = r.painter.Yellow("SKIP") + " " + title + "\n" + indented(result.Reason)
	default:
		r.passed++
		text = r.painter.Green("PASS") + " " + title + "\n"
	}
	for _, failure := range result.Failures {
		text += indented(r.painter.Diff(runtime.Describe(failure)))
	}
	if result.Output != "" && (r.verbose || len(result.Failures) > 0) {
		text += indented("Output:\n" + indented(result.Output))
	}
	_, _ = io.WriteString(r.out, text)
}

func (r *testReport) total() int { return r.passed + r.failed + r.skipped }

func (r *testReport) summarize() {
	_, _ = fmt.Fprintf(r.out, "%d passed, %d failed, %d skipped, %d total\n", r.passed, r.failed, r.skipped, r.total())
}

func indented(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}
