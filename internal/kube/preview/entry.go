package preview

import (
	"sync"

	"kite/internal/kube"
)

// inventedVersion is the resource version of an object that only the preview has.
const inventedVersion = "0"

// An entry is one object as the preview has left it.
type entry struct {
	resource *kube.Resource
	key      kube.Key

	// writing is held through a write, which builds on the one before. It guards applied.
	writing sync.Mutex
	// applied holds each manager's last apply.
	applied map[string]string

	// The preview's lock guards the rest. Methods named ...Locked need it.
	state
	// reported is the version that the last Effect ended with.
	reported   *kube.Object
	unreported bool
}

type state struct {
	// written is false until a write has succeeded.
	written bool
	// real is the server's version and result the preview's; nil stands for none.
	real, result *kube.Object
	// unchecked, if set, says why the server could not try a write.
	unchecked string
}

// followLocked takes in the server's latest version, as a change that came after the preview's.
func (e *entry) followLocked(real *kube.Object) {
	switch {
	case !e.written, uidOf(real) != uidOf(e.real):
		e.state = state{real: real, result: real}
		e.reported = real
	case real != nil && kube.Newer(real.ResourceVersion, e.real.ResourceVersion):
		theirs := mergeDiff(e.real.JSON, real.JSON)
		for _, version := range []**kube.Object{&e.result, &e.reported} {
			if *version != nil && (*version).UID == real.UID {
				*version = edited(*version, merged((*version).JSON, theirs))
			}
		}
		e.real = real
	}
}

// amendLocked returns what a query finds of the object, given what the server or a cache has. The entry may be nil.
func (e *entry) amendLocked(q kube.Query, found *kube.Object) *kube.Object {
	if e == nil || !e.written {
		return found
	}
	// A cache can hold what the preview made up, or a part of an object, and a list nothing but metadata.
	if found != nil && found.Kept == nil && found.ResourceVersion != inventedVersion && found.Get("kind").Str == e.resource.Kind {
		e.followLocked(found)
	}
	if e.result == nil || !q.Selects(e.result) {
		return nil
	}
	return e.result
}

// effectsLocked returns what leads from the reported version to the result. A replaced object has two effects.
func (e *entry) effectsLocked() (effects []Effect) {
	before, after := e.reported, e.result
	if before != nil && after != nil && after.Deleting && !before.Deleting {
		after = nil
	}
	if before != nil && after != nil && before.UID != after.UID {
		effects = append(effects, Effect{Resource: e.resource, Key: e.key, Before: before})
		before = nil
	}
	if before != nil || after != nil {
		effects = append(effects, Effect{Resource: e.resource, Key: e.key, Before: before, After: after, Unchecked: e.unchecked})
	}
	return effects
}

func uidOf(obj *kube.Object) string {
	if obj == nil {
		return ""
	}
	return obj.UID
}

// edited returns another version of the object, whose fields have the same owners.
func edited(obj *kube.Object, text string) *kube.Object {
	next := kube.Parse(text)
	next.Applied, next.AppliedBy = obj.Applied, obj.AppliedBy
	return next
}
