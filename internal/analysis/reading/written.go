package reading

import (
	"slices"

	"kite/internal/analysis/flow"
	"kite/runtime"
)

// This file keeps the fields that a script patches, read or not. Without them kite could lose a change:
//  1. Someone edits a field that is not kept.
//  2. A handler's patch of another such field arrives, and changes nothing.
//  3. The watch shows one change among the fields that are not kept, and kite takes it for its own.

func (s *survey) keepWritten(c *flow.Call, named flow.Set) {
	for _, use := range c.Builtin.Uses {
		if use.Sends == nil || use.Subresource != "" || c.Builtin.Returns.Form != runtime.Subject {
			continue
		}
		targets := slices.Clone(named)
		if kinds, more := c.Arg(use.Param).Strings(); len(kinds) > 0 && !more {
			targets = append(targets, s.objectsOf(c, "written", c.Arg(use.Param)))
		}
		for _, target := range targets {
			part := target.(*place)
			for _, field := range use.Sends.At {
				part = part.member(field)
			}
			keepSent(c, part, bodyOf(c, use.Sends))
		}
	}
}

// bodyOf returns the argument in the first of the body's parameters that the call passes.
func bodyOf(c *flow.Call, body *runtime.Body) flow.Set {
	for _, name := range body.Params {
		if slices.ContainsFunc(c.Given(), func(p runtime.Param) bool { return p.Name == name }) {
			return c.Arg(name)
		}
	}
	return nil
}

func keepSent(c *flow.Call, part *place, body flow.Set) {
	for _, v := range body {
		dict, isNode := v.(*flow.Node)
		if !isNode || dict.Shape != flow.Dict || dict.Open || len(dict.Rest()) > 0 || part.isLeaf() {
			c.Examine(flow.Set{part})
			continue
		}
		for _, name := range dict.Names() {
			keepSent(c, part.member(name), dict.Entry(name))
		}
	}
}

func (p *place) member(key string) *place { return p.Read(key, flow.Index)[0].(*place) }
