package draft

import "slices"

// A Cursor is a token, and the statement around it.
type Cursor struct {
	Token
	// before and after are the other tokens of the statement.
	before, after Phrase
}

// At returns the word, number, string or comment that a place is in or touches.
// The end of a closed string is outside it.
func At(text string, offset int) (_ Cursor, found bool) {
	tokens := scan(text)
	i := slices.IndexFunc(tokens, func(t Token) bool {
		isClosedString := t.Sort == String && !t.isUnclosed
		return t.Sort != Mark && t.Start <= offset && (offset < t.End() || offset == t.End() && !isClosedString)
	})
	if i < 0 {
		return Cursor{}, false
	}
	for _, statement := range statements(tokens) {
		if at := slices.Index(statement, tokens[i]); at >= 0 {
			return Cursor{tokens[i], statement[:at], statement[at+1:]}, true
		}
	}
	return Cursor{Token: tokens[i]}, true
}

// placeholder stands for what is yet to be typed. It can be a value and a field, and is never undefined.
const placeholder = "None"

// Typing is [At] for a place where the user is about to type. If no token is there, it puts a name
// there, and returns that text.
func Typing(text string, offset int) (string, Cursor) {
	cursor, found := At(text, offset)
	if !found {
		text = text[:offset] + placeholder + text[offset:]
		cursor, _ = At(text, offset)
	}
	return text, cursor
}

// FollowsDot reports whether the token is a member of something.
func (c Cursor) FollowsDot() bool { return len(c.before) > 0 && c.before.last().is(".") }

// Owner returns what the token is a member of: a.b, for c in a.b.c.
func (c Cursor) Owner() Phrase {
	if !c.FollowsDot() {
		return nil
	}
	return c.before[:len(c.before)-1].operand()
}

// Operand returns the token with its owner: a.b, for b in a.b.c.
func (c Cursor) Operand() Phrase { return append(slices.Clone(c.before), c.Token).operand() }

// IsKeyword reports whether the token names an argument, as x does in f(x = 1).
func (c Cursor) IsKeyword() bool {
	return len(c.after) > 0 && c.after[0].is("=") && len(c.before) > 0 && c.before.last().is("(", ",") && len(c.before.openBrackets()) > 0
}

// IsDeclared reports whether the token is a new name: that of a def, or of one of its parameters.
func (c Cursor) IsDeclared() bool {
	return len(c.before) > 0 && c.before[0].is("def") && c.before.last().is("def", "(", ",", "*", "**") && len(c.before.openBrackets()) <= 1
}

// Loaded reports whether the token is in a load statement. module is "" for the token that names it.
func (c Cursor) Loaded() (module string, inLoad bool) {
	if len(c.before) < 2 || !c.before[0].is("load") {
		return "", false
	}
	if len(c.before) > 2 {
		module, _ = c.before[2].Content()
	}
	return module, true
}

// A Bracket is one that is open at a cursor.
type Bracket struct {
	Mark string
	// Owner is what is called or indexed, and nil for a literal.
	Owner Phrase
	// Item counts the commas before the cursor. StartsItem says that nothing but the cursor's token follows the last.
	Item       int
	StartsItem bool
	// Label is the keyword, or the key, of the cursor's item. Others are those of the other items.
	Label  string
	Others []string
	// Positional counts the items before the cursor's that have no label.
	Positional int
	// First is the first item, as far as it is before the cursor.
	First Phrase
}

// FollowsLabel reports whether an earlier item has a label.
func (b Bracket) FollowsLabel() bool { return b.Positional < b.Item }

// IsCall reports whether the bracket holds the arguments of a call.
func (b Bracket) IsCall() bool { return b.Mark == "(" && b.Owner != nil }

// Brackets returns those around the cursor, the innermost first, and no more than a mend would close.
func (c Cursor) Brackets() (all []Bracket) {
	statement := slices.Concat(c.before, Phrase{c.Token}, c.after)
	around := c.before.openBrackets()
	for _, open := range around[:min(len(around), maxOpen)] {
		sofar := c.before[open+1:].items()
		b := Bracket{Mark: c.before[open].Text, Item: len(sofar) - 1, StartsItem: len(sofar[len(sofar)-1]) == 0, First: sofar[0]}
		if isDef := open == 2 && c.before[0].is("def"); !isDef {
			b.Owner = c.before[:open].operand()
		}
		for i, item := range statement[open+1:].items() {
			if label := item.label(); i == b.Item {
				b.Label = label
				// On a new line between two arguments, the comma is yet to come.
				if next := item[min(1, len(item)):].label(); b.StartsItem && next != "" {
					b.Others = append(b.Others, next)
				}
			} else if label != "" {
				b.Others = append(b.Others, label)
			} else if i < b.Item {
				b.Positional++
			}
		}
		all = append(all, b)
	}
	return all
}

// label returns the x of x = 1 or of "x": 1, or "".
func (p Phrase) label() (text string) {
	switch {
	case len(p) < 2:
	case p[0].Sort == Word && p[1].is("="):
		text = p[0].Text
	case p[0].Sort == String && p[1].is(":"):
		text, _ = p[0].Content()
	}
	return text
}
