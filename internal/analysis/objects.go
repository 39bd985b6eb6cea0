package analysis

import (
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/base/input"
	"kite/internal/engine/control/children"
	"kite/internal/kube"
	"kite/internal/values/object"
)

// objects are some objects of one resource.
type objects struct {
	// resource is nil if the kind is not known.
	resource *kube.Resource
	// kind is a spelling that resolves to the resource.
	kind string
	// namespaces has None for objects that do not say, and names for those that have none.
	namespaces, names flow.Set
	// owners holds the objects' ownerReferences.
	owners flow.Set
	// roleRefs holds the roleRef of bindings.
	roleRefs flow.Set
	// kept says that they are children that never get an owner.
	kept bool
	// foreign says that they are children that are reached with credentials of their own.
	foreign bool
	// lasting says that they are kept, and never made anew either.
	lasting bool
	// listedByName says that a list or a watch of them selects one name.
	listedByName bool
}

// in puts the objects that name no namespace into the given ones.
func (o objects) in(namespaces flow.Set) objects {
	o.namespaces = orElse(o.namespaces, namespaces)
	return o
}

// orElse replaces None and "" among values that can be strings.
func orElse(values, other flow.Set) flow.Set {
	return values.Map(func(v flow.Value) flow.Set {
		if known, more := (flow.Set{v}).Strings(); more || len(known) == 1 && known[0] != "" {
			return flow.Set{v}
		}
		if _, ok := v.(flow.Const); ok {
			return other
		}
		return nil
	})
}

// value returns what a script sees of objects that come from the cluster.
func (o objects) value(site flow.Site) flow.Set {
	if o.resource == nil {
		return flow.Anything
	}
	namespaces := o.namespaces
	if known, _ := namespaces.Strings(); !o.resource.Namespaced {
		namespaces = flow.None
	} else if slices.Contains(known, "*") {
		namespaces = flow.Scalar
	}
	return o.node(site, namespaces, orElse(o.names, flow.Scalar))
}

func (o objects) node(site flow.Site, namespaces, names flow.Set) flow.Set {
	metadata := site.Record("metadata of "+o.kind, flow.Dict, map[string]flow.Set{"namespace": namespaces, "name": names, "ownerReferences": flow.Union(o.owners, flow.Anything)})
	kind := flow.Set{flow.Symbol{Name: o.kind}}
	fields := map[string]flow.Set{"kind": kind, "apiVersion": flow.Scalar, "metadata": {metadata}}
	if o.roleRefs != nil {
		fields["roleRef"] = o.roleRefs
	}
	n := site.Record(o.kind, flow.Dict, fields)
	n.Open, metadata.Open = true, true
	return flow.Set{n}
}

// named returns the objects of a kind, or nothing if that is a mistake.
func (s *survey) named(pos syntax.Position, kind string, o objects) []objects {
	res, err := s.kinds.resolve(kind)
	if err != nil {
		s.found.problem(pos, "%v", err)
		return nil
	}
	o.resource, o.kind = res, kind
	return []objects{o}
}

// ofKinds returns objects like o for each of the values that is a kind.
func (s *survey) ofKinds(pos syntax.Position, kinds flow.Set, apiVersions flow.Set, o objects) (all []objects) {
	for _, v := range kinds {
		known, more := flow.Set{v}.Strings()
		if symbol, ok := v.(flow.Symbol); ok {
			all = append(all, s.named(pos, symbol.Name, o)...)
		} else if more {
			all = append(all, o)
		} else if len(known) == 1 {
			all = append(all, s.inVersions(pos, known[0], apiVersions, o)...)
		}
	}
	return all
}

// inVersions reads a manifest's kind with its apiVersion. Where a function takes
// both as parameters, not every pair occurs: those that are certain to exist win.
func (s *survey) inVersions(pos syntax.Position, kind string, apiVersions flow.Set, o objects) (all []objects) {
	versions, _ := apiVersions.Strings()
	var spellings, existing []string
	for _, version := range versions {
		if !strings.Contains(version, "/") {
			version = "/" + version
		}
		spellings = append(spellings, version+"/"+kind)
		if _, err := s.kinds.offline.Find(version + "/" + kind); err == nil {
			existing = append(existing, version+"/"+kind)
		}
	}
	if len(existing) > 0 {
		spellings = existing
	} else if len(spellings) == 0 {
		spellings = []string{kind}
	}
	for _, spelling := range spellings {
		all = append(all, s.named(pos, spelling, o)...)
	}
	return all
}

// manifests returns the objects in values: objects, YAML text, and lists of them.
func (s *survey) manifests(pos syntax.Position, values flow.Set) (all []objects) {
	for _, v := range flatten(values) {
		n, isNode := v.(*flow.Node)
		switch known, more := (flow.Set{v}).Strings(); {
		case isChild(v):
			all = append(all, s.wrapped(pos, n)...)
		case isNode:
			metadata := n.Field("metadata", flow.None)
			o := objects{namespaces: metadata.Field("namespace"), names: orElse(metadata.Field("name"), flow.Scalar), owners: metadata.Field("ownerReferences")}
			o.roleRefs = n.Field("roleRef", nil)
			all = append(all, s.ofKinds(pos, n.Field("kind", nil), n.Field("apiVersion", nil), o)...)
		case more || len(known) > 0:
			all = append(all, s.documents(pos, flow.Template(v), more)...)
		}
	}
	return all
}

