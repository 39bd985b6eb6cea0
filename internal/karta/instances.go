package karta

import (
	"context"
	"slices"

	"github.com/itchyny/gojq"

	"kite/internal/base/jsontree"
)

// instanceSet gives each instance of a component its result of an expression.
//
// The format pairs results with ids by position, which goes wrong as soon as an
// instance gives none: ".jobs[].replicas // 1" drops the unset entries. So when
// the counts differ, the expression runs once for each instance, on a view of
// the object in which the collection of instances holds only that one.
type instanceSet struct {
	object jsontree.Value
	idPath *expression // nil for a single instance
	ids    []string
	views  []view // made on first need
}

type view struct {
	object jsontree.Value
	step   jsontree.Value // the instance's index or key in the real collection
}

func readInstanceSet(ctx context.Context, idPath *expression, object jsontree.Value) (*instanceSet, error) {
	set := &instanceSet{object: object, idPath: idPath}
	if idPath == nil {
		set.ids = []string{""}
		return set, nil
	}
	if idPath.Collection != nil && jsontree.Get(object, idPath.Collection...) == nil {
		return set, nil
	}
	results, err := idPath.values(ctx, object)
	for _, result := range results {
		id, _ := result.(string)
		if id == "" {
			return nil, idPath.errorf("expected an instance id, found %s", gojq.Preview(result))
		}
		if slices.Contains(set.ids, id) {
			return nil, idPath.errorf("two instances have the id %q", id)
		}
		set.ids = append(set.ids, id)
	}
	return set, err
}

// values returns one value for each instance, nil where it has none.
func (s *instanceSet) values(ctx context.Context, e *expression) ([]jsontree.Value, error) {
	return perInstance(ctx, s, e, func(v view) ([]jsontree.Value, error) { return e.values(ctx, v.object) })
}

// paths returns one place for each instance, nil where it has none.
func (s *instanceSet) paths(ctx context.Context, e *expression) ([]jsontree.Path, error) {
	return perInstance(ctx, s, e, func(v view) ([]jsontree.Path, error) {
		paths, err := e.paths(ctx, v.object)
		if s.idPath == nil || s.idPath.Collection == nil {
			return paths, err
		}
		depth, seen := len(s.idPath.Collection), map[jsontree.Value]bool{}
		for _, path := range paths {
			if len(path) <= depth || !path.HasPrefix(s.idPath.Collection) {
				continue
			}
			if v.step != nil {
				path[depth] = v.step
			}
			// Two results of one instance can make up for another's none, and the counts still agree.
			if seen[path[depth]] && s.makeViews(ctx) {
				return nil, e.errorf("gives several results for %s", path[:depth+1])
			}
			seen[path[depth]] = true
		}
		return paths, err
	})
}

func perInstance[T any](ctx context.Context, s *instanceSet, e *expression, run func(view) ([]T, error)) ([]T, error) {
	all, err := run(view{object: s.object})
	if err != nil || len(all) == len(s.ids) {
		return all, err
	}
	paired := make([]T, len(s.ids))
	if len(all) == 0 {
		return paired, nil
	}
	mismatch := e.errorf("gives %d results for %d instances", len(all), len(s.ids))
	if s.idPath == nil || e.Collection != nil && !slices.Equal(e.Collection, s.idPath.Collection) || !s.makeViews(ctx) {
		return nil, mismatch
	}
	for i, v := range s.views {
		results, err := run(v)
		if err != nil {
			return nil, err
		}
		if len(results) > 1 {
			return nil, mismatch
		}
		copy(paired[i:], results)
	}
	return paired, nil
}

// makeViews reports whether every instance is one entry of a collection.
func (s *instanceSet) makeViews(ctx context.Context) bool {
	if s.views != nil || s.idPath.Collection == nil {
		return s.views != nil
	}
	byID := map[string]view{}
	add := func(step, alone jsontree.Value) {
		object, _ := jsontree.Set(s.object, s.idPath.Collection, alone) // the path exists
		if ids, _ := s.idPath.Values(ctx, object); len(ids) == 1 {
			byID[jsontree.Text(ids[0])] = view{object, step}
		}
	}
	switch collection := jsontree.Get(s.object, s.idPath.Collection...).(type) {
	case jsontree.List:
		for i, entry := range collection {
			add(i, jsontree.List{entry})
		}
	case jsontree.Map:
		for key, entry := range collection {
			add(key, jsontree.Map{key: entry})
		}
	}
	views := make([]view, len(s.ids))
	for i, id := range s.ids {
		if views[i] = byID[id]; views[i].object == nil {
			return false
		}
	}
	s.views = views
	return true
}
