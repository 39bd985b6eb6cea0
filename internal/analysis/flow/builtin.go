package flow

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// A Call is a call of one of kite's builtins.
type Call struct {
	Site
	// Name is as scripts write it, such as "k8s.get", with no "try_".
	Name    string
	Builtin *runtime.Builtin
	// Tries says that the script calls the try_ twin.
	Tries bool
	// Receiver is the value whose method is called, or nil.
	Receiver Value

	callee Const
	args   arguments
	// rest holds the *args and **kwargs of a replayed call.
	rest Set
}

// Replay returns the Call for one that the running script made.
func (s Site) Replay(name string, made *runtime.Call) *Call {
	c := &Call{Site: s, Name: name, Builtin: made.Builtin, args: arguments{keywords: map[string]Set{}}}
	if made.Receiver != nil {
		c.Receiver = Const{made.Receiver}
	}
	params := slices.Concat(made.Builtin.Params, made.Builtin.Keywords)
	for i, value := range made.Given {
		c.args.keywords[params[i].Name] = s.frame.once(func() Set { return s.frame.Lift(value) }, params[i].Name, s.Node("call", List))
	}
	rest := slices.Concat(made.Rest, slices.Concat(made.RestKeywords...))
	c.rest = s.frame.once(func() Set { return s.frame.Lift(rest) }, "*", s.Node("call", List))
	return c
}

// Args returns all that the call is given.
func (c *Call) Args() Set { return Union(c.args.all(), c.rest) }

// Arg returns an argument: its default or None where it is left out, and nothing
// if the builtin has no such parameter.
func (c *Call) Arg(name string) Set {
	params := slices.Concat(c.Builtin.Params, c.Builtin.Keywords)
	i := slices.IndexFunc(params, func(p runtime.Param) bool { return p.Name == name })
	if i < 0 {
		return nil
	}
	absent := None
	if !params[i].Optional {
		absent = nil
	} else if params[i].Default != nil {
		absent = c.frame.Lift(params[i].Default)
	}
	if i >= len(c.Builtin.Params) {
		i = -1
	}
	return c.args.get(i, name, absent)
}

// Given returns the parameters that the call may have arguments for.
func (c *Call) Given() (given []runtime.Param) {
	isOpen := len(c.args.spread)+len(c.args.named) > 0
	for i, p := range slices.Concat(c.Builtin.Params, c.Builtin.Keywords) {
		if _, named := c.args.keywords[p.Name]; named || isOpen || i < len(c.args.positional) {
			given = append(given, p)
		}
	}
	return given
}

// Only returns the call with just one of its arguments.
func (c *Call) Only(name string) *Call {
	narrowed := *c
	narrowed.args = arguments{keywords: map[string]Set{name: c.Arg(name)}}
	return &narrowed
}

func (s Site) callBuiltin(c *Call) Set {
	name := strings.Replace(c.Name, "try_", "", 1)
	c.Name, c.Tries = name, name != c.Name
	var result Set
	switch c.Builtin.Returns.Form {
	case runtime.CopiedDict:
		first := c.Builtin.Params[0].Name
		result = Set{s.newDict(c.args.get(0, first, nil), c.args, first)}
	case runtime.KeywordRecord:
		n := s.newDict(nil, c.args, "")
		n.Shape = Record
		result = Set{n}
	case runtime.AtPath:
		result = s.atPath(c)
	case runtime.Total:
		result = s.sum(c.Arg(c.Builtin.Params[0].Name), c.Arg(c.Builtin.Params[1].Name))
	default:
		result = s.frame.options.Builtin(c)
	}
	if !c.Tries {
		return result
	}
	return Set{s.Record("result", Record, map[string]Set{"ok": Scalar, "value": Union(result, None), "error": Scalar, "reason": Scalar})}
}

// maxCombinations is the most sets of arguments that a call is computed for.
const maxCombinations = 256

// Fold makes the call for each combination of its arguments, if they are all
// constant. A combination that fails gives no value.
func (c *Call) Fold() (Set, bool) {
	callee := c.callee
	if fn := callee.Value.(*runtime.Function); fn.Try {
		plain := *fn
		plain.Try = false
		callee = c.frame.once(func() Set { return Set{Const{&plain}} }, "plain", callee)[0].(Const)
	}
	result, ok := c.fold(callee, c.args)
	if ok && c.Builtin.Needs == 0 && len(result) > 1 {
		result = c.limited(func() Set { return result })
	}
	return result, ok
}

func (s Site) fold(callee Const, args arguments) (result Set, ok bool) {
	names, sets := args.names(), slices.Clone(args.positional)
	for _, name := range names {
		sets = append(sets, args.keywords[name])
	}
	combinations := [][]Value{{callee}}
	for _, set := range sets {
		var longer [][]Value
		for _, v := range set {
			if _, known := v.(Const); !known || len(combinations)*len(set) > maxCombinations {
				return nil, false
			}
			for _, combination := range combinations {
				longer = append(longer, append(slices.Clip(combination), v))
			}
		}
		combinations = longer
	}
	if len(args.spread)+len(args.named) > 0 || s.frame.failure != nil {
		return nil, false
	}
	for _, combination := range combinations {
		result = Union(result, s.frame.once(func() Set {
			var positional starlark.Tuple
			var keywords []starlark.Tuple
			for i, v := range combination[1:] {
				if i < len(args.positional) {
					positional = append(positional, v.(Const).Value)
				} else {
					keywords = append(keywords, starlark.Tuple{starlark.String(names[i-len(args.positional)]), v.(Const).Value})
				}
			}
			value, err := starlark.Call(s.frame.thread, callee.Value, positional, keywords)
			if err != nil {
				return nil
			}
			return s.frame.Lift(value)
		}, "("+strings.Join(names, ","), combination...))
	}
	return result, true
}
