package k8smod

import (
	"maps"
	"slices"

	"go.starlark.net/syntax"

	"kite/internal/base/trim"
	"kite/internal/kube"
)

// Readings say what a script reads of its objects, by the position of the call that gives them.
// A call that is not among them gets whole objects.
type Readings map[string][]Reading

// A Reading is what a script reads of the objects of some kinds.
type Reading struct {
	// Kinds are as the script spells them. AnyKind says that there may be others.
	Kinds   []string
	AnyKind bool
	Fields  *trim.Fields
}

// keep returns what the call at a position has to get of a kind's objects. That is
// all that the script reads of the kind anywhere, so that its calls can share caches.
func (k *K8s) keep(client *kube.Client, at syntax.Position, res *kube.Resource) *trim.Fields {
	if k.options.Readings == nil {
		return nil
	}
	readings := k.options.Readings()
	if readings[at.String()] == nil {
		return nil
	}
	key := res.GroupResource()
	if known, ok := k.kept.Load(key); ok {
		return known.(*trim.Fields)
	}
	namesIt := func(kind string) bool {
		named, err := client.Known(kind)
		return err == nil && named.Is(res.Group, res.Plural)
	}
	keep := new(trim.Fields)
	for _, position := range slices.Sorted(maps.Keys(readings)) {
		for _, reading := range readings[position] {
			if reading.AnyKind || slices.ContainsFunc(reading.Kinds, namesIt) {
				keep = trim.Union(keep, reading.Fields)
			}
		}
	}
	k.kept.Store(key, keep)
	return keep
}

// keep trims only what a handler reads from its own cluster.
func (r *request) keep(res *kube.Resource) *trim.Fields {
	if !r.pass.Trims() {
		return nil
	}
	return r.module.keep(r.client, r.Position(), res)
}
