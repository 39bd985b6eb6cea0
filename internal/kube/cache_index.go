package kube

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	toolscache "k8s.io/client-go/tools/cache"
)

// This file finds the objects of a scope without looking at all others, and without sorting them for each reader.

// storedIn returns the objects of a scope as the watch has shown them, in order of their keys. The result must not be changed.
func (c *Cache) storedIn(scope Scope) []*Object {
	if scope.Owner != "" {
		return c.search(scope)
	}
	id := listID{namespace: scope.Namespace, version: c.storedVersion()}
	if scope.Labels != nil {
		id.labels = scope.Labels.String()
	}
	objects, changes := c.lists.get(id)
	if objects == nil {
		objects = c.search(scope)
		c.lists.put(id, objects, changes)
	}
	return objects
}

func (c *Cache) search(scope Scope) []*Object {
	candidates := c.candidates(scope)
	objects := make([]*Object, 0, len(candidates))
	for _, item := range candidates {
		if obj := item.(*Object); scope.Owner != "" || scope.Includes(obj) {
			objects = append(objects, obj)
		}
	}
	sortByKey(objects)
	return objects
}

func sortByKey(objects []*Object) {
	slices.SortFunc(objects, func(a, b *Object) int { return a.Compare(b.Key) })
}

// candidates returns the objects of a scope, and perhaps others.
func (c *Cache) candidates(scope Scope) (found []any) {
	store := c.informer.GetIndexer()
	keys, values := RequiredLabels(scope.Labels)
	index := labelIndex{keys: strings.Join(keys, ","), byNamespace: scope.Namespace != ""}
	switch {
	case scope.Owner != "":
		found, _ = store.ByIndex(ownerIndex, scope.Owner)
	case len(keys) > 0 && c.addIndex(index):
		found, _ = store.ByIndex(index.name(), index.entry(scope.Namespace, values))
	case scope.Namespace != "":
		found, _ = store.ByIndex(toolscache.NamespaceIndex, scope.Namespace)
	default:
		found = store.List()
	}
	return found
}

// RequiredLabels returns the labels for which a selector, which may be nil, allows just one value.
func RequiredLabels(selector labels.Selector) (keys, values []string) {
	if selector == nil {
		return nil, nil
	}
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if value, exact := selector.RequiresExactMatch(requirement.Key()); exact {
			keys, values = append(keys, requirement.Key()), append(values, value)
		}
	}
	return keys, values
}

// A labelIndex finds objects by the values of some labels. It serves all selectors that differ only in those values.
type labelIndex struct {
	keys        string // with commas between them
	byNamespace bool
}

func (i labelIndex) name() string {
	if i.byNamespace {
		return "namespace and labels " + i.keys
	}
	return "labels " + i.keys
}

func (i labelIndex) entry(namespace string, values []string) string {
	if !i.byNamespace {
		namespace = ""
	}
	return namespace + "/" + strings.Join(values, ",")
}

func (i labelIndex) entriesOf(item any) ([]string, error) {
	obj := item.(*Object)
	var values []string
	for key := range strings.SplitSeq(i.keys, ",") {
		value, has := labelSet(obj.Meta("labels")).Lookup(key)
		if !has {
			return nil, nil
		}
		values = append(values, value)
	}
	return []string{i.entry(obj.Namespace, values)}, nil
}

// maxLabelIndexes is a limit because each costs time at every event, and a script may compute its keys.
const maxLabelIndexes = 8

// addIndex reports whether the store has the index now.
func (c *Cache) addIndex(index labelIndex) bool {
	c.indexing.Lock()
	defer c.indexing.Unlock()
	if slices.Contains(c.labelIndexes, index) {
		return true
	}
	if len(c.labelIndexes) == maxLabelIndexes || c.informer.AddIndexers(toolscache.Indexers{index.name(): index.entriesOf}) != nil {
		return false
	}
	c.labelIndexes = append(c.labelIndexes, index)
	return true
}

// indexNamespace also forgets the recent lists. The store calls it for each change, before
// a reader can see that. A subscription could hear of it later than the handler that it runs.
func (c *Cache) indexNamespace(item any) ([]string, error) {
	c.lists.forget()
	return []string{item.(*Object).Namespace}, nil
}

// A listID has the store's version, since a new list from the server that is empty calls no index.
type listID struct{ namespace, labels, version string }

// recentLists keeps the long lists that were made since the store last changed.
type recentLists struct {
	// mu guards the rest. It is taken under the store's lock.
	mu      sync.Mutex
	changes uint64
	lists   map[listID][]*Object
}

const (
	maxRecentLists = 16
	longList       = 16
)

// get returns the list or nil, and a count to give to put.
func (r *recentLists) get(id listID) (_ []*Object, changes uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lists[id], r.changes
}

// put keeps a list, unless the store has changed since get.
func (r *recentLists) put(id listID, objects []*Object, changes uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if changes != r.changes || len(objects) < longList || !ordered(id.version) {
		return
	}
	if r.lists == nil || len(r.lists) == maxRecentLists {
		r.lists = map[listID][]*Object{}
	}
	id.namespace = strings.Clone(id.namespace)
	r.lists[id] = objects
}

func (r *recentLists) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changes++
	r.lists = nil
}
