package reads

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"

	"kite/internal/kube"
)

// maxMapRetries is a limit because versions pile up behind a function that always fails.
const maxMapRetries = 8

// A Mapping is a version of a related object that has yet to be given to its map function.
type Mapping struct {
	// Related is the place of the object's kind in watch_related.
	Related int
	Object  *kube.Object
}

// A Mapper keeps map functions, which are script code, off the goroutines of the watches.
type Mapper struct {
	queue workqueue.TypedRateLimitingInterface[Mapping]
}

// NewMapper returns a mapper whose retries wait from backoff up to longest. It must end with [Mapper.Close].
func NewMapper(backoff, longest time.Duration) *Mapper {
	delays := workqueue.NewTypedItemExponentialFailureRateLimiter[Mapping](backoff, max(backoff, longest))
	return &Mapper{workqueue.NewTypedRateLimitingQueue(delays)}
}

// Add queues a mapping.
func (m *Mapper) Add(mapping Mapping) { m.queue.Add(mapping) }

// Run gives each mapping to apply, and again if that fails, until the mapper is closed or ctx has ended.
func (m *Mapper) Run(ctx context.Context, apply func(Mapping) error) {
	for {
		mapping, closed := m.queue.Get()
		if closed || ctx.Err() != nil {
			return
		}
		if apply(mapping) != nil && m.queue.NumRequeues(mapping) < maxMapRetries {
			m.queue.AddRateLimited(mapping)
		} else {
			m.queue.Forget(mapping)
		}
		m.queue.Done(mapping)
	}
}

// Close ends Run.
func (m *Mapper) Close() { m.queue.ShutDown() }
