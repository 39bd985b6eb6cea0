package kartamod

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"kite/internal/karta"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
)

// A draft is a dict that the script was given to edit: a template, or the whole
// object. Its edits reach the engine whenever the workload is next used.
type draft struct {
	place
	dict *object.Dict
	// synced is the dict's text when the engine last had its edits.
	synced string
}

// A place names an instance. The zero value stands for the whole object.
type place struct{ component, id string }

func placeOf(instance *karta.Instance) place { return place{instance.Component.Name, instance.ID} }

// edit returns the dict for the engine's text at a place. That is the same dict
// as before unless something else has changed the text; the older one then keeps
// working, since only its own edits are applied.
func (w *workload) edit(at place, text string) starlark.Value {
	for _, d := range slices.Backward(w.drafts) {
		if d.place == at && (d.synced == text || rawjson.Same(gjson.Parse(d.synced), gjson.Parse(text))) {
			return d.dict
		}
	}
	d := &draft{at, object.DictFromJSON(text), text}
	if w.frozen {
		d.dict.Freeze()
	}
	w.drafts = append(w.drafts, d)
	return d.dict
}

// sync hands the engine all new edits, or none of them.
func (w *workload) sync(ctx context.Context) error {
	edits := make([]karta.Edit, len(w.drafts))
	for i, d := range w.drafts {
		text, err := object.ToJSON(d.dict)
		if err != nil {
			return fmt.Errorf("edited value: %w", err)
		}
		edits[i] = karta.Edit{Component: d.component, Instance: d.id, Before: d.synced, After: text}
	}
	if err := w.engine.Apply(ctx, edits...); err != nil {
		return codedError{err, "NotWritable"}
	}
	for i, d := range w.drafts {
		d.synced = edits[i].After
	}
	return nil
}

// use runs fn on the engine, once it has all edits.
func (w *workload) use(ctx context.Context, fn func() (starlark.Value, error)) (starlark.Value, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.open(); err != nil {
		return nil, err
	}
	if err := w.sync(ctx); err != nil {
		return nil, err
	}
	value, err := fn()
	return value, withReason(err)
}

// change is use for what a frozen workload must refuse.
func (w *workload) change(ctx context.Context, fn func() (starlark.Value, error)) (starlark.Value, error) {
	return w.use(ctx, func() (starlark.Value, error) {
		if w.frozen {
			return nil, errors.New("cannot change a frozen Workload; call karta.workload in the handler")
		}
		return fn()
	})
}

// changeIfEdited is change for a method that gives False for a workload with no edits.
func (w *workload) changeIfEdited(ctx context.Context, fn func() (starlark.Value, error)) (starlark.Value, error) {
	w.mu.Lock()
	needless := !w.frozen && w.isAsListed()
	w.mu.Unlock()
	if needless {
		return starlark.False, nil
	}
	return w.change(ctx, fn)
}

// Held implements object.Holder.
func (w *workload) Held() []starlark.Value {
	w.mu.Lock()
	defer w.mu.Unlock()
	dicts := make([]starlark.Value, len(w.drafts))
	for i, d := range w.drafts {
		dicts[i] = d.dict
	}
	return dicts
}

// Freeze holds no lock while it descends, since a dict may hold the workload.
func (w *workload) Freeze() {
	w.mu.Lock()
	already := w.frozen
	w.frozen = true
	w.mu.Unlock()
	if !already {
		starlark.Tuple(w.Held()).Freeze()
	}
}
