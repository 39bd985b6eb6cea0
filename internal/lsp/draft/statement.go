package draft

import (
	"slices"
	"strings"
)

// A Phrase is a run of tokens, without comments.
type Phrase []Token

func (p Phrase) last() Token { return p[len(p)-1] }

// in returns the phrase as the text has it.
func (p Phrase) in(text string) string { return text[p[0].Start:p.last().End()] }

// holds reports whether a phrase that is not empty lies within p.
func (p Phrase) holds(other Phrase) bool {
	return len(other) > 0 && p[0].Start <= other[0].Start && other.last().End() <= p.last().End()
}

// String returns the tokens with one space wherever the text has anything between two.
func (p Phrase) String() string {
	var text strings.Builder
	for i, t := range p {
		if i > 0 && p[i-1].End() < t.Start {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return text.String()
}

// statements splits tokens into logical lines. That of an if or a def is just its header.
func statements(tokens []Token) (all []Phrase) {
	rest := slices.DeleteFunc(slices.Clone(tokens), func(t Token) bool { return t.Sort == Comment })
	for len(rest) > 0 {
		n := statementLength(rest)
		all, rest = append(all, rest[:n]), rest[n:]
	}
	return all
}

// statementLength goes by the brackets if they close, and else by the layout.
func statementLength(tokens Phrase) int {
	depth, byLayout := 0, len(tokens)
	for i, t := range tokens {
		if i > 0 && t.indent >= 0 {
			if depth == 0 {
				return i
			}
			if !looksContinued(tokens[:i], t) {
				byLayout = min(byLayout, i)
			}
			// Without the test of depth, each of many unclosed lines would be read to the end of the file.
			isRunaway := depth > maxOpen && byLayout <= i
			if isRunaway || t.is("def", "return", "pass", "break", "continue", "load", "elif", "while") {
				return min(byLayout, i)
			}
		}
		if t.opens() {
			depth++
		} else if t.closes() {
			depth = max(0, depth-1)
		}
	}
	if depth > 0 {
		return byLayout
	}
	return len(tokens)
}

// looksContinued reports whether the line that starts with next looks like more of a statement.
func looksContinued(statement Phrase, next Token) bool {
	if next.closes() {
		return true
	}
	// The body of a header is indented too.
	wantsMore := statement.last().opens() || statement.last().is(",", "and", "or")
	return next.indent > statement[0].indent && (wantsMore || !statement.isHeader())
}

func (p Phrase) isHeader() bool { return p[0].is("def", "if", "elif", "else", "for", "while") }

// openBrackets returns the indexes of the brackets that the phrase leaves open, the innermost first.
func (p Phrase) openBrackets() (open []int) {
	for i, t := range p {
		if t.opens() {
			open = append(open, i)
		} else if t.closes() && len(open) > 0 {
			open = open[:len(open)-1]
		}
	}
	slices.Reverse(open)
	return open
}

// items splits what follows an opening bracket at its commas, up to the bracket that closes it.
func (p Phrase) items() []Phrase {
	items := []Phrase{nil}
	depth, inLambdaParams := 0, false
	for _, t := range p {
		switch {
		case t.opens():
			depth++
		case t.closes() && depth == 0:
			return items
		case t.closes():
			depth--
		case depth > 0:
		case t.is("lambda", ":"):
			inLambdaParams = t.is("lambda")
		case t.is(",") && !inLambdaParams:
			items = append(items, nil)
			continue
		}
		items[len(items)-1] = append(items[len(items)-1], t)
	}
	return items
}

// operand returns the name, literal or bracket that ends the phrase, with the dots, calls and indexes that lead to it.
func (p Phrase) operand() Phrase {
	for start := len(p) - 1; start >= 0 && p[start].endsOperand(); {
		if p[start].closes() {
			open := p[:start].openBrackets()
			if len(open) == 0 {
				break
			}
			if start = open[0]; start == 0 || !p[start-1].endsOperand() {
				return p[start:]
			}
			start--
		} else if start > 0 && p[start-1].is(".") {
			start -= 2
		} else {
			return p[start:]
		}
	}
	return nil
}

func (t Token) endsOperand() bool { return t.IsName() || t.Sort == String || t.closes() }

// Parameters returns those in the first brackets of a signature or a def, as they are written.
func Parameters(text string) (params []string) {
	all := statements(scan(text))
	if len(all) == 0 {
		return nil
	}
	for _, item := range all[0][slices.IndexFunc(all[0], Token.opens)+1:].items() {
		if len(item) > 0 {
			params = append(params, item.String())
		}
	}
	return params
}
