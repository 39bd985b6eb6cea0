package kube

import (
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"kite/internal/base/trim"
	"kite/internal/kube/rawjson"
)

// alwaysKept is what kite itself reads of any object: what names it, selects it, owns it and holds it, and kite's marks.
var alwaysKept = func() *trim.Fields {
	whole := &trim.Fields{Whole: true}
	metadata := &trim.Fields{Named: map[string]*trim.Fields{"annotations": {Prefix: "kite/"}}}
	for _, name := range []string{
		"name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp",
		"deletionTimestamp", "deletionGracePeriodSeconds", "finalizers", "labels", "ownerReferences",
	} {
		metadata.Named[name] = whole
	}
	return &trim.Fields{Named: map[string]*trim.Fields{"apiVersion": whole, "kind": whole, "metadata": metadata}}
}()

// WithContentDigest returns keep with what it takes to tell a change of the status from one of the other content.
func WithContentDigest(keep *trim.Fields) *trim.Fields {
	return trim.Union(keep, trim.At(new(trim.Fields), "status"))
}

// keeping returns what the objects of a query hold, which is at least what it asks for.
func (c *Client) keeping(q Query) *trim.Fields {
	switch {
	case q.Keep.IsWhole():
		return q.Keep
	case !q.Resource.offers("watch"):
		// A poller compares whole objects.
		return nil
	}
	keep := trim.Union(q.Keep, alwaysKept)
	if keep.Each != nil || len(keep.Named) > len(alwaysKept.Named) {
		return WithContentDigest(keep)
	}
	keep.Unseen = true
	return keep
}

// metadataSuffices reports whether the server can leave out all else.
func metadataSuffices(keep *trim.Fields) bool { return keep != nil && keep.Unseen }

// A workbench has the buffers in which an object is trimmed.
type workbench struct{ whole, kept []byte }

var workbenches = sync.Pool{New: func() any { return new(workbench) }}

// parseKept is parse for an object that may be trimmed.
func parseKept(text string, res *Resource, keep *trim.Fields) *Object {
	if keep.IsWhole() {
		return parse(text, res)
	}
	bench := workbenches.Get().(*workbench)
	defer workbenches.Put(bench)
	if metadataSuffices(keep) {
		// The server calls such an object a PartialObjectMetadata.
		text = `{"metadata":` + gjson.Get(text, "metadata").Raw + "}"
	}
	bench.whole = bench.whole[:0]
	for _, piece := range layOut(text, nil).pieces {
		bench.whole = append(bench.whole, piece...)
	}
	bench.kept = keep.Append(bench.kept[:0], borrow(bench.whole))
	// The kind is looked for last, in the shortest text.
	if head := missingHead(borrow(bench.kept), res); head != "" {
		return trimmedObject(head+string(bench.kept[1:]), keep)
	}
	return trimmedObject(string(bench.kept), keep)
}

func trimmedObject(text string, keep *trim.Fields) *Object {
	o := &Object{JSON: text, Kept: keep, metadata: gjson.Get(text, "metadata").Raw}
	o.readMetadata()
	return o
}

// Alike returns two versions of an object in a form in which they can be compared. If one is trimmed, so is the other.
func Alike(a, b *Object) (_, _ *Object) {
	switch {
	case a.Kept == nil && b.Kept != nil:
		a = trimmedObject(string(b.Kept.Append(nil, a.JSON)), b.Kept)
	case a.Kept != nil && b.Kept == nil:
		b = trimmedObject(string(a.Kept.Append(nil, b.JSON)), a.Kept)
	}
	return a, b
}

// HasWhole reports whether the object has all that the server has of a top-level field.
func (o *Object) HasWhole(field string) bool {
	return o.Kept.IsWhole() || o.Kept.Covers(trim.At(&trim.Fields{Whole: true}, field))
}

// differences returns the paths at which two alike versions differ, and those of the mappings whose cut members do.
func differences(before, after *Object) (changed, hidden []rawjson.Path) {
	for _, path := range rawjson.Differences(gjson.Parse(before.JSON), gjson.Parse(after.JSON)) {
		isCounter := len(path) == 2 && path[0] == "metadata" && (path[1] == "resourceVersion" || path[1] == "generation")
		switch cut := slices.Index(path, trim.CutKey); {
		case isCounter, slices.Contains(path, trim.AbsentKey):
		case cut >= 0:
			hidden = append(hidden, path[:cut])
		default:
			changed = append(changed, path)
		}
	}
	if metadataSuffices(after.Kept) && len(changed)+len(hidden) == 0 && before.ResourceVersion != after.ResourceVersion {
		hidden = []rawjson.Path{nil}
	}
	return changed, hidden
}

// Changes lists the paths at which two versions of an object differ, leaving out
// the server's counters. A change of what was cut counts as one of the mapping that had it.
func Changes(before, after *Object) []rawjson.Path {
	return slices.Concat(differences(Alike(before, after)))
}
