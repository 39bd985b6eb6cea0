package typecheck

import (
	"fmt"
	"reflect"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
	"kite/internal/engine/control"
	"kite/k8smod"
)

// control follows the functions of a controller, with the objects that each gets.
func (s *survey) control(c *flow.Call) {
	defer func(outer flow.Set) { s.children = outer }(s.children)
	s.children = c.List("children", nil)
	primaries := s.subjects(c.Pos, c.Arg("kind"))
	for _, function := range k8smod.ControlFunctions() {
		obj := s.objectsOf(source{c.Pos, function.Param}, primaries)
		for _, handler := range c.Arg(function.Param) {
			args := []flow.Set{obj}
			if function.GetsOld {
				args = []flow.Set{s.objectsOf(source{c.Pos, "old"}, primaries), obj}
			} else if flow.Needs(handler) > 1 {
				args = []flow.Set{s.given(source{c.Pos, "event"}, eventType), obj}
			}
			for _, returned := range c.Call(flow.Set{handler}, args...) {
				if function.CarriedOut {
					s.carryOut(c, primaries, returned)
				}
			}
		}
	}
	s.followRelated(c)
	for _, of := range primaries {
		watched := manifests(c.Arg("watch_fields"))
		s.found.writes = append(s.found.writes, write{pos: c.Pos, values: watched, into: s.typeOf(of.kind), of: of, how: watching})
	}
}

// followRelated follows the map functions of watch_related, whose entries are tuples or dicts.
func (s *survey) followRelated(c *flow.Call) {
	for _, entry := range c.Arg("watch_related").Items() {
		n, ok := entry.(*flow.Node)
		if !ok {
			continue
		}
		kinds := flow.Union(n.Entry("kind"), n.Entry("0"))
		functions := flow.Union(n.Entry("map"), n.Entry("map_func"), n.Entry("1"))
		for _, v := range n.Rest() { // a list keeps no order
			if spellings, more := (flow.Set{v}).Strings(); more || len(spellings) > 0 {
				kinds = flow.Union(kinds, flow.Set{v})
			} else {
				functions = flow.Union(functions, flow.Set{v})
			}
		}
		c.Call(functions, s.objectsOf(source{c.Pos, "related"}, s.subjects(c.Pos, kinds)))
	}
}

// resultType is that of the dict that a controller's handler can return.
var resultType = &schema.Type{Form: schema.Object, Name: "a handler's result", Fields: []*schema.Field{
	{Name: "children", Type: schema.Unknown}, {Name: "status", Type: schema.Unknown}, {Name: "requeue", Type: schema.Unknown},
}}

// carryOut notes the children and the status that a handler returns.
func (s *survey) carryOut(c *flow.Call, primaries []subject, returned flow.Return) {
	for _, v := range returned.Values {
		var children flow.Set
		switch n, isNode := v.(*flow.Node); {
		case isNode && n.Shape == flow.Dict && n.Entry("kind") == nil:
			children = n.Field("children", nil)
			s.found.writes = append(s.found.writes, write{pos: returned.Pos, values: flow.Set{v}, into: resultType, how: returning})
			for _, of := range primaries {
				s.send(write{pos: returned.Pos, values: n.Entry("status"), into: s.typeOf(of.kind), at: []string{"status"}, of: of})
			}
		case isNode && n.Shape != flow.Dict && n.Shape != flow.Record, v == flow.Unknown{}:
			children = flow.Set{v}
		}
		s.sendManifests(returned.Pos, children)
		c.List("children", manifests(children))
	}
}

// childKinds returns the kinds that k8s.children gives when it is told none.
func (s *survey) childKinds(c *flow.Call) (all []subject) {
	if s.children == nil {
		return []subject{{}}
	}
	for _, child := range s.children.Items() {
		all = append(all, s.manifestKinds(c.Pos, child)...)
	}
	return all
}

// followConversions follows the functions among a CRD's versions. While one of them
// works, its object has the fields of two versions, so it counts as being of any.
func (s *survey) followConversions(c *flow.Call) {
	versions, _ := c.Arg("version").Strings()
	var functions flow.Set
	for _, v := range c.Arg("versions") {
		if others, ok := v.(*flow.Node); ok {
			versions = append(versions, others.Names()...)
			functions = flow.Union(functions, others.Values().Field("upgrade"), others.Values().Field("downgrade"))
			if len(others.Rest()) > 0 {
				versions = append(versions, flow.Hole)
			}
		}
	}
	functions = slices.DeleteFunc(slices.Clone(functions), func(v flow.Value) bool { return !flow.DefinitionOf(v).IsValid() })
	if len(functions) == 0 {
		return
	}
	subjects := []subject{{}}
	groups, _ := c.Arg("group").Strings()
	if kinds, _ := c.Arg("kind").Strings(); len(groups) == 1 && len(kinds) == 1 {
		subjects = nil
		for _, version := range versions {
			subjects = appendNew(subjects, subject{kind: s.lookUp(groups[0] + "/" + version + "/" + kinds[0]).kind})
		}
	}
	for i, function := range functions {
		obj := s.objectsOf(source{c.Pos, fmt.Sprint("conversion ", i)}, subjects)
		for _, returned := range c.Call(flow.Set{function}, obj) {
			handOn(returned.Values, true)
		}
	}
}

