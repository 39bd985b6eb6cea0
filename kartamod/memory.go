package kartamod

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/karta"
	"kite/internal/karta/live"
	"kite/internal/kube"
)

// A memory keeps what a controller has read of listed workloads, so that a pass works out
// anew only what has changed. It holds answers and no decoded objects, which are many times larger.
type memory struct {
	mu     sync.Mutex
	lists  map[listKey]*rememberedList
	pruned time.Time
}

// forgetAfter is how long the answers for a list outlive its last call.
const forgetAfter = 30 * time.Minute

// A listKey tells apart the calls of karta.list that are likely to give other workloads.
type listKey struct{ position, namespace, labels string }

type rememberedList struct {
	options karta.Options // with no Resolver
	slots   map[string]*slot
	used    time.Time
}

// A slot has the latest answers about one workload.
type slot = atomic.Pointer[answers]

// slotsFor returns a slot for each workload's UID, and forgets the workloads that the list no longer has.
func (m *memory) slotsFor(key listKey, options karta.Options, workloads []*live.Found) map[string]*slot {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if now.Sub(m.pruned) > forgetAfter {
		maps.DeleteFunc(m.lists, func(_ listKey, list *rememberedList) bool { return now.Sub(list.used) > forgetAfter })
		m.pruned = now
	}
	options.Resolver = nil
	var earlier map[string]*slot
	if list := m.lists[key]; list != nil && reflect.DeepEqual(list.options, options) {
		earlier = list.slots
	}
	slots := make(map[string]*slot, len(workloads))
	for _, found := range workloads {
		uid := found.Listed.UID
		if slots[uid] = earlier[uid]; slots[uid] == nil {
			slots[uid] = new(slot)
		}
	}
	if m.lists == nil {
		m.lists = map[listKey]*rememberedList{}
	}
	m.lists[key] = &rememberedList{options, slots, now}
	return slots
}

// answers are what was read of a workload, with all that it was worked out from. Passes share
// them, so they are replaced and never changed.
type answers struct {
	definition *karta.Definition
	object     *kube.Object
	pods       []*kube.Object
	lookups    []lookup

	// text is the object as the engine spells it, or "".
	text   string
	fields map[string]starlark.Value
	usage  *live.Usage
}

// hold reports whether the answers are also right for found. It repeats their lookups, so
// that the pass depends on the same objects as the one that made them.
func (a *answers) hold(found *live.Found, resolver karta.Resolver) bool {
	same := func(a, b *kube.Object) bool { return a.JSON == b.JSON }
	if a == nil || a.definition != found.Kind.Definition || !same(a.object, found.Listed) {
		return false
	}
	return slices.EqualFunc(a.pods, found.Pods, same) && !slices.ContainsFunc(a.lookups, func(old lookup) bool {
		now, _ := old.ask(noDeadline, resolver)
		return now.failure != old.failure || !slices.Equal(now.objects, old.objects)
	})
}

// A question is for one object, or with no name for all.
type question struct {
	kind            schema.GroupVersionKind
	namespace, name string
}

type lookup struct {
	question
	objects []string
	failure string
}

func (q question) ask(ctx context.Context, resolver karta.Resolver) (_ lookup, err error) {
	result := lookup{question: q, objects: []string{""}}
	if q.name == "" {
		result.objects, err = resolver.List(ctx, q.kind, q.namespace)
	} else {
		result.objects[0], err = resolver.Get(ctx, q.kind, q.namespace, q.name)
	}
	if err != nil {
		result.failure = err.Error()
	}
	return result, err
}

// A recorder is a [karta.Resolver] that notes each lookup.
type recorder struct {
	resolver karta.Resolver
	lookups  []lookup
}

func (r *recorder) ask(ctx context.Context, q question) ([]string, error) {
	result, err := q.ask(ctx, r.resolver)
	// A lookup that fails and later succeeds is noted twice, and so no later pass finds the same.
	if !slices.ContainsFunc(r.lookups, func(old lookup) bool { return old.question == q && old.failure == result.failure }) {
		r.lookups = append(slices.Clip(r.lookups), result)
	}
	return result.objects, err
}

func (r *recorder) Get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (string, error) {
	if name == "" {
		return r.resolver.Get(ctx, kind, namespace, name)
	}
	objects, err := r.ask(ctx, question{kind, namespace, name})
	return objects[0], err
}

func (r *recorder) List(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]string, error) {
	return r.ask(ctx, question{kind, namespace, ""})
}
