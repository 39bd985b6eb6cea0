package kube

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

// An overlay lays this process's writes over what a watch has shown, until the
// watch has caught up. It has no goroutine, and sends requests only through its source.
//
// Resource versions are numbers as a rule, and the watch has caught up with a write
// once its version is no lower. Where they are not, a version that differs from
// the write's could be from before it or after it. So each read of such an object
// asks the server, until the watch shows what the server has.
type overlay struct {
	source overlaySource
	clock  clock.PassiveClock

	// mu guards the rest. Methods named ...Locked need it. It is never held through a request.
	mu    sync.Mutex
	notes map[Key]*note
	// unordered says that versions cannot tell how far the watch has got. It is never unset.
	unordered bool
	// sweepAt is the number of notes at which those that are no longer needed are dropped.
	sweepAt int
}

// An overlaySource is what lies under an overlay.
type overlaySource interface {
	// storedVersion is the resource version that the watch has reached.
	storedVersion() string
	// stored returns the object as the watch has shown it, or nil.
	stored(key Key) *Object
	// storedIn returns the objects of a scope as the watch has shown them, in order of their keys. The result must not be changed.
	storedIn(scope Scope) []*Object
	// fetch asks the server for what the watch will show under a key, which may be nil, and at which version.
	fetch(ctx context.Context, key Key) (*Object, string, error)
}

// A note is what the watch will show for a key once it has caught up. It never changes.
type note struct {
	object *Object // nil if the object will not be in the cache
	// version is the point at which the watch has caught up, or "" if that is unknown.
	version string
	// unsure says that only the server can tell the result: the reply was lost,
	// or was not the object as this cache would get it.
	unsure bool
	// deleted is the UID of an object that the write removed.
	deleted string
	written time.Time
}

// unorderedLifetime ends a note that no version can end, and that nobody reads.
// A watch that is further behind than this has long been given up and opened again.
const unorderedLifetime = 5 * time.Minute

// sawVersion takes in a version of a list or an object, which shows whether versions have an order.
func (o *overlay) sawVersion(version string) {
	if !ordered(version) {
		o.distrustVersions()
	}
}

func (o *overlay) distrustVersions() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unordered = true
}

// wrote notes the result of a write.
func (o *overlay) wrote(key Key, n note) {
	if n.version != "" {
		o.sawVersion(n.version)
	}
	n.version = strings.Clone(n.version)
	o.mu.Lock()
	defer o.mu.Unlock()
	// Replies to parallel writes can arrive in any order.
	switch earlier := o.notes[key]; {
	case earlier != nil && (o.unordered || earlier.version == ""), !o.unordered && n.version == "":
		n = note{unsure: true}
	case earlier != nil && !Newer(n.version, earlier.version):
		return
	}
	o.putLocked(key, n)
}

// doubt notes a write whose result is unknown.
func (o *overlay) doubt(key Key) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.putLocked(key, note{unsure: true})
}

// removed notes a deletion, whose reply does not say when the watch will see it.
func (o *overlay) removed(key Key) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if shown := o.peekLocked(key); shown != nil {
		o.putLocked(key, note{unsure: true, deleted: strings.Clone(shown.UID)})
	} else if o.pendingLocked(key) != nil {
		o.putLocked(key, note{unsure: true})
	}
}

// delivered forgets a write as soon as the watch has shown it.
func (o *overlay) delivered(change Change) {
	if change.New != nil {
		o.sawVersion(change.New.ResourceVersion)
	}
	key := change.Key()
	o.mu.Lock()
	defer o.mu.Unlock()
	n := o.notes[key]
	if n == nil {
		return
	}
	sawDeletion := change.New == nil && n.deleted != "" && n.deleted == change.Old.UID
	sawResult := o.unordered && n.object != nil && sameVersion(n.object, change.New)
	if sawDeletion || sawResult || !o.aheadLocked(key, n) {
		delete(o.notes, key)
	}
}

