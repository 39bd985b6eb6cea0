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

func needsFinalizer(all []desired) bool {
	return slices.ContainsFunc(all, func(d desired) bool { return d.bond == remote && !d.Keep })
}

// recordIntent notes on the parent what it takes to find its children, before any is made.
func (f *family) recordIntent(ctx context.Context, all []desired, mayHaveLostRecord bool) error {
	kinds := whereaboutsOf(all)
	if mayHaveLostRecord {
		found, err := f.search.kindsOf(ctx, f.owner.id)
		if err != nil {
			return err
		}
		kinds = append(kinds, kindsAt(place{}, found)...)
	}
	return f.parent.Update(ctx, func(current *kube.Object) string {
		edit := marks.Editing(current)
		record := append(f.recordOrMemory(current), kinds...)
		f.recordKinds(edit, append(record, f.unrecordedKinds(ctx, record)...))
		if needsFinalizer(all) {
			edit.Finalizer(f.Finalizer(), true)
			edit.RecordSelector(f.config.Controller, f.config.Selector)
		}
		return edit.Patch()
	})
}

// recordOrMemory stands in for a record that was erased since this process last saw it.
func (f *family) recordOrMemory(current *kube.Object) []whereabouts {
	if record := f.recordOf(current); len(record) > 0 {
		return record
	}
	return parseRecord(f.report.Memo.kinds)
}

// unrecordedKinds returns those of which the caches show children that a record leaves out. It has to have them:
//  1. Someone replaces the parent, which erases the record and drops a kind of child.
//  2. A pass records the kinds that are returned now, and kite is killed before it prunes.
//  3. The next process finds a record, and trusts it.
func (f *family) unrecordedKinds(ctx context.Context, record []whereabouts) (missing []whereabouts) {
	for _, w := range f.home.watches.all() {
		kind := whereabouts{kind: kindName(w.Resource())}
		if slices.Contains(record, kind) || !w.Synced() {
			continue
		}
		children, _ := f.listIn(ctx, f.home, w, f.owner.object) // pruning meets a failure again
		if slices.ContainsFunc(children, func(child *kube.Object) bool { return !child.Deleting && f.owner.mayDelete(child) }) {
			missing = append(missing, kind)
		}
	}
	return missing
}

// recordResult notes the children that were made once and whether pruning is held, and drops what is no longer needed.
func (f *family) recordResult(ctx context.Context, all []desired, pruned pruning) error {
	name := f.config.Controller
	return f.parent.Update(ctx, func(current *kube.Object) string {
		edit := marks.Editing(current)
		f.recordOnce(edit, current, all)
		if len(pruned.emptiedKinds) > 0 {
			f.forgetKinds(edit, current, pruned.emptiedKinds)
		}
		// Someone may have allowed the prune since this pass found it held.
		if pruned.held && current.Annotation(marks.Prune.Of(name)) != allowed {
			edit.Annotate(marks.Prune.Of(name), f.brake.heldMark())
		} else if pruned.finished {
			edit.Annotate(marks.Prune.Of(name), "")
		}
		if pruned.finished && !f.report.Incomplete && !needsFinalizer(all) && f.Holds(current) && !f.isBlindToSome(current) {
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

func (f *family) recordKinds(edit *marks.Edit, record []whereabouts) {
	f.report.Memo.kinds = shared(record)
	edit.Annotate(marks.Kinds.Of(f.config.Controller), f.report.Memo.kinds)
}

// forgetKinds drops entries of the record, and with the last of a cluster the leave to give that up.
func (f *family) forgetKinds(edit *marks.Edit, current *kube.Object, emptied []whereabouts) {
	record := slices.DeleteFunc(f.recordOrMemory(current), func(entry whereabouts) bool { return slices.Contains(emptied, entry) })
	f.recordKinds(edit, record)
	abandoned := slices.DeleteFunc(f.abandonedBy(current), func(server string) bool {
		return !slices.ContainsFunc(record, func(entry whereabouts) bool { return entry.server == server })
	})
	edit.Annotate(marks.Abandon.Of(f.config.Controller), strings.Join(abandoned, ","))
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

// removedKinds returns the remembered kinds that a server no longer has, and why it cannot
// tell about some other. It asks, since a kind can be newer than this process.
func (f *family) removedKinds(ctx context.Context, s *site) (removed []string, doubt error) {
	for _, kind := range f.rememberedKinds(f.parent.Latest(), s.place) {
		_, err := s.client.Resolve(ctx, kind)
		if isRemoved(err) {
			removed = append(removed, kind)
		} else if err != nil {
			doubt = err
		}
	}
	return removed, doubt
}

func isRemoved(err error) bool {
	unknown, ok := errors.AsType[*kube.UnknownKindError](err)
	return ok && unknown.Failing == ""
}

// watchesFor returns the watches of every kind that a parent's children at a site
// may have, in order of name. A remembered kind that the server lacks has no objects.
func (k *Keeper) watchesFor(s *site, parent *kube.Object) ([]*watches.Watch, error) {
	remembered := k.rememberedKinds(parent, s.place)
	for _, name := range remembered {
		res, err := s.client.Known(name)
		if err != nil {
			continue
		}
		if _, err := s.watches.of(res, false); err != nil {
			return nil, err
		}
	}
	// A watch that cannot start is the trouble only of the parents that need it.
	return slices.DeleteFunc(s.watches.all(), func(w *watches.Watch) bool {
		usable := w.Synced() && s.doubt(w) == nil
		return !usable && !slices.Contains(remembered, kindName(w.Resource()))
	}), nil
}

// Warm starts the watches that a parent will need, for a standby. A failure is met again, and reported, by the first pass.
func (k *Keeper) Warm(parent *kube.Object) { _, _ = k.watchesFor(k.home, parent) }
