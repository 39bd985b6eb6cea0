package typecheck

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
)

// A subject is one of the kinds that a call can be about.
type subject struct {
	// kind is nil if it is not known.
	kind *schema.Kind
	// assumed says that another kind may take its place: a variable chose it, or it has a namesake with no schema.
	assumed bool
}

// fromVariable stands beside a variable's value, for those that it may have in other runs.
var fromVariable = flow.Symbol{Name: "variable"}

// built is what a constructor returns.
type built struct {
	flow.External
	kind string
}

// A lookup is the outcome of looking for a kind. Without a schema, missing says so.
type lookup struct {
	kind            *schema.Kind
	missing, remedy string
	// meant is the known kind of which the spelling is most likely a slip, or "".
	meant string
}

// A gap is a place where objects go unchecked.
type gap struct {
	pos             syntax.Position
	message, remedy string
}

func (s *survey) addGap(pos syntax.Position, message, remedy string) {
	s.found.gaps = append(s.found.gaps, gap{pos, message, remedy})
}

func (s *survey) lookUp(spelling string) lookup {
	found, known := s.lookups[spelling]
	if known {
		return found
	}
	const missing, askCluster = "no schema for %s, so only its metadata is checked", "ask a cluster with --cluster"
	kind, err := s.report.Schemas.Find(spelling)
	found = lookup{kind: kind, remedy: "pass its CRD with --resource, or " + askCluster}
	if err != nil {
		found.missing, found.meant = fmt.Sprintf(missing, spelling), kindMeant(spelling, s.report.Schemas.Resources())
	} else if kind.Type == nil {
		found.missing = fmt.Sprintf(missing, kind.Resource)
		if !kind.Custom() {
			found.remedy = askCluster
		}
	}
	if s.report.Schemas.HasCluster() {
		found.remedy = "the cluster has none either, so pass its CRD with --resource"
	}
	if found.missing != "" && s.crdFailure != nil {
		cause, _, _ := strings.Cut(s.crdFailure.Error(), "\n")
		found.missing += " (looking for the script's own CRDs ended at " + cause + ")"
	}
	s.lookups[spelling] = found
	return found
}

// named returns the kind of a spelling, or nil.
func (s *survey) named(pos syntax.Position, spelling string) *schema.Kind {
	found := s.lookUp(spelling)
	if found.meant != "" {
		s.found.slips = append(s.found.slips, slip{pos, spelling, found.meant})
	} else if found.missing != "" {
		s.addGap(pos, found.missing, found.remedy)
	}
	return found.kind
}

// noteGaps tells of each gap once.
func (s *survey) noteGaps() {
	told := map[string]bool{}
	for _, g := range s.found.gaps {
		if !told[g.message] {
			told[g.message] = true
			s.report.Findings = append(s.report.Findings, Finding{s.rangeNear(g.pos), Note, NoSchema, g.message, g.remedy})
		}
	}
}

// kindsCalled returns the kinds of any group that have a Kind or a plural, and a schema.
func (s *survey) kindsCalled(name string) []subject {
	all, known := s.namesakes[name]
	if known {
		return all
	}
	var kinds []*schema.Kind
	for _, res := range s.report.Schemas.Resources() {
		if res.Kind == name || res.Plural == name {
			kinds = appendNew(kinds, s.report.Schemas.Of(res))
		}
	}
	lacksSchema := func(kind *schema.Kind) bool { return kind.Type == nil }
	for _, kind := range kinds {
		if !lacksSchema(kind) {
			all = append(all, subject{kind, slices.ContainsFunc(kinds, lacksSchema)})
		}
	}
	s.namesakes[name] = all
	return all
}

