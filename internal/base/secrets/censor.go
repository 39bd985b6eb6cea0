package secrets

import (
	"iter"
	"regexp"
	"slices"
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
// A whole value is hidden wherever it stands, in any [view]. A script can also cut a part from one, such as
// the password from a URL, so a piece of the message is hidden if some value contains it. That must not
// hit the message's own words: a piece of nothing but letters counts only where an error puts its input.
type censor struct {
	message string
	pieces  []piece
	views   []view
	hidden  []bool // by byte of the message
	// wholes are where whole values stand, and spared where public texts do.
	wholes, spared []span
}

// A span is a range of the message's bytes.
type span struct{ from, to int }

func (s span) contains(inner span) bool { return s.from <= inner.from && inner.to <= s.to }

type piece struct {
	span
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
	c := &censor{message: message, views: viewsOf(message), hidden: make([]bool, len(message))}
	for _, at := range quoted.FindAllStringSubmatchIndex(message, -1) {
		text, err := strconv.Unquote(message[at[0]:at[1]])
		if err != nil {
			text = message[at[2]:at[3]]
		}
		c.pieces = append(c.pieces, piece{span{at[2], at[3]}, text, true})
	}
	for _, at := range ending.FindAllStringSubmatchIndex(message, -1) {
		c.pieces = append(c.pieces, piece{span{at[2], at[3]}, message[at[2]:at[3]], true})
	}
	for _, form := range []*regexp.Regexp{unbroken, encoded, plainWord} {
		for _, at := range form.FindAllStringIndex(message, -1) {
			if text := message[at[0]:at[1]]; len(text) >= shortestPart && !looksLikeAWord(text) {
				c.pieces = append(c.pieces, piece{span{at[0], at[1]}, text, false})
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
	isQuotedWhole := c.hideWhole(value)
	for _, p := range c.pieces {
		if c.hidden[p.from] && c.hidden[p.to-1] {
			continue
		}
		// A parser quotes its whole input and then the part that it choked on, which may be shorter.
		text := strings.TrimSpace(p.text)
		mayBePart := len(text) >= shortestPart || p.isInput && isQuotedWhole && len(text) >= shortestBareValue
		if p.isInput && text == value || mayBePart && strings.Contains(value, text) {
			c.mark(p.span, true)
		}
	}
}

func (c *censor) hideWhole(value string) (found bool) {
	if len(value) < shortestBareValue || len(value) > len(c.message) {
		return false
	}
	for _, v := range c.views {
		for at := range occurrences(v.text, value, len(value) < shortestPart) {
			c.mark(v.inMessage(at), true)
			c.wholes, found = append(c.wholes, v.inMessage(at)), true
		}
	}
	return found
}

// spare shows a text again wherever it stands alone.
func (c *censor) spare(text string) {
	if text != "" {
		c.spared = slices.AppendSeq(c.spared, occurrences(c.message, text, true))
	}
}

// objectNames match the places where the API server and kite name an object. Each group is a name or a namespace.
var objectNames = []*regexp.Regexp{
	regexp.MustCompile(`\b[a-z0-9]+s(?:\.[a-z0-9.-]+)? "([a-z0-9.-]+)"(?: not found| is forbidden| already exists|: the object has been modified)`),
	regexp.MustCompile(`\b[A-Z][\w.-]+ "([a-z0-9.-]+)" is invalid`),
	regexp.MustCompile(`\bin the namespace "([a-z0-9-]+)"`),
	regexp.MustCompile(`\b[A-Z][a-z]\w+ ([a-z0-9-]+)/([a-z0-9.-]*[a-z0-9])`),
}

// spareShortNames shows names such as "b" or "prod". If a Secret has one too, that is chance, and *** would give it away.
func (c *censor) spareShortNames() {
	for _, form := range objectNames {
		for _, at := range form.FindAllStringSubmatchIndex(c.message, -1) {
			for name := range slices.Chunk(at[2:], 2) {
				if name[1]-name[0] < shortestPart {
					c.spared = append(c.spared, span{name[0], name[1]})
				}
			}
		}
	}
}

// showSpared leaves a value hidden of which a public text is only a part, such as the password shop-2030 in the namespace shop.
func (c *censor) showSpared() {
	for _, public := range c.spared {
		c.mark(public, false)
	}
	for _, whole := range c.wholes {
		if !slices.ContainsFunc(c.spared, func(public span) bool { return public.contains(whole) }) {
			c.mark(whole, true)
		}
	}
}

// occurrences yields where a part stands in a text; with alone, only where no letter or digit touches it.
func occurrences(text, part string, alone bool) iter.Seq[span] {
	touches := func(i int) bool { return i >= 0 && i < len(text) && plainWord.MatchString(text[i:i+1]) }
	return func(yield func(span) bool) {
		for from := 0; ; from += len(part) {
			i := strings.Index(text[from:], part)
			if i < 0 {
				return
			}
			from += i
			if (!alone || !touches(from-1) && !touches(from+len(part))) && !yield(span{from, from + len(part)}) {
				return
			}
		}
	}
}

func (c *censor) mark(at span, hidden bool) {
	for i := at.from; i < at.to; i++ {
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
