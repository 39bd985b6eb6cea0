package children

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/lru"

	"kite/internal/engine/control/marks"
	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

// A Change is a new version of a child, or its disappearance. The zero value is for a change of a whole cluster.
type Change struct {
	Child kube.Ref
	// Version is nil if the child is gone.
	Version *kube.Object
	// OnlyStatus says that the child has nothing new to repair.
	OnlyStatus bool
}

// kindWatches has a watch for each kind of child at one site, of the objects with the controller's label.
type kindWatches struct {
	config     Config
	client     *kube.Client
	namespaces []string
	// departed has the last versions of children that are made once, by Ref. It has a lock of its own.
	departed *lru.Cache

	// mu guards the rest.
	mu sync.Mutex
	// kinds is in order of name.
	kinds  []watchedKind
	unseen map[string]unseenChild // by UID
}

type watchedKind struct {
	*watches.Watch
	// wanted says that a handler has asked for the kind; else it is only remembered.
	wanted bool
	// removed says that the server was last seen to lack the kind.
	removed bool
}

// An unseenChild is one that a pass knows of and its watch does not:
//  1. The watch breaks.
//  2. A pass creates the child, and someone deletes it.
//  3. The watch lists again, finds no difference, and reports nothing.
//
// So the child is kept track of until the watch has shown it, or has gone past it.
type unseenChild struct {
	cache           *kube.Cache
	key, parent     kube.Key
	resourceVersion string
}

func newKindWatches(config Config, client *kube.Client, namespaces []string) *kindWatches {
	// A last version is needed only until the next pass over its parent.
	const maxDeparted = 1024
	return &kindWatches{config: config, client: client, namespaces: namespaces, departed: lru.New(maxDeparted), unseen: map[string]unseenChild{}}
}

func (k *kindWatches) indexLocked(res *kube.Resource) int {
	return slices.IndexFunc(k.kinds, func(kind watchedKind) bool { return kind.Resource().Is(res.Group, res.Plural) })
}

// of returns the watch of a kind, starting it if need be.
func (k *kindWatches) of(res *kube.Resource, wanted bool) (*watches.Watch, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if i := k.indexLocked(res); i >= 0 {
		k.kinds[i].wanted = k.kinds[i].wanted || wanted
		return k.kinds[i].Watch, nil
	}
	labelled := watches.Selection{Namespaces: k.namespaces, Labels: marks.ControllerLabel + "=" + k.config.Controller, Shard: k.config.Shard.OfOwners()}
	w, err := watches.Start(k.client, res, labelled, func(change kube.Change) { k.observe(res, change) })
	if err != nil {
		return nil, err
	}
	k.kinds = append(k.kinds, watchedKind{Watch: w, wanted: wanted})
	slices.SortFunc(k.kinds, func(a, b watchedKind) int { return cmp.Compare(kindName(a.Resource()), kindName(b.Resource())) })
	return w, nil
}

func (k *kindWatches) all() []*watches.Watch {
	k.mu.Lock()
	defer k.mu.Unlock()
	all := make([]*watches.Watch, len(k.kinds))
	for i, kind := range k.kinds {
		all[i] = kind.Watch
	}
	return all
}

// observe tells the parents that a child's old and new version name.
func (k *kindWatches) observe(res *kube.Resource, change kube.Change) {
	if change.Initial {
		return
	}
	k.mu.Lock()
	delete(k.unseen, cmp.Or(change.New, change.Old).UID)
	k.mu.Unlock()
	if change.New == nil && change.Old.Annotation(marks.OnceAnnotation) != "" {
		k.departed.Add(res.Ref(change.Old.Key), change.Old)
	}
	onlyStatus := change.Old != nil && change.New != nil && shapeOf(change.Old) == shapeOf(change.New)
	var told kube.Key
	for _, child := range []*kube.Object{change.New, change.Old} {
		if child == nil {
			continue
		}
		if kind, parent, found := marks.ParentOf(child); found && kind == k.config.ParentKind.String() && parent != told {
			k.config.Changed(parent, Change{res.Ref(child.Key), change.New, onlyStatus})
			told = parent
		}
	}
}

