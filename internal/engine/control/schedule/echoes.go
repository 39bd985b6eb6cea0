package schedule

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
)

// An OwnWrite is a pass's write to its own object.
type OwnWrite struct {
	Verb kube.Verb
	Body string
	// ResourceVersion is that of the reply.
	ResourceVersion string
}

// made reports whether the write, and nothing else, turned old into obj.
func (w OwnWrite) made(old, obj *kube.Object) bool {
	if w.ResourceVersion != obj.ResourceVersion {
		return false
	}
	if gjson.Get(w.Body, "metadata.resourceVersion").Str == old.ResourceVersion {
		return true
	}
	write := kube.Write{Verb: w.Verb, Body: w.Body}
	return obj.Consecutive && write.AccountsFor(old, obj)
}

// maxOwnWrites bounds the writes that wait for their echo. Where versions cannot be
// ordered, an echo that the watch has skipped would be waited for for ever.
const maxOwnWrites = 64

// echoes tells the news in an object's watch events from what its passes already know.
type echoes struct {
	// handed is the latest version that a handler was given for a change.
	handed string
	// expected holds own writes until the watch has shown them.
	expected []OwnWrite
	// inDoubt says that the next change may be a write that a pass gave up on.
	inDoubt    bool
	unfiltered bool
}

func (e *echoes) expect(writes []OwnWrite) {
	e.expected = append(e.expected, writes...)
	if excess := len(e.expected) - max(maxOwnWrites, len(writes)); excess > 0 {
		e.expected = slices.Delete(e.expected, 0, excess)
	}
}

func (e *echoes) hand(obj *kube.Object) { e.handed = strings.Clone(obj.ResourceVersion) }

// isNews takes the next update, and reports whether it calls for a pass.
func (e *echoes) isNews(old, obj *kube.Object, failing bool, matters func(old, obj *kube.Object) bool) bool {
	if obj.ResourceVersion == "" {
		// A kind that is computed on request has no versions.
		return obj.JSON != old.JSON && matters(old, obj)
	}
	own := slices.ContainsFunc(e.expected, func(w OwnWrite) bool { return w.made(old, obj) })
	e.expected = slices.DeleteFunc(e.expected, func(w OwnWrite) bool { return !kube.Newer(w.ResourceVersion, obj.ResourceVersion) })
	if len(e.expected) == 0 {
		e.expected = nil
	}
	if obj.ResourceVersion == old.ResourceVersion || !kube.Newer(obj.ResourceVersion, e.handed) {
		return false
	}
	// 1. A pass fails, and its report of that gets no answer. 2. The retry succeeds, and has nothing to write.
	// 3. The report lands, and the filter hides it. So once the retries are over, the next change passes.
	late := e.inDoubt && !failing
	if late {
		e.inDoubt = false
	}
	return !own && (late || e.unfiltered || matters(old, obj))
}
