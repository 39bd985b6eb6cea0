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

// room is what a script may add to a heap that caches have already filled.
func (w *heapWatch) room() uint64 { return w.limit.Load() / 8 }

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

// collect brings live up to date.
func (w *heapWatch) collect() {
	goruntime.GC()
	w.sample()
}

type heapError struct {
	ceiling uint64
	// foreseen says that the call was ended before the step that would have passed the ceiling.
	foreseen bool
}

func (e heapError) Error() string {
	grew := "grew"
	if e.foreseen {
		grew = "kept doubling, and was about to grow"
	}
	return fmt.Sprintf("cancelled because the heap %s past %d MiB during this call; if the script needs that much, raise GOMEMLIMIT",
		grew, e.ceiling>>20)
}
