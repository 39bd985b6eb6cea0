package children

import (
	"hash/maphash"
	"slices"
	"unique"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
)

// A Memo is what one Sync leaves for the next over the same parent. It never changes.
type Memo struct {
	// versions are those that it found, or left, as desired.
	versions []version
	// once and kinds outlast a replacement of the parent, which erases its annotations. kinds is the text of its record.
	once  onceRecords
	kinds string
	// synced says that a Sync has got as far as the children.
	synced bool
}

// FirstMemo returns what a parent says of itself before any Sync.
func (k *Keeper) FirstMemo(parent *kube.Object) Memo { return Memo{kinds: shared(k.recordOf(parent))} }

// shared returns a record's text, of which parents with the same kinds need only one copy.
func shared(record []whereabouts) string { return unique.Make(formatRecord(record)).Value() }

// A version is one child as a Sync left it.
type version struct {
	uid, resourceVersion string
	// shape stands for all that decides whether an apply would change it.
	shape uint64
	// owned stands for the set of fields that its apply owns, which an edit of one makes smaller.
	owned  uint64
	health kube.Health
	// enforced says that the child's policy was to undo edits. Otherwise the version may have some.
	enforced bool
	// once says that it may go without being missed, and ignores that others may take some of its fields.
	once, ignores bool
}

// Covers reports whether the pass has taken a change into account.
func (m Memo) Covers(change Change) bool {
	return change.Version != nil && slices.ContainsFunc(m.versions, func(known version) bool {
		return known.uid == change.Version.UID && !kube.Newer(change.Version.ResourceVersion, known.resourceVersion)
	})
}

// Len counts the children that exist.
func (m Memo) Len() int { return len(m.versions) }

func (m Memo) byUID() map[string]version {
	versions := make(map[string]version, len(m.versions))
	for _, known := range m.versions {
		versions[known.uid] = known
	}
	return versions
}

// stillHolds reports whether the version was as desired, and live differs from it in no more than its status.
func (v version) stillHolds(live *kube.Object) bool {
	return v.enforced && v.uid == live.UID && (v.resourceVersion == live.ResourceVersion || v.shape == shapeOf(live))
}

var shapeSeed = maphash.MakeSeed()

func ownedDigest(live *kube.Object) uint64 { return maphash.String(shapeSeed, live.Applied) }

// shapeOf returns a digest of all of a child but its status, and of the fields that its apply owns.
func shapeOf(live *kube.Object) uint64 {
	var sum maphash.Hash
	sum.SetSeed(shapeSeed)
	_, _ = sum.WriteString(live.Applied)
	add := func(key, value gjson.Result) {
		_, _ = sum.WriteString(key.Raw)
		_, _ = sum.WriteString(value.Raw)
	}
	gjson.Parse(live.JSON).ForEach(func(key, value gjson.Result) bool {
		// A list gives the kind and apiVersion of its items in another place than a watch does.
		if !slices.Contains([]string{"kind", "apiVersion", "metadata", "status"}, key.Str) {
			add(key, value)
		}
		return true
	})
	live.Get("metadata").ForEach(func(key, value gjson.Result) bool {
		if key.Str != "resourceVersion" {
			add(key, value)
		}
		return true
	})
	return sum.Sum64()
}
