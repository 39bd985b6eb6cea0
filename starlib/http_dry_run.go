package starlib

import (
	"net/http"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/base/webclient"
)

// notSent is the reply to a request that a dry run has held back.
var notSent = &webclient.Reply{StatusCode: http.StatusOK, Status: "200 OK (dry run)"}

// An unknownReply stands for the JSON of that reply, and for any part of it. A script that takes a field for
// granted gets another placeholder. One that asks, with get or in, is told that there is none.
type unknownReply struct{}

const unknownText = starlark.String("(unknown in a dry run)")

func (unknownReply) String() string             { return string(unknownText) }
func (unknownReply) Type() string               { return "dry_run_reply" }
func (unknownReply) Freeze()                    {}
func (unknownReply) Truth() starlark.Bool       { return true }
func (unknownReply) Hash() (uint32, error)      { return unknownText.Hash() }
func (unknownReply) JSONValue() starlark.Value  { return unknownText }
func (unknownReply) Shown() *starlark.Dict      { return new(starlark.Dict) }
func (unknownReply) Len() int                   { return 0 }
func (unknownReply) Iterate() starlark.Iterator { return starlark.Tuple{}.Iterate() }

func (unknownReply) Has(starlark.Value) (bool, error) { return false, nil }

func (u unknownReply) Get(starlark.Value) (starlark.Value, bool, error) { return u, true, nil }

func (u unknownReply) Attr(name string) (starlark.Value, error) { return u.Shown().Attr(name) }
func (u unknownReply) AttrNames() []string                      { return u.Shown().AttrNames() }

// Binary lets a script add it to text.
func (unknownReply) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	text, isText := other.(starlark.String)
	switch {
	case op != syntax.PLUS || !isText:
		return nil, nil
	case side == starlark.Left:
		return unknownText + text, nil
	}
	return text + unknownText, nil
}
