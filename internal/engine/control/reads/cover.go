package reads

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"kite/internal/kube"
)

// This file chooses the watch for a read. While reads of a kind are few, each has a watch of just what it
// asks for: its home. Further ones become guests of a cover, a wider watch that they share.
//
// A read stays with its watch for as long as an object depends on it. If it moved, this could happen:
//  1. Its watch reports a new object, and the handler returns a child for that.
//  2. The read moves to a cover that lags.
//  3. The handler misses the object, and the child is pruned.
//
// The exception is a cover that the server refuses, whose guests are evicted and read again.

// An extent says which objects of a kind a watch has. An empty string stands for all.
type extent struct{ namespace, name, labels string }

const (
	// FewWatches is how many run before a cover takes further reads. It is above
	// the number of names that the generator grants one by one to a call.
	FewWatches = 25
	// manyWatches is that number for a cover that is wider in both namespaces and objects, and may hold far more than is read.
	manyWatches = 100
	// refusalMemory is how long a cover is not tried again.
	refusalMemory = 10 * time.Minute
)

// A cover is an extent around another. It is worth starting once a number of watches run within it.
type cover struct {
	extent
	worthFrom int
}

// covers returns the wider extents, the narrowest first. selector is that of the extent's labels.
func (e extent) covers(selector labels.Selector) (wider []cover) {
	keys := requiredKeys(selector)
	for _, c := range []cover{
		{extent{namespace: e.namespace, labels: keys}, FewWatches},
		{extent{name: e.name, labels: e.labels}, FewWatches},
		{extent{namespace: e.namespace}, FewWatches},
		{extent{labels: keys}, manyWatches},
		{extent{}, manyWatches},
	} {
		if c.extent != e && !slices.ContainsFunc(wider, func(earlier cover) bool { return earlier.extent == c.extent }) {
			wider = append(wider, c)
		}
	}
	return wider
}

// requiredKeys returns a selector that asks only for the presence of the labels that a matching object must have.
func requiredKeys(selector labels.Selector) string {
	requirements, _ := selector.Requirements()
	var keys []string
	for _, r := range requirements {
		if op := r.Operator(); op != selection.NotEquals && op != selection.NotIn && op != selection.DoesNotExist {
			keys = append(keys, r.Key())
		}
	}
	slices.Sort(keys)
	return strings.Join(slices.Compact(keys), ",")
}

// of returns the query for the extent, of the kind that q is about.
func (e extent) of(q kube.Query) kube.Query {
	q.Namespace, q.Labels = e.namespace, e.labels
	if e.name != "" {
		return q.Named(e.name)
	}
	return q
}

func (id feedID) widenedTo(c cover) feedID {
	id.extent = c.extent
	return id
}

// chooseLocked returns the watch for a new topic, which may have yet to be started.
func (t *Tracker) chooseLocked(home feedID, selector labels.Selector) feedID {
	if t.feeds[home] != nil {
		return home
	}
	covers := slices.DeleteFunc(home.covers(selector), func(c cover) bool {
		_, refused := t.refused[home.widenedTo(c)]
		return refused
	})
	for _, c := range covers {
		if t.feeds[home.widenedTo(c)] != nil {
			return home.widenedTo(c)
		}
	}
	for _, c := range covers {
		if t.within[home.widenedTo(c)] >= c.worthFrom {
			return home.widenedTo(c)
		}
	}
	return home
}

// countLocked notes that a watch has started, with 1, or stopped, with -1.
func (t *Tracker) countLocked(f *feed, step int) {
	for _, c := range f.covers {
		id := f.id.widenedTo(c)
		t.within[id] += step
		if t.within[id] == 0 {
			delete(t.within, id)
		}
	}
}

// evictLocked ends the subscriptions of a watch's guests, and returns the objects that have to read again.
func (t *Tracker) evictLocked(f *feed) (misled []kube.Key) {
	t.refused[f.id] = time.Now()
	for s := range f.subjects {
		if s.home == f.id {
			continue
		}
		dependents := t.endLocked(s)
		if s.answered {
			misled = append(misled, dependents...)
		}
	}
	return misled
}
