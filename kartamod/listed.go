package kartamod

import (
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/values/object"
)

// listed is the origin of a workload that karta.list gave. Such a one is decoded only if an
// earlier pass has left no answer. The workload's lock guards it.
type listed struct {
	inventory *live.Inventory
	found     *live.Found
	slot      *slot

	// known is nil until the first read, and recorder then has its lookups.
	known    *answers
	recorder recorder
}

// recall returns the answers that hold for the workload as it was listed.
func (l *listed) recall() *answers {
	if l.known == nil {
		resolver := l.inventory.Options.Resolver
		if l.known = l.slot.Load(); !l.known.hold(l.found, resolver) || l.known.definition.ReadsClock() {
			l.known = &answers{definition: l.found.Kind.Definition, object: l.found.Listed, pods: l.found.Pods}
		}
		l.recorder = recorder{resolver, l.known.lookups}
	}
	return l.known
}

// learn replaces the answers by a copy with one more.
func (l *listed) learn(add func(*answers)) {
	more := *l.recall()
	more.lookups = l.recorder.lookups
	add(&more)
	l.known = &more
	l.slot.Store(l.known)
}

func (l *listed) options() karta.Options {
	l.recall()
	options := l.inventory.Options
	options.Resolver = &l.recorder
	return options
}

func (l *listed) usage() (live.Usage, error) {
	if known := l.recall().usage; known != nil {
		return *known, nil
	}
	inventory := *l.inventory
	inventory.Options = l.options()
	usage, err := inventory.Usage(noDeadline, l.found)
	if err == nil {
		l.learn(func(a *answers) { a.usage = &usage })
	}
	return usage, err
}

// open makes the engine of a listed workload, unless it has one.
func (w *workload) open() error {
	if w.engine != nil {
		return nil
	}
	engine, err := karta.NewWorkload(w.listed.found.Kind.Definition, w.listed.found.Listed.JSON)
	if err != nil {
		return err
	}
	engine.SetOptions(w.listed.options())
	w.engine = engine
	return nil
}

// isAsListed reports whether karta.list gave the workload, and nothing has edited it since.
func (w *workload) isAsListed() bool {
	return w.listed != nil && (w.engine == nil || !w.engine.Touched()) &&
		!slices.ContainsFunc(w.drafts, func(d *draft) bool { return !object.HasJSON(d.dict, d.synced) })
}

// recalled returns a field that needs no engine, or nil.
func (w *workload) recalled(name string) (starlark.Value, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.isAsListed() {
		return nil, nil
	}
	switch known := w.listed.recall(); {
	case name == liveField:
		value, err := w.live()
		return value, withReason(err)
	case name == objectField && known.text != "":
		return w.edit(place{}, known.text), nil
	case known.fields[name] != nil:
		return object.Clone(known.fields[name])
	}
	return nil, nil
}

// remember keeps a field that the engine has just given, if that is plain data.
func (w *workload) remember(name string, value starlark.Value) {
	if w.listed == nil || w.engine.Touched() {
		return
	}
	switch name {
	case liveField, componentsField, templatesField:
	case objectField:
		at := slices.IndexFunc(w.drafts, func(d *draft) bool { return d.dict == value })
		w.listed.learn(func(a *answers) { a.text = w.drafts[at].synced })
	default:
		// Freezing also decodes the copy, so that parallel passes can read it.
		if kept, err := object.Clone(value); err == nil && object.FreezeData(kept) == nil {
			w.listed.learn(func(a *answers) {
				fields := map[string]starlark.Value{name: kept}
				maps.Copy(fields, a.fields)
				a.fields = fields
			})
		}
	}
}
