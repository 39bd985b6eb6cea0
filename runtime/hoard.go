package runtime

import (
	"fmt"
	"sync"
	"sync/atomic"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
)

// A hoard knows how much the values that callbacks can reach have grown since the
// first call. That tells a heap that a script has filled from one that caches have.
type hoard struct {
	mu        sync.Mutex
	least     uint64 // the smallest size so far
	size      uint64
	weighed   bool
	weighedAt uint64 // the live heap then

	// overflow is the growth while it leaves calls no room, and else 0.
	overflow atomic.Uint64
}

// heapCeiling returns the live heap at which a callback that starts now is
// cancelled. Handlers go on working beside a cache that is itself above the limit:
// the ceiling leaves them some room, less what they have kept in the globals.
// The caller is a callback that the gate has admitted.
func (h *Host) heapCeiling() uint64 {
	heap.started.Do(heap.follow)
	live, limit, room := heap.live.Load(), heap.limit.Load(), heap.room()
	growth := h.hoard.growth(h.gate.callbacks, live, live+room > limit)
	ceiling := max(limit, live-min(growth, live)+room)
	if live > ceiling {
		h.hoard.overflow.Store(growth)
	} else {
		h.hoard.overflow.Store(0)
	}
	return ceiling
}

// growth weighs the values at the first call. As that costs about as much as a
// collection, it does so again only when memory is tight, once for each collection.
func (h *hoard) growth(roots []starlark.Value, live uint64, tight bool) uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.weighed && (!tight || live == h.weighedAt) {
		return h.size - h.least
	}
	h.size = object.Size(roots...)
	if !h.weighed || h.size < h.least {
		h.least = h.size
	}
	h.weighed, h.weighedAt = true, live
	return h.size - h.least
}

func (h *hoard) problem() error {
	growth := h.overflow.Load()
	if growth == 0 || heap.live.Load() <= heap.limit.Load() {
		return nil
	}
	return fmt.Errorf("the script's globals have grown by about %d MiB, which leaves handlers no memory", growth>>20)
}

// Stored lets object.Size see into a shared dict.
func (d *sharedDict) Stored() []starlark.Tuple { return d.Items() }
