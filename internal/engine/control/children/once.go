package children

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// A onceRecord says that a child was made, and how it was last seen.
type onceRecord struct {
	id string
	// outcome is one of the constants below.
	outcome string
}

const (
	made      = "made"
	succeeded = "ready"
	failed    = "failed"
)

// maxFormerOnce is how many children that are no longer returned a parent remembers.
const maxFormerOnce = 1000

// onceRecords are in order of age. They are stored as "id=outcome,id=outcome". No method changes its receiver.
type onceRecords []onceRecord

func parseOnce(text string) (records onceRecords) {
	for entry := range strings.SplitSeq(text, ",") {
		if id, outcome, ok := strings.Cut(entry, "="); ok {
			records = append(records, onceRecord{strings.Clone(id), strings.Clone(outcome)})
		}
	}
	return records
}

func (records onceRecords) String() string {
	entries := make([]string, len(records))
	for i, r := range records {
		entries[i] = r.id + "=" + r.outcome
	}
	return strings.Join(entries, ",")
}

func (records onceRecords) index(id string) int {
	return slices.IndexFunc(records, func(r onceRecord) bool { return r.id == id })
}

func (records onceRecords) with(record onceRecord) onceRecords {
	i := records.index(record.id)
	switch {
	case i < 0:
		return append(slices.Clip(records), record)
	case records[i] == record:
		return records
	}
	changed := slices.Clone(records)
	changed[i] = record
	return changed
}

// trimmed drops the oldest records of children that are not among the desired, down to the limit.
func (records onceRecords) trimmed(desired map[string]bool) onceRecords {
	excess := len(records) - len(desired) - maxFormerOnce
	return slices.DeleteFunc(slices.Clone(records), func(r onceRecord) bool {
		if excess <= 0 || desired[r.id] {
			return false
		}
		excess--
		return true
	})
}

// onceID includes the parent's UID, so that a copy of the parent gets its own children.
func (o owner) onceID(d desired) string {
	sum := sha256.Sum256([]byte(o.object.UID + "/" + kindName(d.Resource) + "/" + d.Key.String() + d.Resource.Cluster))
	return hex.EncodeToString(sum[:6])
}

// learnOnce adds the records on a version of the parent to those that the pass has.
func (f *family) learnOnce(parent *kube.Object) {
	for _, controller := range append([]string{f.config.Controller}, f.retired()...) {
		for _, stored := range parseOnce(parent.Annotation(marks.Once.Of(controller))) {
			if i := f.once.index(stored.id); i < 0 || f.once[i].outcome == made {
				f.once = f.once.with(stored)
			}
		}
	}
}

// wasMade reports whether a child is not to be made again, going by the parent as it is now known.
func (f *family) wasMade(d desired) bool {
	if d.Update != UpdateOnce {
		return false
	}
	id := f.owner.onceID(d)
	if f.once.index(id) < 0 {
		f.learnOnce(f.parent.Latest())
	}
	return f.once.index(id) >= 0
}

// examineOnce records how a child is, and goes by that record when it is gone.
func (f *family) examineOnce(ctx context.Context, d desired, live *kube.Object, health kube.Health) state {
	if !f.wasMade(d) && live == nil {
		return state{}
	}
	record := onceRecord{id: f.owner.onceID(d), outcome: made}
	if live != nil && !live.Deleting {
		f.once = f.once.with(record.judged(health))
		return state{Health: health}
	}

	if i := f.once.index(record.id); i >= 0 {
		record = f.once[i]
	}
	if live == nil {
		live = d.site.watches.takeLastVersion(d.ref())
	}
	if live != nil {
		// A Job can finish and be deleted between two passes.
		record = record.judged(f.healthOf(ctx, d, kube.Parse(rawjson.Delete(live.JSON, "metadata.deletionTimestamp"))))
	}
	f.once = f.once.with(record)
	switch record.outcome {
	case succeeded:
		return state{Health: kube.Health{Ready: true}}
	case failed:
		return state{Health: kube.Health{Failure: "it is gone now, and is not made again under this name"}}
	}
	return state{vanished: true}
}

// judged returns the record with the outcome that a health shows, if it shows one.
func (r onceRecord) judged(health kube.Health) onceRecord {
	switch {
	case health.Ready:
		r.outcome = succeeded
	case health.Failure != "":
		r.outcome = failed
	}
	return r
}
