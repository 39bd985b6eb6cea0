package run

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// PaceCollector sets the garbage collector's pace anew after each collection,
// unless GOGC is set.
//
// Go lets the heap double between collections, because their cost grows with it.
// But cached objects are text, which a collection does not read, so they need no
// such allowance.
func PaceCollector() {
	if os.Getenv("GOGC") == "" {
		repace(0)
	}
}

func repace(current int) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	percent := gcPercent(samples[0].Value.Uint64(), samples[1].Value.Uint64())
	if percent != current {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*int), repace, percent)
}

// gcPercent lets the heap grow by as much of it as holds pointers, within bounds.
func gcPercent(live, scannable uint64) int {
	const leastGrowth, leastPercent, goDefault = 4 << 20, 25, 100
	return int(min(max(100*max(scannable, leastGrowth)/max(live, 1), leastPercent), goDefault))
}
