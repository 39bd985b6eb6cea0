package control

import (
	"sync"
	"time"

	"kite/internal/engine/telemetry"
)

// queueGauges adds up the gauges of a controller's queues, of which it has one for each range.
type queueGauges struct {
	mu sync.Mutex
	// all has the latest readings of the queues that are open.
	all map[*queueMeter]queueReadings
}

type queueReadings struct {
	waiting        int
	total, longest time.Duration
}

// A queueMeter is the [schedule.Meter] of one queue.
type queueMeter struct {
	*telemetry.Meter
	gauges *queueGauges
}

func (m *queueMeter) Depth(waiting int) {
	m.update(func(r *queueReadings) { r.waiting = waiting })
}

func (m *queueMeter) Unfinished(total, longest time.Duration) {
	m.update(func(r *queueReadings) { r.total, r.longest = total, longest })
}

func (m *queueMeter) close() { m.update(func(r *queueReadings) { *r = queueReadings{} }) }

func (m *queueMeter) update(change func(*queueReadings)) {
	m.gauges.mu.Lock()
	defer m.gauges.mu.Unlock()
	own := m.gauges.all[m]
	if change(&own); own == (queueReadings{}) {
		delete(m.gauges.all, m)
	} else {
		m.gauges.all[m] = own
	}
	var sum queueReadings
	for _, r := range m.gauges.all {
		sum = queueReadings{sum.waiting + r.waiting, sum.total + r.total, max(sum.longest, r.longest)}
	}
	m.Meter.Depth(sum.waiting)
	m.Meter.Unfinished(sum.total, sum.longest)
}
