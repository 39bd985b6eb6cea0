package typecheck

import (
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
)

// An object stands for the objects of one kind that one call gives.
type object struct {
	survey *survey
	// kind is nil if it is not known.
	kind *schema.Kind
	// assumed is that of its [subject].
	assumed bool
	top     *place
	// as holds what a webhook's object of any kind is, once a test has shown its kind. It is nil for others.
	as map[subject]*object
}

// A place is an object, or a field at any depth in it. All items of a list are one place.
type place struct {
	object *object
	parent *place
	*route
	// dataType is nil for a field that does not exist.
	dataType *schema.Type
	field    *schema.Field
	optional bool
	// likely holds the types that the known kinds have here, in an object whose own schema is not known.
	likely []*schema.Type

	children map[string]*place
	// stored holds what the script has put here.
	stored flow.Set
}

// A route is the path of a place. The objects that one call gives share their routes, whatever their kinds.
type route struct {
	key    string
	before *route
	next   map[string]*route
	// handedOn says that the content goes somewhere, and sent that this is the server.
	handedOn, sent bool
	// filtered says that the script has picked objects that have this field.
	filtered bool
}

const (
	// elements is the key of a list's items, and of a dict's values whatever their keys.
	elements = ""
	// probed starts the key of a field that no schema has, and that a script has asked for with get.
	probed = "\x00"
	// resourceKey is that of a webhook's request.resource, which tells the kind of its object.
	resourceKey = "\x01"
)

func (r *route) to(key string) *route {
	if r.next[key] == nil {
		if r.next == nil {
			r.next = map[string]*route{}
		}
		r.next[key] = &route{key: key, before: r}
	}
	return r.next[key]
}

// within reports whether the route, or one that leads to it, passes a test.
func (r *route) within(test func(*route) bool) bool {
	return r != nil && (test(r) || r.before.within(test))
}

func (p *place) isMissing() bool { return p.dataType == nil }

func (p *place) isTopField(name string) bool { return p.parent == p.object.top && p.key == name }

// inMetadata reports whether the place is the same for every kind.
func (p *place) inMetadata() bool {
	return p.parent != nil && (p.isTopField("metadata") || p.parent.inMetadata())
}

// child returns the place under a key.
func (p *place) child(key string) *place {
	if p.isMissing() {
		return p
	}
	if p.children[key] == nil {
		if p.children == nil {
			p.children = map[string]*place{}
		}
		p.children[key] = p.newChild(key)
	}
	return p.children[key]
}

func (p *place) newChild(key string) *place {
	c := &place{object: p.object, parent: p, dataType: memberType(p.dataType, key), field: p.dataType.Field(key)}
	if c.dataType == schema.Unknown {
		c.likely = likelyTypes(p.likely, key)
	}
	// A recursive helper must not find new places for ever.
	if p.dataType.Form == schema.Any && c.likely == nil && p.likely == nil {
		return p
	}
	for outer := p; outer != nil; outer = outer.parent {
		if outer.dataType == c.dataType && c.dataType.Form == schema.Object || c.likely != nil && slices.Equal(outer.likely, c.likely) {
			return outer
		}
	}
	c.route = p.to(key)
	c.optional = p.dataType.Form == schema.Map || c.field != nil && c.field.Optional
	if kind := p.object.kind; kind != nil && key == "namespace" && p.isTopField("metadata") {
		c.optional = !kind.Namespaced
	}
	return c
}

// memberType returns the type under a key, or nil if there can be nothing.
func memberType(t *schema.Type, key string) *schema.Type {
	switch {
	case key == resourceKey:
		return &schema.Type{Form: schema.String}
	case key == elements && t.Elem != nil:
		return t.Elem
	case key == elements, strings.HasPrefix(key, probed), t.Form == schema.IntOrString:
		return schema.Unknown
	}
	return t.Member(key)
}

func likelyTypes(owners []*schema.Type, key string) (types []*schema.Type) {
	for _, owner := range owners {
		if t := memberType(owner, key); t != nil && t != schema.Unknown {
			types = appendNew(types, t)
		}
	}
	return types
}

// in returns the place with the same path in another object.
func (p *place) in(other *object) *place {
	if p.parent == nil {
		return other.top
	}
	return p.parent.in(other).child(p.key)
}

// path returns the place as in "spec.containers[].env".
func (p *place) path() string {
	switch {
	case p.parent == nil:
		return ""
	case p.key == elements:
		return p.parent.path() + "[]"
	}
	return strings.TrimPrefix(p.parent.path()+"."+p.key, ".")
}

// A part is what a script holds of a place. It implements [flow.Data].
type part struct {
	flow.External
	*place
	mayBeAbsent bool
}

func (p *place) value() flow.Set { return flow.Set{part{place: p, mayBeAbsent: p.optional}} }

// partsOf returns the values that are parts of objects, without the fields that do not exist.
func partsOf(values flow.Set) (parts []part) {
	for _, v := range values {
		if p, ok := v.(part); ok && !p.isMissing() {
			parts = append(parts, p)
		}
	}
	return parts
}

var scriptTypes = map[schema.Form]string{
	schema.Object: "dict", schema.Map: "dict", schema.List: "list", schema.String: "string", schema.Quantity: "string",
	schema.Integer: "int", schema.Number: "float", schema.Boolean: "bool",
}

func (p part) Type() string {
	if p.isMissing() {
		return ""
	}
	return scriptTypes[p.dataType.Form]
}

func (p part) Read(key string, how flow.Access) flow.Set {
	c := p.child(key)
	if c.isMissing() && how == flow.Probe {
		return flow.Union(p.child(probed+key).value(), c.stored)
	}
	return flow.Union(c.value(), c.stored)
}

func (p part) Elements() flow.Set { return p.Read(elements, flow.Index) }

// An edit is a change that a script makes to its copy of an object.
type edit struct {
	pos       syntax.Position
	container *place
	key       string
	values    flow.Set
}

func (p part) Store(at flow.Site, key string, values flow.Set) {
	if p.isMissing() {
		return
	}
	c, s := p.child(key), p.object.survey
	c.stored = at.Grow(c.stored, values)
	s.found.edits = append(s.found.edits, edit{at.Pos, p.place, key, values})
	handOn(values, false)
}

func (p part) IfPresent() flow.Set { return flow.Set{part{place: p.place}} }

func (p part) Constant() flow.Set {
	switch kind := p.object.kind; {
	case kind != nil && p.isTopField("kind"):
		return flow.String(kind.Kind)
	case kind != nil && p.isTopField("apiVersion"):
		return flow.String(kind.APIVersion())
	case kind != nil && p.key == resourceKey:
		return flow.String(kind.Plural)
	}
	return nil
}

func (p part) HandOn() { p.handedOn = true }

// handOn notes that the parts in values, at any depth, go somewhere.
func handOn(values flow.Set, toServer bool) {
	visited := map[*flow.Node]bool{}
	var visit func(flow.Set)
	visit = func(values flow.Set) {
		for _, v := range values {
			switch v := v.(type) {
			case part:
				v.handedOn, v.sent = true, v.sent || toServer
			case *flow.Node:
				if !visited[v] {
					visited[v] = true
					visit(v.Values())
				}
			}
		}
	}
	visit(values)
}
