package flow

import (
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A StandIn is what a running script gets in place of a value from outside, such
// as an object of the cluster. It is true and empty, whatever is taken from it is
// another stand-in. [Analysis.Lift] drops it, so a run that used one must be
// followed by [Site.Script], which finds what it stood for.
type StandIn struct{}

var (
	_ starlark.HasSetField     = StandIn{}
	_ starlark.HasSetKey       = StandIn{}
	_ starlark.IterableMapping = StandIn{}
	_ starlark.Sequence        = StandIn{}
	_ starlark.Callable        = StandIn{}
	_ starlark.HasBinary       = StandIn{}
)

func (StandIn) String() string                        { return Hole }
func (StandIn) Type() string                          { return "unknown value" }
func (StandIn) Name() string                          { return "unknown" }
func (StandIn) Freeze()                               {}
func (StandIn) Truth() starlark.Bool                  { return true }
func (StandIn) Hash() (uint32, error)                 { return 0, nil }
func (StandIn) Len() int                              { return 0 }
func (StandIn) Items() []starlark.Tuple               { return nil }
func (StandIn) Iterate() starlark.Iterator            { return starlark.Tuple{}.Iterate() }
func (StandIn) AttrNames() []string                   { return nil }
func (StandIn) Attr(string) (starlark.Value, error)   { return StandIn{}, nil }
func (StandIn) SetField(string, starlark.Value) error { return nil }
func (StandIn) SetKey(_, _ starlark.Value) error      { return nil }

func (StandIn) Get(starlark.Value) (starlark.Value, bool, error) { return StandIn{}, true, nil }

func (StandIn) Binary(syntax.Token, starlark.Value, starlark.Side) (starlark.Value, error) {
	return StandIn{}, nil
}

func (StandIn) CallInternal(*starlark.Thread, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
	return StandIn{}, nil
}
