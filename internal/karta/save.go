package karta

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/base/jsontree"
)

// maxSaveAttempts bounds the patches of one Save while others keep writing.
const maxSaveAttempts = 5

var uidPath = jsontree.Path{"metadata", "uid"}

// Patch returns the unsaved edits as a JSON patch (RFC 6902), "[]" if there are none.
func (w *Workload) Patch() string {
	return jsontree.EncodePatch(jsontree.Operations(jsontree.Diff(w.saved, w.object)))
}

// guardedPatch is Patch after tests of the uid and of every edited field, or "".
func (w *Workload) guardedPatch() string {
	changes := jsontree.Diff(w.saved, w.object)
	if len(changes) == 0 {
		return ""
	}
	var operations []jsontree.Operation
	if uid := jsontree.Get(w.saved, uidPath...); uid != nil {
		operations = append(operations, jsontree.Test(uidPath, uid))
	}
	operations = append(operations, jsontree.Guards(w.saved, changes)...)
	return jsontree.EncodePatch(append(operations, jsontree.Operations(changes)...))
}

// Remote is a workload's object in the cluster. Both functions return the whole
// object as JSON, and API errors that k8s.io/apimachinery/pkg/api/errors can classify.
type Remote struct {
	// Patch sends a patch of the type application/json-patch+json.
	Patch func(ctx context.Context, patch string) (string, error)
	// Get must ask the API server, not a cache.
	Get func(ctx context.Context) (string, error)
}

// Save writes the edits in one JSON patch and reports whether it wrote. With no
// edits it sends nothing. Afterwards the workload holds the server's object and
// has no edits; if the patch was refused it is as it was.
//
// The patch carries no resourceVersion. It tests the uid, the old value of each
// edited field and the name of each list entry on the way. The server answers a
// failed test as it does an invalid object, so Save then reads the object and
// repeats the edits on it. If that gives another patch (a list entry moved, or
// someone made the map that a key goes into), Save sends that; if not, the
// refusal is returned, without its dumps. The error satisfies errors.IsConflict if the
// object was remade or an edited field now has a different value.
//
// Edits of status are lost where the kind has a status subresource.
func (w *Workload) Save(ctx context.Context, remote Remote) (bool, error) {
	draft := *w
	patch := draft.guardedPatch()
	for attempt := 1; patch != ""; attempt++ {
		if attempt > maxSaveAttempts {
			return false, w.conflict(errors.New("it keeps changing"))
		}
		reply, refusal := remote.Patch(ctx, patch)
		if refusal == nil {
			object, err := jsontree.DecodeMap(reply)
			if err != nil {
				return true, fmt.Errorf("saved object: %w", err)
			}
			w.saved = object
			w.setObject(object)
			return true, draft.checkSuspensionKept(ctx, object)
		}
		if !apierrors.IsInvalid(refusal) && !apierrors.IsConflict(refusal) {
			return false, refusal
		}
		fresh, err := remote.Get(ctx)
		if err != nil {
			return false, fmt.Errorf("%w; reading it again: %w", refusal, err)
		}
		if err := draft.rebase(fresh); err != nil {
			return false, err
		}
		refused := patch
		if patch = draft.guardedPatch(); patch == refused && !apierrors.IsConflict(refusal) {
			return false, draft.explained(refusal)
		}
	}
	*w = draft
	return false, nil
}

// checkSuspensionKept fails if the edits suspend the workload and the stored object is not suspended.
// The server accepts a switch that an older CRD lacks, and drops it.
func (w *Workload) checkSuspensionKept(ctx context.Context, stored jsontree.Value) error {
	suspended := func(object jsontree.Value) bool {
		other := *w
		other.setObject(object)
		is, _ := other.Suspended(ctx) // an expression that fails has suspended nothing
		return is
	}
	if suspended(w.object) && !suspended(w.saved) && !suspended(stored) && ctx.Err() == nil {
		return w.notSuspendable("the server accepted the edit but did not keep it, so the kind's CRD or a webhook does not allow " + w.Patch())
	}
	return nil
}

// rebase repeats the edits on a newer version of the object.
func (w *Workload) rebase(json string) error {
	fresh, err := jsontree.DecodeMap(json)
	if err != nil {
		return fmt.Errorf("current object: %w", err)
	}
	if uid := jsontree.Text(w.saved, uidPath...); uid != "" && uid != jsontree.Text(fresh, uidPath...) {
		return w.conflict(errors.New("it was deleted and made again since it was read"))
	}
	merged, conflicts := jsontree.Merge(w.saved, w.object, fresh)
	if len(conflicts) > 0 {
		return w.conflict(fmt.Errorf("%s was changed since it was read", conflicts[0]))
	}
	w.saved = fresh
	w.setObject(merged)
	return nil
}

func (w *Workload) conflict(cause error) error {
	kind := w.definition.Kind
	return apierrors.NewConflict(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, w.Name(), cause)
}
