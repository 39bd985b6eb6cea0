package control

import (
	"container/list"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
)

func newQueue(c *Controller) workqueue.TypedDelayingInterface[*entry] {
	return workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[*entry]{
		Queue: workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[*entry]{Queue: new(lanes), Name: c.title, MetricsProvider: c.meter.Queue()}),
	})
}

const longestBackoff = 5 * time.Minute

// newBackoff doubles each item's delay, and paces all retries together.
func newBackoff[T comparable](first time.Duration) workqueue.TypedRateLimiter[T] {
	return workqueue.NewTypedMaxOfRateLimiter(
		workqueue.NewTypedItemExponentialFailureRateLimiter[T](first, max(first, longestBackoff)),
		&workqueue.TypedBucketRateLimiter[T]{Limiter: rate.NewLimiter(10, 100)},
	)
}

// lanes orders a workqueue: fresh changes go before the backlog of start-up,
// polls and resyncs. The workqueue's lock guards it, and [entry.inBacklog].
type lanes struct {
	urgent, backlog list.List
	overtaken       int
}

// maxOvertakes keeps a steady stream of changes from starving the backlog.
const maxOvertakes = 9

func (l *lanes) Len() int { return l.urgent.Len() + l.backlog.Len() }

func (l *lanes) Push(e *entry) {
	if e.urgent.Load() {
		l.urgent.PushBack(e)
	} else {
		e.inBacklog = l.backlog.PushBack(e)
	}
}

// Touch is called for an entry that is added while it is queued.
func (l *lanes) Touch(e *entry) {
	if e.inBacklog != nil && e.urgent.Load() {
		l.backlog.Remove(e.inBacklog)
		e.inBacklog = nil
		l.urgent.PushBack(e)
	}
}

func (l *lanes) Pop() *entry {
	lane := &l.urgent
	if l.overtaken++; l.urgent.Len() == 0 || l.backlog.Len() > 0 && l.overtaken > maxOvertakes {
		lane, l.overtaken = &l.backlog, 0
	}
	e := lane.Remove(lane.Front()).(*entry)
	e.inBacklog = nil
	return e
}
