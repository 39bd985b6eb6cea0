package lsp

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"kite/internal/analysis/typecheck"
)

// A text converts between three ways to name a place: the editor's UTF-16 code
// units, the checker's characters, and offsets in bytes.
type text struct {
	// content has no byte order mark, and its lines end with "\n".
	content    string
	lineStarts []int
	// markWidth is what the editor counts before the content: 1 for a byte order mark.
	markWidth int
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func newText(raw string) *text {
	raw, hasMark := strings.CutPrefix(raw, "\uFEFF")
	t := &text{content: lineEnds.Replace(raw), lineStarts: []int{0}}
	if hasMark {
		t.markWidth = 1
	}
	for i := range len(t.content) {
		if t.content[i] == '\n' {
			t.lineStarts = append(t.lineStarts, i+1)
		}
	}
	return t
}

// advance returns the offset that is so many units into a line. A place past the end of the line,
// or of the text, means that end, and one inside a character means its start.
func (t *text) advance(line, units int, widthOf func(rune) int) int {
	if line >= len(t.lineStarts) {
		return len(t.content)
	}
	start := t.lineStarts[max(0, line)]
	for i, r := range t.content[start:] {
		if units -= widthOf(r); units < 0 || r == '\n' {
			return start + i
		}
	}
	return len(t.content)
}

func (t *text) offsetOf(p position) int {
	if p.Line == 0 {
		p.Character -= t.markWidth
	}
	return t.advance(p.Line, p.Character, utf16.RuneLen)
}

func (t *text) offsetOfChecked(p typecheck.Position) int {
	return t.advance(p.Line-1, p.Column-1, func(rune) int { return 1 })
}

// locate returns the line of an offset, from 0, and the text before it there.
func (t *text) locate(offset int) (line int, before string) {
	line, isStart := slices.BinarySearch(t.lineStarts, offset)
	if !isStart {
		line--
	}
	return line, t.content[t.lineStarts[line]:offset]
}

func (t *text) position(offset int) position {
	line, before := t.locate(offset)
	if line == 0 {
		return position{0, t.markWidth + widthInUTF16(before)}
	}
	return position{line, widthInUTF16(before)}
}

func (t *text) checkedPosition(offset int) typecheck.Position {
	line, before := t.locate(offset)
	return typecheck.Position{Line: line + 1, Column: utf8.RuneCountInString(before) + 1}
}

func (t *text) span(start, end int) span { return span{t.position(start), t.position(end)} }

func (t *text) spanOfChecked(r typecheck.Range) span {
	return t.span(t.offsetOfChecked(r.Start), t.offsetOfChecked(r.End))
}

func widthInUTF16(s string) int { return len(utf16.Encode([]rune(s))) }