// takeLastVersion returns how the watch last showed a child that is made once and is gone, or nil.
func (k *kindWatches) takeLastVersion(child kube.Ref) *kube.Object {
	last, _ := k.departed.Get(child)
	k.departed.Remove(child)
	version, _ := last.(*kube.Object)
	return version
}

// needed returns the watches that passes rely on.
func (k *kindWatches) needed() (needed []*watches.Watch) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, kind := range k.kinds {
		// A kind that was removed has no objects to watch.
		if kind.wanted && !apierrors.IsNotFound(kind.Problem()) {
			needed = append(needed, kind.Watch)
		}
	}
	return needed
}

func (k *kindWatches) stop() {
	for _, w := range k.all() {
		w.Stop()
	}
}

func (k *Keeper) allSites() []*site { return append(k.foreign.all(), k.home) }

// Population counts the children of all parents.
func (k *Keeper) Population() (n int) {
	for _, s := range k.allSites() {
		for _, w := range s.watches.all() {
			for _, cache := range w.Caches() {
				n += cache.Len()
			}
		}
	}
	return n
}

// expect keeps track of a child until its watch has shown it.
func (k *kindWatches) expect(res *kube.Resource, child *kube.Object, parent kube.Key) {
	k.mu.Lock()
	defer k.mu.Unlock()
	cache := k.kinds[k.indexLocked(res)].Spanning(child.Namespace)
	if cache == nil {
		return
	}
	if _, shown := cache.Passed(child.ResourceVersion, child.Key); shown != child.UID {
		k.unseen[strings.Clone(child.UID)] = unseenChild{cache, child.Clone(), parent.Clone(), strings.Clone(child.ResourceVersion)}
	}
}

// takeVanished returns the unseen children that their watch has gone past.
func (k *kindWatches) takeVanished() (vanished []unseenChild) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for uid, child := range k.unseen {
		passed, shown := child.cache.Passed(child.resourceVersion, child.key)
		if !passed {
			continue
		}
		delete(k.unseen, uid)
		if shown == "" {
			vanished = append(vanished, child)
		}
	}
	return vanished
}

// FindVanished reports the children that came and went with no event. It is to be called now and then.
func (k *Keeper) FindVanished() {
	for _, s := range k.allSites() {
		for _, child := range s.watches.takeVanished() {
			k.config.Changed(child.parent, Change{Child: child.cache.Query().Resource.Ref(child.key)})
		}
	}
}

// LostAKind reports whether a server has lost a kind of child since the last call. The end of
// such a kind's watch can come before the last deletions, so no parent may have heard of them.
func (k *Keeper) LostAKind() (lost bool) {
	for _, s := range k.allSites() {
		lost = s.watches.lostAKind() || lost
	}
	return lost
}

func (k *kindWatches) lostAKind() (lost bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, kind := range k.kinds {
		k.kinds[i].removed = kind.Synced() && apierrors.IsNotFound(kind.Problem())
		lost = lost || k.kinds[i].removed && !kind.removed
	}
	return lost
}

// Watches returns those in the parents' own cluster that passes rely on.
func (k *Keeper) Watches() []*watches.Watch { return k.home.watches.needed() }

// Filling reports whether a first list is under way. One that fails does not count,
// since a kind that the script no longer returns is one that it may not watch.
func (k *Keeper) Filling() bool {
	return slices.ContainsFunc(k.home.watches.all(), func(w *watches.Watch) bool { return !w.Synced() && w.Problem() == nil })
}

// Close stops the watches. No pass may be running. isParent knows the keeper's parents.
func (k *Keeper) Close(isParent func(kube.Key) bool) {
	k.brake.release(isParent)
	for _, s := range k.allSites() {
		s.watches.stop()
	}
}
