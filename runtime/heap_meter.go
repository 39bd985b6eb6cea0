package runtime

import (
	"runtime/metrics"
	"time"
)

const (
	// measureEvery is too short for a script to take more than some megabytes.
	measureEvery = time.Millisecond
	// leastBurst is the allocation between two measurements that counts as a burst.
	leastBurst = 1 << 20
	// Bursts that lie more than loopSteps apart are not taken for the turns of one loop.
	loopSteps = 200
)

// A heapMeter holds one call to its ceiling.
//
// The live heap alone comes too late: it is known only after a collection, and a
// loop can multiply the heap while one runs. So the meter also asks what has been
// allocated. That is costly, but large allocations take time, and the clock is cheap.
type heapMeter struct {
	ceiling     uint64
	liveAtStart uint64
	measuredAt  time.Time

	allocated   uint64 // by the whole process, at the last measurement
	uncollected uint64 // allocated during this call, since the meter last asked for a collection

	lastBurst, burstBefore uint64
	burstStep              uint64 // the step of the last burst
}

func newHeapMeter(ceiling uint64) heapMeter {
	return heapMeter{ceiling: ceiling, liveAtStart: heap.live.Load(), measuredAt: time.Now()}
}

// sawBurst reports whether the call allocates so fast that each step needs a check.
func (m *heapMeter) sawBurst() bool { return m.burstStep != 0 }

// check returns a heapError if the call must end.
func (m *heapMeter) check(step uint64) error {
	if time.Since(m.measuredAt) >= measureEvery {
		added := m.measure()
		next := m.foresee(step, added)
		if next > 0 && m.liveAtStart+added+next > m.ceiling {
			return heapError{ceiling: m.ceiling, foreseen: true}
		}
	}
	if heap.live.Load() > m.ceiling {
		return heapError{ceiling: m.ceiling}
	}
	return nil
}

// measure collects garbage if the call may have passed its ceiling. It returns
// what was allocated since the last measurement.
func (m *heapMeter) measure() (added uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(samples)
	allocated, withGarbage := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	if m.allocated != 0 {
		added = allocated - m.allocated
	}
	m.allocated = allocated
	m.uncollected += added
	if withGarbage > m.ceiling && m.uncollected > heap.room() {
		heap.collect()
		m.uncollected = 0
	}
	m.measuredAt = time.Now()
	return added
}

// foresee notes an allocation. If it is the third in a row to about double, or
// more, it returns the size that the next would have, and else 0.
func (m *heapMeter) foresee(step, added uint64) (next uint64) {
	if added < leastBurst {
		return 0
	}
	if step-m.burstStep > loopSteps {
		m.burstBefore, m.lastBurst = 0, 0
	}
	first, second := m.burstBefore, m.lastBurst
	m.burstBefore, m.lastBurst = second, added
	m.burstStep = step
	if first == 0 {
		return 0
	}
	const aboutDouble = 1.75
	factor := min(float64(second)/float64(first), float64(added)/float64(second))
	if factor < aboutDouble {
		return 0
	}
	return uint64(float64(added) * factor)
}
