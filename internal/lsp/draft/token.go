// Package draft reads Starlark that is being typed, and so need not parse. [At] tells what
// surrounds a place in it, and [Mend] makes it parse. Lines end with "\n", and places are byte offsets.
package draft

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/syntax"
)

// A Sort is a class of tokens.
type Sort int

// The sorts. A Word is a name or a keyword, and a Mark an operator, a bracket or any stray character.
const (
	Mark Sort = iota
	Word
	Number
	String
	Comment
)

// A Token is a piece of the text.
type Token struct {
	Sort  Sort
	Text  string
	Start int

	// indent is the width before the first token of a line, and -1 for the others.
	indent int
	// quote is what opens a string, after its prefix. isUnclosed says that the string ends with its line instead.
	quote      string
	isUnclosed bool
}

// End returns the place after the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// IsName reports whether the token is a word other than a keyword.
func (t Token) IsName() bool { return t.Sort == Word && !slices.Contains(reserved, t.Text) }

// Content returns what a string has between its quotes, and where that starts.
func (t Token) Content() (text string, start int) {
	_, text, _ = strings.Cut(t.Text, t.quote)
	start = t.End() - len(text)
	if !t.isUnclosed {
		text = strings.TrimSuffix(text, t.quote)
	}
	return text, start
}

var closers = map[string]string{"(": ")", "[": "]", "{": "}"}

func (t Token) opens() bool  { return closers[t.Text] != "" }
func (t Token) closes() bool { return t.is(")", "]", "}") }

func (t Token) is(texts ...string) bool { return slices.Contains(texts, t.Text) }

// Keywords are the words of the language. reserved adds those that it keeps back.
var Keywords, reserved = wordsOf(syntax.AND, syntax.WHILE), wordsOf(syntax.AND, syntax.YIELD)

func wordsOf(first, last syntax.Token) (words []string) {
	for token := first; token <= last; token++ {
		if token != syntax.NOT_IN {
			words = append(words, token.String())
		}
	}
	return words
}

// IsName reports whether a text can be written as a name.
func IsName(text string) bool {
	tokens := scan(text)
	return len(tokens) == 1 && tokens[0].Text == text && tokens[0].IsName()
}

var (
	stringStart = regexp.MustCompile(`^(?:rb|r|b)?("""|'''|"|')`)
	patterns    = []struct {
		sort    Sort
		pattern *regexp.Regexp
	}{
		{Word, regexp.MustCompile(`^[\pL_][\pL\d_]*`)},
		{Number, regexp.MustCompile(`^\d\w*(?:\.\w*)?`)},
		{Comment, regexp.MustCompile(`^#.*`)},
		{Mark, regexp.MustCompile(`^(?:[-+*/%&|^<>=!]=|\*\*)`)},
	}
)

// scan returns the tokens of any text.
func scan(text string) (tokens []Token) {
	indent := 0
	for at := 0; at < len(text); {
		switch rest := text[at:]; {
		case rest[0] == '\n':
			at, indent = at+1, 0
		case strings.HasPrefix(rest, "\\\n"):
			at, indent = at+2, -1
		case rest[0] == ' ', rest[0] == '\t':
			if at++; indent >= 0 {
				indent++
			}
		default:
			t := firstToken(rest)
			t.Start, t.indent = at, indent
			tokens, at, indent = append(tokens, t), t.End(), -1
		}
	}
	return tokens
}

func firstToken(text string) Token {
	if match := stringStart.FindStringSubmatch(text); match != nil {
		return firstString(text, len(match[0]), match[1])
	}
	for _, p := range patterns {
		if found := p.pattern.FindString(text); found != "" {
			return Token{Sort: p.sort, Text: found}
		}
	}
	_, size := utf8.DecodeRuneInString(text)
	return Token{Sort: Mark, Text: text[:size]}
}

func firstString(text string, contentStart int, quote string) Token {
	for at := contentStart; at < len(text) && (text[at] != '\n' || len(quote) == 3); at++ {
		if text[at] == '\\' {
			at++
		} else if strings.HasPrefix(text[at:], quote) {
			return Token{Sort: String, Text: text[:at+len(quote)], quote: quote}
		}
	}
	line, _, _ := strings.Cut(text, "\n")
	return Token{Sort: String, Text: line, quote: quote, isUnclosed: true}
}