// webhook follows the handlers of a webhook.
func (s *survey) webhook(c *flow.Call) {
	subjects := s.reviewed(c)
	for _, param := range []string{"validate", "mutate"} {
		obj, old := s.reviewedObjects(source{c.Pos, param}, subjects), s.reviewedObjects(source{c.Pos, "old " + param}, subjects)
		for _, returned := range c.Call(c.Arg(param), obj, s.admissionRequest(c, param, obj, old)) {
			if param == "mutate" {
				handOn(returned.Values, true)
				continue
			}
			for _, v := range returned.Values {
				if n, isNode := v.(*flow.Node); isNode && n.Shape == flow.Dict {
					s.found.writes = append(s.found.writes, write{pos: returned.Pos, values: flow.Set{v}, into: verdictType, how: returning})
				}
			}
		}
	}
}

var (
	// verdictType is that of the dict that a validating handler returns.
	verdictType = &schema.Type{Form: schema.Object, Name: "a webhook's verdict", Fields: []*schema.Field{
		{Name: "allowed", Type: schema.Unknown}, {Name: "message", Type: schema.Unknown}, {Name: "warnings", Type: schema.Unknown},
	}}
	eventType     = &schema.Type{Form: schema.String, Choices: []string{string(control.Added), string(control.Modified), string(control.Deleted)}}
	admissionType = &schema.Type{Form: schema.String, Choices: []string{"CREATE", "UPDATE", "DELETE", "CONNECT"}}
)

// reviewed returns the kinds that are sent to a webhook.
func (s *survey) reviewed(c *flow.Call) (all []subject) {
	var spellings []string
	paths, more := c.Arg("path").Strings()
	for _, path := range paths {
		if s.checker.Reviewed != nil {
			spellings = append(spellings, s.checker.Reviewed(path)...)
		}
	}
	if more || len(spellings) == 0 || slices.Contains(spellings, "*") {
		s.addGap(c.Pos, "a webhook can get any kind, so its object is checked in full only after a test of .kind",
			"say which kinds it gets with --rule")
		return []subject{{}}
	}
	for _, spelling := range spellings {
		// Unlike one of any kind, an object of a kind without a schema is not compared with the known kinds.
		kind := s.named(c.Pos, spelling)
		all = appendNew(all, subject{kind: kind, assumed: kind == nil})
	}
	return all
}

func (s *survey) reviewedObjects(from source, subjects []subject) flow.Set {
	values := s.objectsOf(from, subjects)
	for _, p := range partsOf(values) {
		if o := p.object; o.kind == nil && !o.assumed && o.as == nil {
			o.as, o.top.likely = map[subject]*object{}, s.knownTypes()
		}
	}
	return values
}

// knownTypes returns those of all the kinds that are known without a cluster, which would have to send every schema.
func (s *survey) knownTypes() []*schema.Type {
	if s.allTypes == nil {
		offline := s.report.Schemas.WithoutCluster().WithoutNames()
		for _, res := range offline.Resources() {
			if t := offline.Of(res).Type; t != nil {
				s.allTypes = appendNew(s.allTypes, t)
			}
		}
	}
	return s.allTypes
}

func (s *survey) admissionRequest(c *flow.Call, role string, obj, old flow.Set) flow.Set {
	fields := map[string]flow.Set{}
	for _, name := range k8smod.RequestFields() {
		fields[name] = flow.Scalar
	}
	fields["old_object"], fields["resource"] = flow.Union(old, flow.None), nil
	fields["user"] = s.given(source{c.Pos, "user"}, s.report.Schemas.GoType(reflect.TypeFor[authenticationv1.UserInfo]()))
	fields["operation"] = s.given(source{c.Pos, "operation"}, admissionType)
	for _, p := range partsOf(obj) {
		fields["resource"] = flow.Union(fields["resource"], p.child(resourceKey).value())
	}
	return flow.Set{c.Record("request of "+role, flow.Record, fields)}
}

// given returns a value of a type that a handler gets beside its object.
func (s *survey) given(from source, t *schema.Type) flow.Set {
	values := s.objectsOf(from, []subject{{}})
	top := values[0].(part).place
	top.dataType, top.likely = t, nil
	return values
}
