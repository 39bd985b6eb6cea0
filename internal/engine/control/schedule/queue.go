package schedule

import (
	"container/heap"
	"container/list"
	"time"

	"golang.org/x/time/rate"

	"kite/internal/kube"
)

// A lane is a priority. A higher one goes first.
type lane int8

const (
	noLane lane = iota
	backlog
	triggered
	own
	laneCount
)

const (
	// maxOvertakes is how often a lane that has work is passed over before it gets a turn.
	maxOvertakes = 9

	// Paced appointments are let in one in each period, after a burst.
	pacePeriod = 100 * time.Millisecond
	paceBurst  = 100
)

// A queue orders slots. One whose time has not come waits among the alarms. Then, if it is
// paced, it is held for its turn. Last it waits in its lane for a worker.
type queue struct {
	alarms    alarms
	held      list.List
	pace      *rate.Limiter
	lanes     [laneCount]list.List
	overtaken [laneCount]int
	meter     Meter
}

// A slot is an entry's place in the queue.
type slot struct {
	key  *kube.Key
	lane lane
	// at is the time of the alarm, if one is set. In a lane it is when the wait began.
	at         time.Time
	pacedUntil time.Time
	// alarm is 1 more than the index among the alarms, or 0 if none is set.
	alarm int
	// element is the place in line, which is a lane or the held slots. Both are nil outside one.
	element *list.Element
	line    *list.List
}

func newQueue(meter Meter) *queue {
	return &queue{pace: rate.NewLimiter(rate.Every(pacePeriod), paceBurst), meter: meter}
}

// waiting counts the slots that only lack a worker.
func (q *queue) waiting() (n int) {
	for i := range q.lanes {
		n += q.lanes[i].Len()
	}
	return n
}

func (q *queue) inLane(s *slot) bool { return s.line != nil && s.line != &q.held }

// put moves a slot to where an appointment wants it. It keeps a place in line that is as good.
func (q *queue) put(s *slot, next appointment, now time.Time) {
	ready := next.lane != noLane && !next.at.After(now)
	switch {
	case ready && q.inLane(s):
		if next.lane > s.lane {
			s.leaveLine()
			s.lane = next.lane
			s.join(&q.lanes[s.lane])
		}
		return
	case ready && s.line == &q.held && s.pacedUntil.Equal(next.pacedUntil):
		return
	}
	q.remove(s)
	s.lane, s.pacedUntil = next.lane, next.pacedUntil
	if ready {
		q.admit(s, now)
	} else if next.lane != noLane {
		q.setAlarm(s, next.at)
	}
}

// admit takes a slot whose time has come.
func (q *queue) admit(s *slot, now time.Time) {
	if s.pacedUntil.After(now) {
		s.join(&q.held)
		q.setAlarm(s, s.pacedUntil)
		return
	}
	s.at = now
	s.join(&q.lanes[s.lane])
	q.meter.Queued()
	q.meter.Depth(q.waiting())
}

func (q *queue) setAlarm(s *slot, at time.Time) {
	s.at = at
	heap.Push(&q.alarms, s)
}

func (q *queue) remove(s *slot) {
	if s.alarm > 0 {
		heap.Remove(&q.alarms, s.alarm-1)
	}
	wasWaiting := q.inLane(s)
	s.leaveLine()
	if wasWaiting {
		q.meter.Depth(q.waiting())
	}
}

// advance moves on the slots whose alarm has rung, and as many held ones as the pace allows.
func (q *queue) advance(now time.Time) {
	for len(q.alarms) > 0 && !q.alarms[0].at.After(now) {
		s := q.alarms[0]
		q.remove(s)
		q.admit(s, now)
	}
	for q.held.Len() > 0 && q.pace.AllowN(now, 1) {
		s := q.held.Front().Value.(*slot)
		q.remove(s)
		s.pacedUntil = time.Time{}
		q.admit(s, now)
	}
}

// nextAlarm returns when advance may next move something, or zero.
func (q *queue) nextAlarm(now time.Time) (at time.Time) {
	if len(q.alarms) > 0 {
		at = q.alarms[0].at
	}
	if turn := now.Add(pacePeriod); q.held.Len() > 0 && turn.Before(at) {
		return turn
	}
	return at
}

// pop takes the first slot of the highest lane that has one, unless a lower lane is owed a turn.
func (q *queue) pop(now time.Time) (key kube.Key, found bool) {
	chosen := noLane
	for l := own; l > noLane; l-- {
		if q.lanes[l].Len() > 0 && (chosen == noLane || q.overtaken[l] >= maxOvertakes) {
			chosen = l
		}
	}
	if chosen == noLane {
		return key, false
	}
	for l := backlog; l < laneCount; l++ {
		if l == chosen || q.lanes[l].Len() == 0 {
			q.overtaken[l] = 0
		} else if l < chosen {
			q.overtaken[l]++
		}
	}
	s := q.lanes[chosen].Front().Value.(*slot)
	q.remove(s)
	q.meter.Waited(now.Sub(s.at))
	return *s.key, true
}

func (s *slot) join(line *list.List) { s.line, s.element = line, line.PushBack(s) }

func (s *slot) leaveLine() {
	if s.line != nil {
		s.line.Remove(s.element)
		s.line, s.element = nil, nil
	}
}

// alarms is a [heap.Interface] with the earliest slot first.
type alarms []*slot

func (a alarms) Len() int           { return len(a) }
func (a alarms) Less(i, j int) bool { return a[i].at.Before(a[j].at) }

func (a alarms) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].alarm, a[j].alarm = i+1, j+1
}

func (a *alarms) Push(item any) {
	s := item.(*slot)
	*a = append(*a, s)
	s.alarm = len(*a)
}

func (a *alarms) Pop() any {
	last := len(*a) - 1
	s := (*a)[last]
	(*a)[last] = nil
	*a = (*a)[:last]
	s.alarm = 0
	return s
}
