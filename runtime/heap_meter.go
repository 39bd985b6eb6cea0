package runtime

import (
	"runtime/metrics"
	"time"

	"go.starlark.net/starlark"
)

const (
	// measureEvery is too short for a script to take more than some megabytes.
	measureEvery = time.Millisecond
	// leastBurst is the allocation between two measurements that counts as a burst.
	leastBurst = 1 << 20
	// For loopSteps after a burst, the meter looks at each step that takes slowStep.
	// Bursts that lie further apart are not taken for the turns of one loop.
	loopSteps = 200
	slowStep  = 20 * time.Microsecond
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

	alertUntil uint64               // a step
	bursts     map[codePlace]bursts // since the meter became alert
}

type codePlace struct {
	file      string
	line, col int32
}

// bursts are the sizes of the last two at one place.
type bursts struct{ before, last uint64 }

func newHeapMeter(ceiling uint64) heapMeter {
	return heapMeter{ceiling: ceiling, liveAtStart: heap.live.Load(), measuredAt: time.Now()}
}

// alert reports whether a burst is so recent that each step needs a check.
func (m *heapMeter) alert(step uint64) bool { return step < m.alertUntil }

// check returns a heapError if the call must end.
func (m *heapMeter) check(thread *starlark.Thread) error {
	period := measureEvery
	if m.alert(thread.Steps) {
		period = slowStep
	}
	var added, withGarbage, next uint64
	if time.Since(m.measuredAt) >= period {
		added, withGarbage = m.measure()
	}
	if added >= leastBurst {
		pos := thread.CallFrame(0).Pos
		next = m.foresee(thread.Steps, codePlace{pos.Filename(), pos.Line, pos.Col}, added)
	}
	// A collection counts as live whatever is allocated while it runs, so it may
	// have counted this call's garbage. One that the call waits for does not.
	suspect := heap.live.Load() > m.ceiling || withGarbage > m.ceiling && m.uncollected > heap.room()
	if suspect {
		heap.collect()
		m.uncollected = 0
	}
	// The earlier turns of a doubling loop add up to the last one, and may not have been freed yet.
	peak := m.liveAtStart + 2*added + next
	switch {
	case suspect && heap.live.Load() > m.ceiling:
		return heapError{ceiling: m.ceiling}
	case next > 0 && peak > m.ceiling:
		return heapError{ceiling: m.ceiling, foreseen: true}
	}
	return nil
}

// measure returns what was allocated since the last measurement, and the heap with its garbage.
func (m *heapMeter) measure() (added, withGarbage uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(samples)
	allocated, withGarbage := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	if m.allocated != 0 {
		added = allocated - m.allocated
	}
	m.allocated = allocated
	m.uncollected += added
	m.measuredAt = time.Now()
	return added, withGarbage
}

// foresee notes a burst. If the bursts at its place have about doubled, or more,
// twice in a row, it returns the size that the next would have, and else 0.
func (m *heapMeter) foresee(step uint64, place codePlace, size uint64) (next uint64) {
	if !m.alert(step) {
		m.bursts = map[codePlace]bursts{}
	}
	m.alertUntil = step + loopSteps
	earlier := m.bursts[place]
	m.bursts[place] = bursts{before: earlier.last, last: size}
	if earlier.before == 0 {
		return 0
	}
	const aboutDouble = 1.75
	factor := min(float64(earlier.last)/float64(earlier.before), float64(size)/float64(earlier.last))
	if factor < aboutDouble {
		return 0
	}
	return uint64(float64(size) * factor)
}
