package typecheck

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
	"kite/runtime"
)

// A Report is what a check has found. It never changes.
type Report struct {
	// Findings are in the order of the source.
	Findings []Finding
	// Program is the script with the files that it loads. A file that does not parse has no Syntax.
	Program *runtime.Program
	// Schemas include the script's own CRDs.
	Schemas *schema.Catalog

	// values is nil if the script does not parse, or is past the limits.
	values *flow.Analysis
	// keyOwners is for [Report.OwnersOfKey].
	keyOwners map[keyPlace][]*schema.Type
}

// A Severity says how sure a finding is to be a mistake.
type Severity int

const (
	// Error is wrong whenever it is reached.
	Error Severity = iota
	// Warning is wrong for some objects, or most likely not what was meant.
	Warning
	// Note tells what was not checked.
	Note
)

func (s Severity) String() string { return [...]string{"error", "warning", "note"}[s] }

// A Code names a sort of finding, for silencing it.
type Code string

// The codes. docs/checking.md explains each.
const (
	Invalid       Code = "invalid"
	UnknownField  Code = "unknown-field"
	WrongType     Code = "wrong-type"
	UnknownKind   Code = "unknown-kind"
	FixedTest     Code = "comparison"
	ReplacedList  Code = "replaced-list"
	MayBeAbsent   Code = "absent"
	IgnoredStatus Code = "ignored-status"
	UnsentEdit    Code = "unsent-edit"
	DroppedResult Code = "dropped-result"
	BytesAsText   Code = "bytes"
	TextOrder     Code = "quantity"
	HiddenField   Code = "hidden-field"
	NoSchema      Code = "no-schema"
	PastLimit     Code = "limit"
)

// A Position counts lines and characters (runes) from 1.
type Position struct{ Line, Column int }

func (p Position) compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Line, other.Line), cmp.Compare(p.Column, other.Column))
}

// A Range is a piece of a file. End is the position after it.
type Range struct {
	File       string
	Start, End Position
}

func (r Range) String() string { return fmt.Sprintf("%s:%d:%d", r.File, r.Start.Line, r.Start.Column) }

// A Finding is one thing to tell the author of a script.
type Finding struct {
	Range
	Severity Severity
	Code     Code
	Message  string
	// Remedy, in a note, names the flag of kite validate that closes the gap.
	Remedy string
}

// Text returns the message and the remedy.
func (f Finding) Text() string {
	if f.Remedy == "" {
		return f.Message
	}
	return f.Message + "; " + f.Remedy
}

// String returns "file:line:column: message", with the severity and the code of all but errors.
func (f Finding) String() string {
	if f.Severity == Error {
		return fmt.Sprintf("%s: %s", f.Range, f.Message)
	}
	return fmt.Sprintf("%s: %s: %s [%s]", f.Range, f.Severity, f.Text(), f.Code)
}

// Refusal returns the error of a command that was given --strict, or nil if there are only notes.
func (r *Report) Refusal() error {
	var lines strings.Builder
	for _, f := range r.Findings {
		if f.Severity != Note {
			lines.WriteString("\n" + f.String())
		}
	}
	if lines.Len() == 0 {
		return nil
	}
	return errors.New("--strict refuses the script:" + lines.String())
}

func positionOf(pos syntax.Position) Position { return Position{int(pos.Line), int(pos.Col)} }

func rangeOf(n syntax.Node) Range {
	start, end := n.Span()
	switch n.(type) {
	case *syntax.IndexExpr, *syntax.SliceExpr:
		end.Col++ // their spans stop before the bracket
	}
	return Range{start.Filename(), positionOf(start), positionOf(end)}
}

var token = regexp.MustCompile(`^(?:[\pL\pN_]+|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`)

// rangeAt returns the range of the word or the string that starts at a position, or else of one character.
func (r *Report) rangeAt(pos syntax.Position) Range {
	if !pos.IsValid() {
		return Range{r.Program.Files[0].Path, Position{1, 1}, Position{1, 1}}
	}
	start, width := positionOf(pos), 1
	if line := []rune(r.line(pos.Filename(), start.Line)); start.Column > 0 && start.Column <= len(line) {
		width = max(1, utf8.RuneCountInString(token.FindString(string(line[start.Column-1:]))))
	}
	return Range{pos.Filename(), start, Position{start.Line, start.Column + width}}
}

func (r *Report) line(path string, number int) string {
	if file := r.Program.File(path); file != nil {
		for line := range strings.Lines(file.Text) {
			if number--; number == 0 {
				return line
			}
		}
	}
	return ""
}

// addProblems adds the mistakes that need no types. They take the place of other findings at the same position.
func (r *Report) addProblems(problems runtime.Problems) {
	var certain []Finding
	taken := map[string]bool{}
	for _, p := range problems {
		found := Finding{Range: r.rangeAt(p.Pos), Severity: Error, Code: Invalid, Message: p.Message}
		certain, taken[found.Range.String()] = append(certain, found), true
	}
	r.Findings = append(certain, slices.DeleteFunc(r.Findings, func(f Finding) bool { return taken[f.Range.String()] })...)
	r.sort()
}

func (r *Report) sort() {
	order := map[string]int{}
	for i, file := range r.Program.Files {
		order[file.Path] = i
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Or(order[a.File]-order[b.File], a.Start.compare(b.Start)) })
}
