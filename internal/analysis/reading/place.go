package reading

import (
	"fmt"
	"path/filepath"
	"slices"

	"go.starlark.net/starlark"

	"kite/internal/analysis/flow"
	"kite/internal/base/trim"
)

// A place is the objects that one call gives, or a field at any depth in them. It
// implements [flow.Data] without a schema, and grows its fields as the script reads.
type place struct {
	flow.External
	survey *survey
	// top is the place of the objects themselves.
	top    *place
	depth  int
	fields trim.Fields
	named  map[string]*place
	each   *place
}

// maxDepth is where a place is kept whole, so that a loop that goes ever deeper comes to an end.
const maxDepth = 12

func (s *survey) newObjects() *place {
	p := &place{survey: s}
	p.top = p
	return p
}

func (p *place) newChild() *place {
	p.survey.places++
	return &place{survey: p.survey, top: p.top, depth: p.depth + 1}
}

// isLeaf reports whether the place is not looked into. It then stands for all that it holds.
func (p *place) isLeaf() bool {
	if p.depth >= maxDepth || p.survey.places > maxPlaces {
		p.HandOn()
		return true
	}
	return false
}

var listMethods = new(starlark.List).AttrNames()

func (p *place) Read(key string, how flow.Access) flow.Set {
	if how == flow.Dot && slices.Contains(listMethods, key) {
		p.top.HandOn() // if this is a list, the script may edit it
	}
	if p.named[key] == nil {
		if p.isLeaf() {
			return flow.Set{p}
		}
		if p.named == nil {
			p.named, p.fields.Named = map[string]*place{}, map[string]*trim.Fields{}
		}
		child := p.newChild()
		child.fields.Asked = true
		p.named[key], p.fields.Named[key] = child, &child.fields
	}
	return flow.Set{p.named[key]}
}

func (p *place) Elements() flow.Set {
	if p.each == nil {
		if p.isLeaf() {
			return flow.Set{p}
		}
		p.each = p.newChild()
		p.fields.Each = &p.each.fields
	}
	return flow.Set{p.each}
}

// Store keeps the whole object, since a trimmed one cannot be edited.
func (p *place) Store(at flow.Site, _ string, values flow.Set) {
	at.Escape(flow.Union(flow.Set{p.top}, values))
}

func (p *place) HandOn() {
	if !p.fields.Whole {
		at := p.survey.flow.Position()
		p.fields.Whole, p.fields.Why = true, fmt.Sprintf("%s:%d", filepath.Base(at.Filename()), at.Line)
	}
}

func (p *place) Type() string        { return "" }
func (p *place) IfPresent() flow.Set { return flow.Set{p} }
func (p *place) Constant() flow.Set  { return nil }