func (o *overlay) putLocked(key Key, n note) {
	n.written = o.clock.Now()
	if !o.aheadLocked(key, &n) {
		delete(o.notes, key)
		return
	}
	if o.notes == nil {
		o.notes = map[Key]*note{}
	}
	o.notes[key.Clone()] = new(n)
	if len(o.notes) > o.sweepAt {
		o.sweepLocked()
		o.sweepAt = 2*len(o.notes) + 16
	}
}

func (o *overlay) sweepLocked() {
	for key, n := range o.notes {
		if !o.aheadLocked(key, n) {
			delete(o.notes, key)
		}
	}
}

// aheadLocked reports whether the watch may have yet to show what a note is about.
func (o *overlay) aheadLocked(key Key, n *note) bool {
	if !o.unordered {
		return n.version == "" || Newer(n.version, o.source.storedVersion())
	}
	return o.clock.Since(n.written) < unorderedLifetime && (n.unsure || !sameVersion(n.object, o.source.stored(key)))
}

// pendingLocked returns the note for a key, or nil if the watch is not behind on it.
func (o *overlay) pendingLocked(key Key) *note {
	n := o.notes[key]
	if n != nil && !o.aheadLocked(key, n) {
		delete(o.notes, key)
		return nil
	}
	return n
}

// needsServerLocked reports whether a read cannot rely on a pending note.
func (o *overlay) needsServerLocked(n *note) bool { return n.unsure || o.unordered }

// passed reports whether the watch has got as far as a version of the object under a key.
func (o *overlay) passed(version string, key Key) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.unordered {
		return o.pendingLocked(key) == nil
	}
	return !Newer(version, o.source.storedVersion())
}

// peek returns the latest version that is known without asking the server, or nil.
func (o *overlay) peek(key Key) *Object {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.peekLocked(key)
}

func (o *overlay) peekLocked(key Key) *Object {
	if n := o.pendingLocked(key); n != nil && !n.unsure {
		return n.object
	}
	return o.source.stored(key)
}

// get returns the object, or nil. It is no older than any write that was noted before the call.
func (o *overlay) get(ctx context.Context, key Key) (*Object, error) {
	o.mu.Lock()
	n := o.pendingLocked(key)
	if n == nil || !o.needsServerLocked(n) {
		defer o.mu.Unlock()
		return o.peekLocked(key), nil
	}
	o.mu.Unlock()
	return o.settle(ctx, key, n)
}

// list is get for all objects of a scope, in order of their keys.
func (o *overlay) list(ctx context.Context, scope Scope) ([]*Object, error) {
	objects, written, doubts := o.known(scope)
	for key, n := range doubts {
		obj, err := o.settle(ctx, key, n)
		if err != nil {
			return nil, err
		}
		if obj != nil && scope.Includes(obj) {
			written = append(written, obj)
		}
	}
	if len(written) > 0 {
		objects = append(objects, written...)
		sortByKey(objects)
	}
	return objects, nil
}

// known returns the objects of a scope that need no request: from the watch, in order, and from notes. The other notes need one.
func (o *overlay) known(scope Scope) (watched, written []*Object, doubts map[Key]*note) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.sweepLocked()
	watched = slices.Clone(o.source.storedIn(scope))
	if len(o.notes) > 0 {
		watched = slices.DeleteFunc(watched, func(obj *Object) bool { return o.notes[obj.Key] != nil })
	}
	for key, n := range o.notes {
		switch {
		case o.needsServerLocked(n):
			if doubts == nil {
				doubts = map[Key]*note{}
			}
			doubts[key] = n
		case n.object != nil && scope.Includes(n.object):
			written = append(written, n.object)
		}
	}
	return watched, written, doubts
}

// settle returns the server's answer about a note, and keeps it unless this has happened:
//  1. The server answers.
//  2. Another write is made, and replaces the note.
//  3. The answer arrives. It still suits the read, which began before that write, but no later one.
func (o *overlay) settle(ctx context.Context, key Key, doubted *note) (*Object, error) {
	obj, version, err := o.source.fetch(ctx, key)
	if err != nil {
		return nil, err
	}
	o.sawVersion(version)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.notes[key] == doubted {
		o.putLocked(key, note{object: obj, version: version})
	}
	return obj, nil
}
