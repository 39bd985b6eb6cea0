package children

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

func (k *Keeper) rememberedKinds(parent *kube.Object) []string {
	return strings.FieldsFunc(parent.Annotation(kindsAnnotation(k.config.Controller)), func(r rune) bool { return r == ',' })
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

func (f family) rememberKinds(ctx context.Context, all []desired) error {
	return f.editKinds(ctx, func(kinds []string) []string { return append(kinds, kindsOf(all)...) })
}

func (f family) forgetKinds(ctx context.Context, emptied []string) error {
	return f.editKinds(ctx, func(kinds []string) []string {
		return slices.DeleteFunc(kinds, func(kind string) bool { return slices.Contains(emptied, kind) })
	})
}

func (f family) editKinds(ctx context.Context, edit func(kinds []string) []string) error {
	return f.parent.Update(ctx, func(current *kube.Object) string {
		kinds := edit(f.rememberedKinds(current))
		slices.Sort(kinds)
		return AnnotationPatch("", current, kindsAnnotation(f.config.Controller), strings.Join(slices.Compact(kinds), ","))
	})
}

// removedKinds returns the remembered kinds that the server no longer has, and whether
// there is one that it cannot tell about. It asks, since a kind can be newer than this process.
func (f family) removedKinds(ctx context.Context) (removed []string, unsure bool) {
	for _, kind := range f.rememberedKinds(f.parent.Latest()) {
		_, err := f.config.Client.Resolve(ctx, kind)
		if unknown, ok := errors.AsType[*kube.UnknownKindError](err); ok && unknown.Failing == "" {
			removed = append(removed, kind)
		} else if err != nil {
			unsure = true
		}
	}
	return removed, unsure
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
