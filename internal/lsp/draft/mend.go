package draft

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/syntax"

	"kite/runtime"
)

// Mend returns a text that parses, with as much of the given one as it can keep. Whatever it keeps
// stays at its line and column. A broken statement is completed, cut short or left out;
// in the last case the operand keep, if it is there, remains as a statement of its own.
func Mend(text string, keep Phrase) string {
	if parse(text) == nil {
		return text
	}
	m := &mender{text: text, keep: keep, blocks: []block{{}}}
	all := statements(scan(text))
	for i, statement := range all {
		hasBody := i+1 < len(all) && all[i+1][0].indent > statement[0].indent
		m.add(statement, hasBody)
	}
	return m.out.String() + "\n"
}

func parse(text string) error {
	_, err := runtime.Dialect.Parse("", text, 0)
	return err
}

type mender struct {
	text string
	keep Phrase

	out strings.Builder
	// done is how much of the text has been dealt with, and linesOwed the line ends in it that out still lacks.
	done, linesOwed int
	blocks          []block
	// wantsBody says that the last statement was a header.
	wantsBody bool
}

// A block is a level of indentation.
type block struct {
	indent string
	// takesElse says that its last statement was an if or an elif.
	takesElse bool
}

func (m *mender) add(statement Phrase, hasBody bool) {
	first := statement[0]
	indent := m.text[first.Start-max(0, first.indent) : first.Start]
	if m.wantsBody {
		m.blocks = append(m.blocks, block{indent: indent})
	}
	for len(m.blocks[len(m.blocks)-1].indent) > len(indent) {
		m.blocks = m.blocks[:len(m.blocks)-1]
	}
	current := &m.blocks[len(m.blocks)-1]
	isAligned := current.indent == indent && first.indent >= 0
	// The body of "try:", or of a misspelt "for", is worth keeping too.
	isHeader := isAligned && hasBody && (statement.isHeader() || statement.last().is(":"))

	code := ""
	if isAligned && (current.takesElse || !first.is("elif", "else")) {
		code = m.repair(statement, isHeader)
	}
	if code == "" {
		code, isHeader = m.standIn(statement, len(indent)-len(current.indent), isHeader)
	}
	m.wantsBody, current.takesElse = isHeader, strings.HasPrefix(code, "if 1:") || first.is("if", "elif") && strings.HasPrefix(code, first.Text)

	m.out.WriteString(strings.Repeat("\n", m.linesOwed+strings.Count(m.text[m.done:first.Start], "\n")) + current.indent + code)
	m.done, m.linesOwed = statement.last().End(), strings.Count(statement.in(m.text), "\n")-strings.Count(code, "\n")
}

// standIn returns the code for a statement that is beyond repair. shift is how much too far it is indented.
func (m *mender) standIn(statement Phrase, shift int, wasHeader bool) (code string, isHeader bool) {
	if statement.holds(m.keep) {
		code = strings.Repeat(" ", shift) + blank(m.text[statement[0].Start:m.keep[0].Start]) + m.keep.in(m.text)
		if strings.HasPrefix(code, " ") {
			code = "(" + code[1:] + ")"
		}
		if parse(code) == nil {
			return code, false
		}
	}
	if wasHeader {
		return "if 1:", true
	}
	return "pass", false
}

// blank returns as many spaces as the text has characters, and its line ends.
func blank(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' {
			return r
		}
		return ' '
	}, text)
}

const (
	// maxCuts is how many tokens before a syntax error a statement may lose.
	maxCuts = 8
	// maxOpen is how many brackets are closed at most.
	maxOpen = 32
)

// repair returns a statement with what it lacks at its end, or else its longest start that can be completed, or "".
func (m *mender) repair(statement Phrase, isHeader bool) string {
	if code := m.complete(statement, isHeader); code != "" {
		return code
	}
	n := len(statement) - 1
	if at, found := errorIn(alone(statement.in(m.text), statement[0], isHeader)); found {
		if after := slices.IndexFunc(statement, func(t Token) bool { return t.Start > statement[0].Start+at }); after >= 0 {
			n = after
		}
	}
	for least := max(1, n-maxCuts); n >= least; n-- {
		if statement.holds(m.keep) && !statement[:n].holds(m.keep) {
			break
		}
		if code := m.complete(statement[:n], isHeader); code != "" {
			return code
		}
	}
	return ""
}

// fillers end an expression that stops short: x +, {"a", a if b, for x.
var fillers = []string{"", " " + placeholder, ": " + placeholder, " else " + placeholder, " in " + placeholder}

// complete returns the statement with its string and its brackets closed, or "" if that does not parse.
func (m *mender) complete(statement Phrase, isHeader bool) string {
	code, open := statement.in(m.text), statement.openBrackets()
	if len(open) > maxOpen {
		return ""
	}
	if last := statement.last(); last.isUnclosed {
		code += last.quote
	}
	for _, i := range open {
		inner, closer := code[statement[i].Start-statement[0].Start:], closers[statement[i].Text]
		// The bracket may be a literal's, or that of a call or an index.
		fits := func(filler string) bool {
			return parse(inner+filler+closer) == nil || parse("f"+inner+filler+closer) == nil
		}
		filler := slices.IndexFunc(fillers, fits)
		if filler < 0 {
			return ""
		}
		code += fillers[filler] + closer
	}
	endings := []string{"", " pass", ": pass"}
	if isHeader {
		endings = []string{"", ":"}
	}
	for _, filler := range fillers {
		for _, ending := range endings {
			if parse(alone(code+filler+ending, statement[0], isHeader)) == nil {
				return code + filler + ending
			}
		}
	}
	return ""
}

// alone returns a statement in a form that can be parsed by itself, with every token in its place.
func alone(code string, first Token, isHeader bool) string {
	switch first.Text {
	case "elif":
		code = "if  " + code[len(first.Text):]
	case "else":
		code = "if()" + code[len(first.Text):]
	}
	if isHeader {
		code += "\n pass"
	}
	return code + "\n"
}

// errorIn returns the place at which the parser gives up.
func errorIn(code string) (offset int, found bool) {
	failure, ok := errors.AsType[syntax.Error](parse(code))
	if !ok {
		return 0, false
	}
	for range failure.Pos.Line - 1 {
		offset += strings.Index(code[offset:], "\n") + 1
	}
	for range failure.Pos.Col - 1 {
		_, size := utf8.DecodeRuneInString(code[offset:])
		offset += size
	}
	return offset, true
}
