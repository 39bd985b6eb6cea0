package secrets

import (
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

const (
	// shortestPart keeps a value's commonest pieces, such as "true" or "8080", from being hidden everywhere.
	shortestPart = 6
	// shortestBareValue does the same for whole values. A shorter one is hidden only where an error quotes it.
	shortestBareValue = 4
)

// A censor finds secret values in one message.
//
// A whole value is hidden wherever it stands. A script can also cut a part from one, such as the password
// from a URL, so a piece of the message is hidden if some value contains it. That must not hit the
// message's own words: a piece of nothing but letters counts only where an error puts its input.
type censor struct {
	message string
	pieces  []piece
	hidden  []bool // by byte of the message
}

type piece struct {
	from, to int
	// text has no escapes.
	text string
	// isInput says that the piece is quoted, or ends a line after a colon.
	isInput bool
}

var (
	quoted    = regexp.MustCompile(`"((?:[^"\\\n]|\\.)+)"`)
	ending    = regexp.MustCompile(`(?m)^.*: (.+)$`)
	unbroken  = regexp.MustCompile(`[^\s"',;()\[\]{}]*[^\s"',;:.()\[\]{}]`)
	encoded   = regexp.MustCompile(`[\pL\pN+/=_-]+`)
	plainWord = regexp.MustCompile(`[\pL\pN]+`)
)

func newCensor(message string) *censor {
	c := &censor{message: message, hidden: make([]bool, len(message))}
	for _, at := range quoted.FindAllStringSubmatchIndex(message, -1) {
		text, err := strconv.Unquote(message[at[0]:at[1]])
		if err != nil {
			text = message[at[2]:at[3]]
		}
		c.pieces = append(c.pieces, piece{at[2], at[3], text, true})
	}
	for _, at := range ending.FindAllStringSubmatchIndex(message, -1) {
		c.pieces = append(c.pieces, piece{at[2], at[3], message[at[2]:at[3]], true})
	}
	for _, form := range []*regexp.Regexp{unbroken, encoded, plainWord} {
		for _, at := range form.FindAllStringIndex(message, -1) {
			if text := message[at[0]:at[1]]; len(text) >= shortestPart && !looksLikeAWord(text) {
				c.pieces = append(c.pieces, piece{at[0], at[1], text, false})
			}
		}
	}
	return c
}

// looksLikeAWord allows for names such as ConfigMap, but not for a run of a key's letters.
func looksLikeAWord(text string) bool {
	const longestWord = 32
	return len(text) <= longestWord && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

func (c *censor) hide(value string) {
	value = strings.TrimSpace(value)
	if value == "" {
		return
	}
	if len(value) >= shortestBareValue && len(value) <= len(c.message) {
		escaped := strconv.Quote(value)
		for _, form := range []string{value, escaped[1 : len(escaped)-1]} {
			for from := range c.occurrences(form, len(value) < shortestPart) {
				c.mark(from, from+len(form), true)
			}
		}
	}
	for _, p := range c.pieces {
		text := strings.TrimSpace(p.text)
		if !c.hidden[p.from] || !c.hidden[p.to-1] {
			if p.isInput && text == value || len(text) >= shortestPart && strings.Contains(value, text) {
				c.mark(p.from, p.to, true)
			}
		}
	}
}

// spare shows a text again wherever it stands alone.
func (c *censor) spare(text string) {
	if text == "" {
		return
	}
	for from := range c.occurrences(text, true) {
		c.mark(from, from+len(text), false)
	}
}

// occurrences yields where a text begins in the message; with alone, only where no letter or digit touches it.
func (c *censor) occurrences(text string, alone bool) iter.Seq[int] {
	touches := func(i int) bool { return i >= 0 && i < len(c.message) && plainWord.MatchString(c.message[i:i+1]) }
	return func(yield func(int) bool) {
		for from := 0; ; from += len(text) {
			i := strings.Index(c.message[from:], text)
			if i < 0 {
				return
			}
			from += i
			if (!alone || !touches(from-1) && !touches(from+len(text))) && !yield(from) {
				return
			}
		}
	}
}

func (c *censor) mark(from, to int, hidden bool) {
	for i := from; i < to; i++ {
		c.hidden[i] = hidden
	}
}

func (c *censor) String() string {
	var out strings.Builder
	for i := range len(c.message) {
		switch {
		case !c.hidden[i]:
			out.WriteByte(c.message[i])
		case i == 0 || !c.hidden[i-1]:
			out.WriteString("***")
		}
	}
	return out.String()
}
