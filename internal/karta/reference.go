package karta

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/base/jsontree"
)

// referenceRule is an entry of kite/references. Of the entries with one name,
// the first that finds an object gives it to expressions as .kite.NAME.
type referenceRule struct {
	ReferencedKind
	name             string
	namePath, choose *expression // one of them is set
	when             *expression
}

func readReferenceRule(s *section) referenceRule {
	s.require("name", "kind", "resource")
	rule := referenceRule{
		ReferencedKind: ReferencedKind{
			Kind: readKind(s.child("kind")), Resource: s.text("resource"),
			ClusterScoped: s.flag("clusterScoped"), Listed: s.has("choose"),
		},
		name:     s.text("name"),
		namePath: s.expression("namePath"),
		choose:   s.expression("choose"),
		when:     s.expression("when"),
	}
	if s.has("namePath") == s.has("choose") {
		s.faultAt("namePath", "give either namePath or choose")
	}
	if slices.Contains([]string{idExtra, templateExtra, replicasExtra, candidatesExtra}, rule.name) {
		s.faultAt("name", "kite sets .kite.%s itself", rule.name)
	}
	return rule
}

// References lists the kinds that reading a workload's components may look up.
func (d *Definition) References() (kinds []ReferencedKind) {
	for _, rule := range d.references {
		if !slices.Contains(kinds, rule.ReferencedKind) {
			kinds = append(kinds, rule.ReferencedKind)
		}
	}
	return kinds
}

// withReferences returns object with its references as extras, and a gap for
// each one that it has but that was not found.
func (w *Workload) withReferences(ctx context.Context, object jsontree.Value) (_ jsontree.Value, gaps []string) {
	var names []string
	sought := map[string][]string{}
	settled := map[string]bool{}
	for _, rule := range w.definition.references {
		if settled[rule.name] {
			continue
		}
		found, what, err := rule.find(ctx, w.lookups, object)
		switch {
		case err != nil:
			// A later entry may find another object than the one that the operator uses.
			settled[rule.name] = true
			gaps = append(gaps, fmt.Sprintf("its %s could not be read: %v", rule.name, err))
		case found != nil:
			settled[rule.name] = true
			object = withExtra(object, rule.name, found)
		case what != "":
			if sought[rule.name] == nil {
				names = append(names, rule.name)
			}
			sought[rule.name] = append(sought[rule.name], what)
		}
	}
	for _, name := range names {
		if !settled[name] {
			gaps = append(gaps, fmt.Sprintf("its %s was not found: %s", name, strings.Join(sought[name], " or ")))
		}
	}
	return object, gaps
}

// find returns the object, and in words what was sought: "" if the rule does not apply.
func (r referenceRule) find(ctx context.Context, lookups *lookups, object jsontree.Value) (found jsontree.Value, what string, err error) {
	if r.when != nil {
		if applies, err := r.when.holds(ctx, object); !applies {
			return nil, "", err
		}
	}
	namespace := jsontree.Text(object, "metadata", "namespace")
	if r.ClusterScoped {
		namespace = ""
	}
	if r.choose != nil {
		candidates, err := lookups.list(ctx, r.Kind, namespace)
		if err != nil {
			return nil, "", err
		}
		found, err = r.choose.single(ctx, withExtra(object, candidatesExtra, candidates))
		return found, "a " + r.Kind.Kind + " that fits", err
	}
	name, err := r.namePath.key(ctx, object)
	if name == "" {
		return nil, "", err
	}
	found, err = lookups.get(ctx, r.Kind, namespace, name)
	return found, fmt.Sprintf("%s %q", r.Kind.Kind, name), err
}

// lookups remembers a Resolver's answers, so that the figures of one workload
// agree with each other and an edit causes no new request.
type lookups struct {
	resolver Resolver
	answers  map[lookupKey]lookupAnswer
}

type lookupKey struct {
	kind            schema.GroupVersionKind
	namespace, name string // no name for a list
}

type lookupAnswer struct {
	objects jsontree.List
	err     error
}

func newLookups(resolver Resolver) *lookups {
	if resolver == nil {
		resolver = Objects(nil)
	}
	return &lookups{resolver, map[lookupKey]lookupAnswer{}}
}

// get returns nil if there is no such object.
func (l *lookups) get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (jsontree.Value, error) {
	objects, err := l.ask(ctx, lookupKey{kind, namespace, name}, func() ([]string, error) {
		object, err := l.resolver.Get(ctx, kind, namespace, name)
		if object == "" {
			return nil, err
		}
		return []string{object}, err
	})
	return jsontree.Get(objects, 0), err
}

func (l *lookups) list(ctx context.Context, kind schema.GroupVersionKind, namespace string) (jsontree.List, error) {
	return l.ask(ctx, lookupKey{kind, namespace, ""}, func() ([]string, error) { return l.resolver.List(ctx, kind, namespace) })
}

func (l *lookups) ask(ctx context.Context, key lookupKey, fetch func() ([]string, error)) (jsontree.List, error) {
	if answer, known := l.answers[key]; known {
		return answer.objects, answer.err
	}
	texts, err := fetch()
	objects := jsontree.List{}
	for _, text := range texts {
		object, decodeErr := jsontree.DecodeMap(text)
		objects, err = append(objects, object), cmp.Or(err, decodeErr)
	}
	if err != nil {
		objects = nil
	}
	if ctx.Err() == nil {
		l.answers[key] = lookupAnswer{objects, err}
	}
	return objects, err
}