func isChild(v flow.Value) bool {
	n, ok := v.(*flow.Node)
	return ok && n.Shape == flow.Record && n.Has("manifest")
}

// wrapped returns the objects in a child with a life cycle.
func (s *survey) wrapped(pos syntax.Position, child *flow.Node) []objects {
	// A child holds no other child, though a variable that is assigned twice makes it look so.
	inner := slices.DeleteFunc(flatten(child.Field("manifest", nil)), isChild)
	all := s.manifests(pos, inner)
	_, canBeOwned := child.Field("keep", flow.None).Truth()
	policies, otherPolicies := orElse(child.Field("update", flow.None), flow.String("apply")).Strings()
	recreates := otherPolicies || slices.ContainsFunc(policies, func(policy string) bool {
		return strings.EqualFold(policy, string(children.UpdateRecreate))
	})
	for i := range all {
		all[i].foreign = !slices.ContainsFunc(child.Field("cluster", flow.None), hasScriptsCredentials)
		all[i].kept, all[i].lasting = !canBeOwned, !canBeOwned && !recreates
	}
	return all
}

// hasScriptsCredentials reports whether requests through a cluster= can need the script's own rights.
func hasScriptsCredentials(cluster flow.Value) bool {
	known, _ := cluster.(flow.Const)
	connection, _ := known.Value.(instance)
	return !connection.client.foreign
}

// flatten replaces lists by their items, at any depth.
func flatten(values flow.Set) (items flow.Set) {
	for i := 0; i < len(values); i++ {
		if isList(values[i]) {
			values = flow.Union(values, values[i:i+1].Items())
		} else {
			items = append(items, values[i])
		}
	}
	return items
}

func isList(v flow.Value) bool {
	n, ok := v.(*flow.Node)
	return ok && (n.Shape == flow.List || n.Shape == flow.Tuple)
}

var (
	documentStart = regexp.MustCompile(`(?m)^[ \t]*---.*$`)
	// A template is not YAML yet, so its fields are read line by line.
	templateField = regexp.MustCompile(`(?m)^([ \t]*)(\w+):[ \t]*["']?(.*?)["']?[ \t\r]*(?: #.*)?$`)
	plainValue    = regexp.MustCompile(`^[-./:\w]+$`)
)

// documents returns the objects in YAML text, which has gaps if it is a template.
func (s *survey) documents(pos syntax.Position, text string, isTemplate bool) (all []objects) {
	if !isTemplate {
		return s.parsed(pos, text)
	}
	for _, document := range documentStart.Split(outline(text), -1) {
		if strings.TrimSpace(document) == "" && text != "" {
			continue
		}
		fields := templateFields(document)
		namespaces := fields["metadata.namespace"]
		hasUnseenMetadata := fields["metadata"] != nil || fields["metadata."+unknownKeys] != nil ||
			fields[unknownKeys] != nil && fields["metadata.name"] == nil
		if namespaces == nil && hasUnseenMetadata {
			namespaces = flow.Scalar
		} else if namespaces == nil {
			namespaces = flow.None
		}
		if fields["kind"] == nil {
			fields["kind"] = flow.Scalar
		}
		o := objects{namespaces: namespaces, names: flow.Scalar}
		if kinds, names := fields["roleRef.kind"], fields["roleRef.name"]; kinds != nil && names != nil {
			o.roleRefs = flow.Set{s.root(nil, pos).Record("roleRef of "+document, flow.Dict, map[string]flow.Set{"kind": kinds, "name": names})}
		}
		all = append(all, s.ofKinds(pos, fields["kind"], fields["apiVersion"], o)...)
	}
	return all
}

func (s *survey) parsed(pos syntax.Position, text string) (all []objects) {
	documents, err := input.Objects("manifest", text)
	if err != nil {
		s.found.problem(pos, "%v", err)
	}
	for _, document := range documents {
		all = append(all, s.manifests(pos, s.flow.Lift(s.decoded(document.JSON)))...)
	}
	return all
}

// decoded returns the same value for a text in every pass.
func (s *survey) decoded(json string) starlark.Value {
	if s.values[json] == nil {
		s.values[json] = object.FromJSON(json)
	}
	return s.values[json]
}

// templateFields returns the values of a document's top two levels, by dotted path.
func templateFields(document string) map[string]flow.Set {
	fields, parent, top, second := map[string]flow.Set{}, "", -1, -1
	for _, match := range templateField.FindAllStringSubmatch(document, -1) {
		indent, path, value := len(match[1]), match[2], match[3]
		switch {
		case top < 0 || indent <= top:
			parent, top, second = path, indent, -1
		case second < 0 || indent <= second:
			path, second = parent+"."+path, indent
		default:
			continue
		}
		if plainValue.MatchString(value) {
			fields[path] = flow.Union(fields[path], flow.String(value))
		} else if value != "" {
			fields[path] = flow.Union(fields[path], flow.Scalar)
		}
	}
	return fields
}