// subjects returns the kinds that values name, or are objects of.
func (s *survey) subjects(pos syntax.Position, values flow.Set) (all []subject) {
	assumed := slices.Contains(values, flow.Value(fromVariable))
	for _, v := range values {
		spellings, more := flow.Set{v}.Strings()
		switch p, isPart := v.(part); {
		case v == fromVariable, slices.Equal(spellings, []string{""}), isPart && p.isMissing():
		case isPart && (p.parent == nil || p.isTopField("kind")):
			all = appendNew(all, subject{p.object.kind, p.object.assumed})
		case len(spellings) == 1:
			all = appendNew(all, subject{s.named(pos, spellings[0]), assumed})
		case more && flow.TypeOf(v) == "string":
			s.addGap(pos, "cannot tell a kind that is computed, so only the metadata of its objects is checked", "")
			all = appendNew(all, subject{})
		default:
			for _, other := range s.manifestKinds(pos, v) {
				all = appendNew(all, other)
			}
		}
	}
	if assumed && len(all) == 0 {
		s.addGap(pos, "a variable gives the kind, so only the metadata of its objects is checked", "set it with --var")
		return []subject{{}}
	}
	return all
}

// manifestKinds returns the kinds that one manifest can have.
func (s *survey) manifestKinds(pos syntax.Position, manifest flow.Value) []subject {
	switch m := manifest.(type) {
	case built:
		return []subject{{kind: s.lookUp(m.kind).kind}} // no note, since the constructor checks it
	case part:
		if m.parent == nil {
			return []subject{{m.object.kind, m.object.assumed}}
		}
	case flow.Const:
		if flow.TypeOf(m) != "string" {
			return nil
		}
	case *flow.Node:
		if m.Shape == flow.Dict && !m.Open {
			return s.dictKinds(pos, m)
		}
	}
	return []subject{{}}
}

// dictKinds reads kind with apiVersion. Where a helper is given both, not every pair occurs: those that exist win.
func (s *survey) dictKinds(pos syntax.Position, dict *flow.Node) (all []subject) {
	kinds, otherKinds := dict.Field("kind", nil).Constants().Strings()
	versions, otherVersions := dict.Field("apiVersion", nil).Constants().Strings()
	if otherKinds || otherVersions || len(kinds) == 0 {
		return []subject{{}}
	}
	for _, kind := range kinds {
		var spellings []string
		for _, version := range versions {
			spellings = append(spellings, version+"/"+kind)
		}
		existing := slices.DeleteFunc(slices.Clone(spellings), func(spelling string) bool { return s.lookUp(spelling).kind == nil })
		if len(existing) == 0 {
			existing = append(spellings, kind)[:1]
		}
		for _, spelling := range existing {
			all = append(all, subject{kind: s.named(pos, spelling)})
		}
	}
	return all
}

// manifests returns the objects in values, which may be in lists and in k8s.child.
func manifests(values flow.Set) (all flow.Set) {
	for i := 0; i < len(values); i++ {
		n, _ := values[i].(*flow.Node)
		switch t := flow.TypeOf(values[i]); {
		case t == "list", t == "tuple":
			values = flow.Union(values, values[i:i+1].Items())
		case n != nil && n.Shape == flow.Record && n.Has("manifest"):
			values = flow.Union(values, n.Entry("manifest"))
		default:
			all = append(all, values[i])
		}
	}
	return all
}

// A source is a call, and which of the objects that it gives.
type source struct {
	pos  syntax.Position
	role string
}

type objectKey struct {
	source
	subject
}

// objectsOf returns the objects of some kinds that a call gives. They are the same in each pass.
func (s *survey) objectsOf(from source, subjects []subject) (values flow.Set) {
	if s.routes[from] == nil {
		s.routes[from] = new(route)
	}
	for _, of := range subjects {
		key := objectKey{from, of}
		if s.objects[key] == nil {
			s.objects[key] = s.newObject(of.kind, of.assumed, s.routes[from])
		}
		values = flow.Union(values, s.objects[key].top.value())
	}
	return values
}

func (s *survey) newObject(kind *schema.Kind, assumed bool, top *route) *object {
	o := &object{survey: s, kind: kind, assumed: assumed}
	o.top = &place{object: o, route: top, dataType: s.typeOf(kind)}
	if o.top.dataType == s.report.Schemas.AnyObject() {
		o.top.likely = []*schema.Type{o.top.dataType}
	}
	return o
}

func (s *survey) typeOf(kind *schema.Kind) *schema.Type {
	if kind == nil || kind.Type == nil {
		return s.report.Schemas.AnyObject()
	}
	return kind.Type
}
