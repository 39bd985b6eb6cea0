package kube

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// pollInterval is the pause between two lists of a kind that cannot be watched.
const pollInterval = 10 * time.Second

// polledVersions numbers the versions of polled objects to which the server gives none.
var polledVersions atomic.Int64

// A poller stands in for the watch of a kind that has none: it lists again and
// again, and makes events of the differences. It needs no lock, since the informer
// calls list until it succeeds and then watch, which ends only with the cache.
type poller struct {
	cache *Cache
	// shown holds the objects as the informer last got them.
	shown map[Key]*Object
}

func (p *poller) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	objects, resourceVersion, err := p.cache.listObjects(ctx)
	if err != nil {
		return nil, err
	}
	p.shown = nil
	p.advance(objects)
	return informerList(objects, resourceVersion), nil
}

func (p *poller) watch(ctx context.Context, _ metav1.ListOptions) (watch.Interface, error) {
	p.cache.report(nil)
	events := make(chan watch.Event)
	go p.run(ctx, events)
	return watch.NewProxyWatcher(events), nil
}

func (p *poller) run(ctx context.Context, events chan<- watch.Event) {
	for {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
		objects, _, err := p.cache.listObjects(ctx)
		if err != nil {
			continue
		}
		p.cache.report(nil)
		for _, event := range p.advance(objects) {
			select {
			case events <- event:
			case <-ctx.Done():
				return
			}
		}
	}
}

// advance takes in a list, whose objects nobody else has yet, and returns the events that lead to it.
func (p *poller) advance(objects []*Object) (events []watch.Event) {
	before := p.shown
	p.shown = make(map[Key]*Object, len(objects))
	for _, obj := range objects {
		old := before[obj.Key]
		delete(before, obj.Key)
		if old != nil && sameContent(old, obj) {
			p.shown[old.Key] = old
			continue
		}
		if obj.ResourceVersion == "" {
			obj.ResourceVersion = strconv.FormatInt(polledVersions.Add(1), 10)
		}
		p.shown[obj.Key] = obj
		event := watch.Event{Type: watch.Modified, Object: obj}
		if old == nil {
			event.Type = watch.Added
		}
		events = append(events, event)
	}
	for _, key := range slices.SortedFunc(maps.Keys(before), Key.Compare) {
		events = append(events, watch.Event{Type: watch.Deleted, Object: before[key]})
	}
	return events
}
