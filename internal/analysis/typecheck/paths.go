package typecheck

import (
	"strings"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
	"kite/internal/engine/control"
	"kite/k8smod"
)

// follow votes on each step of a path into the written type, and returns the type at its end, or nil.
func (j *writeJudge) follow(steps []string, at Range) *schema.Type {
	t := j.into
	for _, step := range steps {
		if t.Form == schema.List {
			t = t.Elem
		} else if t = j.member(t, step, at); t == nil {
			break
		}
	}
	return t
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

var operationType = &schema.Type{Form: schema.Object, Name: "a JSON Patch operation", Fields: []*schema.Field{
	{Name: "op", Type: schema.Unknown}, {Name: "path", Type: schema.Unknown},
	{Name: "value", Type: schema.Unknown}, {Name: "from", Type: schema.Unknown},
}}

// operations judges a JSON Patch.
func (j *writeJudge) operations(list *flow.Node) {
	for _, item := range list.Values() {
		operation, ok := item.(*flow.Node)
		if !ok {
			continue
		}
		for _, key := range operation.Names() {
			keyAt, _ := placesOf(operation, key, j.rangeNear(j.pos))
			j.member(operationType, key, keyAt)
		}
		paths, _ := operation.Entry("path").Strings()
		_, pathAt := placesOf(operation, "path", j.rangeNear(j.pos))
		_, valueAt := placesOf(operation, "value", pathAt)
		for _, path := range paths {
			steps := strings.Split(path, "/")[1:]
			for i, step := range steps {
				steps[i] = pointerEscapes.Replace(step)
			}
			if t := j.follow(steps, pathAt); t != nil {
				j.value(operation.Entry("value"), t, path, valueAt)
			}
		}
	}
}

// watchedPath judges an item of watch_fields.
func (j *writeJudge) watchedPath(v flow.Value) {
	paths, _ := flow.Set{v}.Strings()
	for _, path := range paths {
		j.follow(k8smod.FieldPath(path), j.rangeOfKeyword("watch_fields"))
	}
}

// ignoredPath judges an item of a child's ignore. One that is misspelt protects nothing.
func (j *writeJudge) ignoredPath(v flow.Value) {
	texts, _ := flow.Set{v}.Strings()
	for _, text := range texts {
		if path, err := control.ParseIgnored(text); err == nil { // the check of the arguments reports a failure
			j.follow(path.Keys(), j.rangeOfKeyword("ignore"))
		}
	}
}

func (j *writeJudge) rangeOfKeyword(name string) Range {
	if given := j.keyword(j.pos, name); given != nil {
		return rangeOf(given)
	}
	return j.rangeNear(j.pos)
}

// noteIgnored notes the paths that a call is to ignore in its manifests.
func (s *survey) noteIgnored(c *flow.Call) {
	paths := withoutNone(manifests(c.Arg("ignore")))
	if len(paths) == 0 {
		return
	}
	for _, manifest := range manifests(c.Arg("manifest")) {
		for _, of := range s.manifestKinds(c.Pos, manifest) {
			s.found.writes = append(s.found.writes, write{pos: c.Pos, values: paths, into: s.typeOf(of.kind), of: of, how: ignoring})
		}
	}
}
