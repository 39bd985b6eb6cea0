package watches

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"kite/internal/kube"
)

// A Gate passes on the changes of objects in chosen namespaces. When a namespace is chosen its objects
// appear, and when it no longer is they disappear, as they do in a watch with a selector.
//
// The watches behind a gate see all namespaces, so none starts or stops, and their order does not matter.
// A nil Gate passes everything.
type Gate struct {
	// mu guards the rest. It is held while a follower is notified, which keeps the changes of an object in order.
	mu        sync.Mutex
	chosen    map[string]bool
	followers []*follower
}

type follower struct {
	notify func(kube.Change)
	// latest has the version that the watch last delivered, by namespace and name. Its cache may be further.
	latest map[string]map[string]*kube.Object
}

// NewGate returns a gate with no namespace chosen.
func NewGate() *Gate { return &Gate{chosen: map[string]bool{}} }

// Admits reports whether a namespace is chosen now.
func (g *Gate) Admits(namespace string) bool {
	if g == nil {
		return true
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.chosen[namespace]
}

// Choose takes a change from the watch of the chosen Namespaces. It reports whether one has come or gone.
func (g *Gate) Choose(change kube.Change) (isNews bool) {
	namespace, chosen := strings.Clone(change.Key().Name), change.New != nil
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.chosen[namespace] == chosen {
		return false
	}
	if chosen {
		g.chosen[namespace] = true
	} else {
		delete(g.chosen, namespace)
	}
	for _, f := range g.followers {
		objects := f.latest[namespace]
		for _, name := range slices.Sorted(maps.Keys(objects)) {
			if chosen {
				f.notify(kube.Change{New: objects[name], Initial: change.Initial})
			} else {
				f.notify(kube.Change{Old: objects[name]})
			}
		}
	}
	return true
}

// Before returns the function to give to a watch of a namespaced kind in place of notify, which must not call the gate.
func (g *Gate) Before(notify func(kube.Change)) func(kube.Change) {
	if g == nil {
		return notify
	}
	f := &follower{notify: notify, latest: map[string]map[string]*kube.Object{}}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.followers = append(g.followers, f)
	return func(change kube.Change) {
		g.mu.Lock()
		defer g.mu.Unlock()
		f.remember(change)
		if g.chosen[change.Key().Namespace] {
			notify(change)
		}
	}
}

func (f *follower) remember(change kube.Change) {
	key := change.Key().Clone()
	objects := f.latest[key.Namespace]
	switch {
	case change.New == nil:
		delete(objects, key.Name)
		if len(objects) == 0 {
			delete(f.latest, key.Namespace)
		}
	case objects == nil:
		f.latest[key.Namespace] = map[string]*kube.Object{key.Name: change.New}
	default:
		objects[key.Name] = change.New
	}
}
