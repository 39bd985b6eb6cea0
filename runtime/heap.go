package runtime

import (
	"fmt"
	"math"
	goruntime "runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// defaultHeapLimit applies when GOMEMLIMIT is not set.
const defaultHeapLimit = 1 << 30

// A heapWatch knows how much memory survived the last garbage collection.
// It wakes only after a collection, so an idle process pays nothing.
type heapWatch struct {
	started     sync.Once
	sampling    sync.Mutex // keeps an old sample from replacing a newer one
	live, limit atomic.Uint64
}

var heap heapWatch

// ceiling returns the live heap at which a callback that starts now is
// cancelled. It always leaves some room, so that handlers go on working beside
// a cache that is itself above the limit.
func (w *heapWatch) ceiling() uint64 {
	w.started.Do(w.follow)
	limit := w.limit.Load()
	return max(limit, w.live.Load()+limit/8)
}

// follow samples now and after each collection, which frees its sentinel.
func (w *heapWatch) follow() {
	w.sample()
	goruntime.AddCleanup(new(*int), (*heapWatch).follow, w)
}

func (w *heapWatch) sample() {
	w.sampling.Lock()
	defer w.sampling.Unlock()
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	limit := uint64(defaultHeapLimit)
	if set := samples[1].Value.Uint64(); set != math.MaxInt64 {
		limit = set / 4 * 3
	}
	w.limit.Store(limit)
	w.live.Store(samples[0].Value.Uint64())
}

// reclaim frees what a cancelled callback held, so that the next one does not
// start from a raised ceiling.
func (w *heapWatch) reclaim() {
	goruntime.GC()
	w.sample()
}

type heapError struct{ ceiling uint64 }

func (e heapError) Error() string {
	return fmt.Sprintf("cancelled because the heap grew past %d MiB during this call; if the script needs that much, raise GOMEMLIMIT", e.ceiling>>20)
}
