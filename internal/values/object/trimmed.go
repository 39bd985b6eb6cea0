package object

import (
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"kite/internal/base/trim"
)

// A NotKept is the value of the panic with which a [Dict] answers a question about what
// package trim has cut from its text. Many of a Starlark value's methods cannot return an error.
type NotKept struct {
	// Key is "" if the question was about all keys.
	Key string
}

func (e NotKept) Error() string {
	what := "all of a mapping"
	if e.Key != "" {
		what = "the field " + strconv.Quote(e.Key)
	}
	return "the script reads " + what + ", which kite did not foresee and has not kept; --whole-objects keeps everything"
}

// cuts is what a Dict knows if it has lost members. Such a Dict never changes.
type cuts struct {
	text string
	// absent has the keys that it is known not to have had.
	absent []string
}

// noteCuts takes in a member that package trim has added, and reports whether e is one.
func (d *Dict) noteCuts(e entry) bool {
	switch {
	case e.key == trim.CutKey:
		d.cuts = &cuts{text: d.raw}
	case e.key == trim.AbsentKey && d.cuts != nil:
		for _, name := range gjson.Parse(e.raw).Array() {
			d.cuts.absent = append(d.cuts.absent, name.Str)
		}
	default:
		return false
	}
	return true
}

// needAbsent panics unless a key that the open Dict does not hold was never there.
func (d *Dict) needAbsent(key string) {
	if d.cuts != nil && !slices.Contains(d.cuts.absent, key) {
		panic(NotKept{key})
	}
}

// openWhole is open for a question about all keys.
func (d *Dict) openWhole() {
	if d.open(); d.cuts != nil {
		panic(NotKept{})
	}
}

// NeedWhole panics with [NotKept] if JSON text has been trimmed.
func NeedWhole(text string) {
	if trim.IsTrimmed(text) {
		panic(NotKept{})
	}
}

// KeptJSON is [ToJSON] for a value that may have been trimmed. The text is not for sending anywhere.
func KeptJSON(v starlark.Value) (string, error) { return encoder{allowsCuts: true}.encode(v) }
