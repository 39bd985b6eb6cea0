// Package manual tells what a name means: a builtin or a module, from its declaration, and a
// kind or a field, from its schema. kite doc, the editor and the reference pages all read it.
package manual

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// An Entry is what is known about one name.
type Entry struct {
	// Heading is a line of code, such as a signature.
	Heading string
	// Text is plain text, and each of the Facts a line of Markdown.
	Text  string
	Facts []string
	// Members are what can follow a dot.
	Members []Member
}

// A Member is a name, and a few words on it.
type Member struct{ Name, Summary string }

// Markdown returns the entry without its members.
func (e Entry) Markdown() string {
	paragraphs := []string{"```python\n" + e.Heading + "\n```"}
	if e.Text != "" {
		paragraphs = append(paragraphs, asMarkdown(e.Text))
	}
	if len(e.Facts) > 0 {
		paragraphs = append(paragraphs, "- "+strings.Join(e.Facts, "\n- "))
	}
	return strings.Join(paragraphs, "\n\n")
}

var markup = strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "](", `]\(`)

// asMarkdown keeps a text from being read as markup, but for the code that it has in backticks.
func asMarkdown(text string) string {
	pieces := strings.Split(text, "`")
	for i := range pieces {
		if isCode := i%2 == 1 && i < len(pieces)-1; !isCode {
			pieces[i] = markup.Replace(pieces[i])
		}
	}
	return strings.Join(pieces, "`")
}

// String returns the whole entry as plain text, for a terminal.
func (e Entry) String() string {
	paragraphs := []string{wrap("", "    ", e.Heading)}
	if e.Text != "" {
		var lines strings.Builder
		for line := range strings.Lines(e.Text) {
			lines.WriteString(wrap("", "", line))
		}
		paragraphs = append(paragraphs, lines.String())
	}
	var facts, members strings.Builder
	for _, fact := range e.Facts {
		facts.WriteString(wrap("- ", "  ", strings.ReplaceAll(fact, "`", "")))
	}
	longest := 0
	for _, m := range e.Members {
		longest = max(longest, utf8.RuneCountInString(m.Name))
	}
	for _, m := range e.Members {
		members.WriteString(wrap(fmt.Sprintf("  %-*s  ", longest, m.Name), strings.Repeat(" ", longest+4), m.Summary))
	}
	for _, list := range []string{facts.String(), members.String()} {
		if list != "" {
			paragraphs = append(paragraphs, list)
		}
	}
	return strings.Join(paragraphs, "\n")
}

const lineWidth = 100

// wrap returns the words of a text as lines, the first and the others each after their own prefix.
func wrap(first, others, text string) string {
	var lines strings.Builder
	line := first
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
			line += word
		case utf8.RuneCountInString(line+" "+word) > lineWidth:
			lines.WriteString(line + "\n")
			line = others + word
		default:
			line += " " + word
		}
	}
	return lines.String() + strings.TrimRight(line, " ") + "\n"
}

// FirstSentence returns the start of a text, without its full stop.
func FirstSentence(text string) string {
	sentence, _, _ := strings.Cut(text, ". ")
	return strings.TrimSuffix(sentence, ".")
}
