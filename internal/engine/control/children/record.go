package children

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kite/internal/engine/control/marks"
	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

// kindName is how a parent's record spells a resource. The dot keeps a core
// kind from being taken for another group's.
func kindName(res *kube.Resource) string { return res.Plural + "." + res.Group }

func (k *Keeper) rememberedKinds(parent *kube.Object) []string {
	return strings.FieldsFunc(parent.Annotation(marks.Kinds.Of(k.config.Controller)), func(r rune) bool { return r == ',' })
}

// HasHadChildren reports whether the controller has noted kinds of children on a parent.
func (k *Keeper) HasHadChildren(parent *kube.Object) bool { return len(k.rememberedKinds(parent)) > 0 }

func kindsOf(all []desired) (kinds []string) {
	var last *kube.Resource
	for _, d := range all {
		if d.Resource != last && !slices.Contains(kinds, kindName(d.Resource)) {
			kinds = append(kinds, kindName(d.Resource))
		}
		last = d.Resource
	}
	return kinds
}

func needsFinalizer(all []desired) bool {
	return slices.ContainsFunc(all, func(d desired) bool { return d.bond == remote && !d.Keep })
}

// recordIntent notes on the parent what it takes to find its children, before any is made.
func (f *family) recordIntent(ctx context.Context, all []desired, mayHaveLostRecord bool) error {
	kinds := kindsOf(all)
	if mayHaveLostRecord {
		found, err := f.search.kindsOf(ctx, f.owner.id)
		if err != nil {
			return err
		}
		kinds = append(kinds, found...)
	}
	return f.parent.Update(ctx, func(current *kube.Object) string {
		edit := marks.Editing(current)
		f.recordKinds(edit, append(f.rememberedKinds(current), kinds...))
		if needsFinalizer(all) {
			edit.Finalizer(f.Finalizer(), true)
			edit.RecordSelector(f.config.Controller, f.config.Selector)
		}
		return edit.Patch()
	})
}

// recordResult notes the children that were made once and whether pruning is held, and drops what is no longer needed.
func (f *family) recordResult(ctx context.Context, all []desired, pruned pruning) error {
	name := f.config.Controller
	return f.parent.Update(ctx, func(current *kube.Object) string {
		edit := marks.Editing(current)
		f.recordOnce(edit, current, all)
		if len(pruned.emptiedKinds) > 0 {
			isEmptied := func(kind string) bool { return slices.Contains(pruned.emptiedKinds, kind) }
			f.recordKinds(edit, slices.DeleteFunc(f.rememberedKinds(current), isEmptied))
		}
		// Someone may have allowed the prune since this pass found it held.
		if pruned.held && current.Annotation(marks.Prune.Of(name)) != allowed {
			edit.Annotate(marks.Prune.Of(name), f.brake.heldMark())
		} else if pruned.finished {
			edit.Annotate(marks.Prune.Of(name), "")
		}
		if pruned.finished && !f.report.Incomplete && !needsFinalizer(all) && f.Holds(current) {
			edit.Finalizer(f.Finalizer(), false)
			edit.RecordSelector(name, f.config.Selector)
		}
		for _, retired := range f.retired() {
			edit.Retire(retired)
		}
		return edit.Patch()
	})
}

// retired returns the controllers whose place this one has taken.
func (f *family) retired() []string { return slices.Concat(f.config.Replaces, f.report.Retired) }

func (f *family) recordKinds(edit *marks.Edit, kinds []string) {
	slices.Sort(kinds)
	edit.Annotate(marks.Kinds.Of(f.config.Controller), strings.Join(slices.Compact(kinds), ","))
}

func (f *family) recordOnce(edit *marks.Edit, current *kube.Object, all []desired) {
	f.learnOnce(current)
	if len(f.once) == 0 {
		return
	}
	returned := map[string]bool{}
	for _, d := range all {
		if d.Update == UpdateOnce {
			returned[f.owner.onceID(d)] = true
		}
	}
	f.report.Memo.once = f.once.trimmed(returned)
	edit.Annotate(marks.Once.Of(f.config.Controller), f.report.Memo.once.String())
}

// removedKinds returns the remembered kinds that the server no longer has, and whether
// there is one that it cannot tell about. It asks, since a kind can be newer than this process.
func (f *family) removedKinds(ctx context.Context) (removed []string, unsure bool) {
	for _, kind := range f.rememberedKinds(f.parent.Latest()) {
		_, err := f.config.Client.Resolve(ctx, kind)
		if isRemoved(err) {
			removed = append(removed, kind)
		} else if err != nil {
			unsure = true
		}
	}
	return removed, unsure
}

func isRemoved(err error) bool {
	unknown, ok := errors.AsType[*kube.UnknownKindError](err)
	return ok && unknown.Failing == ""
}

// watchesFor returns the watches of every kind that a parent's children may
// have, in order of name. A remembered kind that the server lacks has no objects.
func (k *Keeper) watchesFor(parent *kube.Object) ([]*watches.Watch, error) {
	remembered := k.rememberedKinds(parent)
	for _, name := range remembered {
		res, err := k.config.Client.Known(name)
		if err != nil {
			continue
		}
		if _, err := k.watches.of(res, false); err != nil {
			return nil, err
		}
	}
	// A watch that cannot start is the trouble only of the parents that need it.
	return slices.DeleteFunc(k.watches.all(), func(w *watches.Watch) bool {
		return !w.Synced() && !slices.Contains(remembered, kindName(w.Resource()))
	}), nil
}

// Warm starts the watches that a parent will need, for a standby. A failure is met again, and reported, by the first pass.
func (k *Keeper) Warm(parent *kube.Object) { _, _ = k.watchesFor(parent) }
