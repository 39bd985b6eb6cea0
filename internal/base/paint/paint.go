// Package paint colours text for a terminal, and leaves it alone for anything else.
package paint

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// A Painter colours text if it is true.
type Painter bool

// For returns the painter for w, which colours only on a terminal that can show
// it, and only if NO_COLOR is empty.
func For(w io.Writer) Painter {
	file, ok := w.(*os.File)
	return Painter(ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// Red marks a failure, or something removed.
func (p Painter) Red(text string) string { return p.paint("31", text) }

// Green marks a success, or something added.
func (p Painter) Green(text string) string { return p.paint("32", text) }

// Yellow marks what is neither.
func (p Painter) Yellow(text string) string { return p.paint("33", text) }

func (p Painter) paint(code, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Diff colours the lines that start with - or +.
func (p Painter) Diff(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "-") {
			lines[i] = p.Red(line)
		} else if strings.HasPrefix(line, "+") {
			lines[i] = p.Green(line)
		}
	}
	return strings.Join(lines, "\n")
}
