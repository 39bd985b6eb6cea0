// Package reads runs an object again when something else has changed: what its
// handler read with watch=True ([Tracker]), or what watch_related maps to it ([Mapper]).
package reads

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

// A topic is something that objects depend on.
type topic struct {
	feed feedID
	// name narrows a query to one object; "" stands for all.
	name string
}

// A feedID says where a topic's changes come from. Just one of its strings is set.
type feedID struct {
	// client is the one that watches or polls.
	client *kube.Client
	// query is watched.
	query string
	// missing is a kind or a query that could not be read, and is polled.
	missing string
	// named is announced by [Tracker.Notify].
	named string
}

// A feed runs for as long as one of its topics has a dependent.
type feed struct {
	topics int
	watch  *watches.Watch // nil unless the feed is a query
	stop   func()
	// broken says that a watch of another cluster had a problem at the last look.
	broken bool
}

// A Tracker knows what the objects of one controller depend on.
type Tracker struct {
	// changed is never called with the lock held.
	changed func(dependent kube.Key, source kube.Ref)
	polls   sync.WaitGroup

	// mu guards the rest, and the feeds. Methods that need it held end in Locked.
	mu         sync.Mutex
	feeds      map[feedID]*feed
	dependents map[topic]map[kube.Key]struct{}
	topics     map[kube.Key][]topic
}

// NewTracker returns a tracker, which must end with [Tracker.Close].
func NewTracker(changed func(dependent kube.Key, source kube.Ref)) *Tracker {
	return &Tracker{
		changed:    changed,
		feeds:      map[feedID]*feed{},
		dependents: map[topic]map[kube.Key]struct{}{},
		topics:     map[kube.Key][]topic{},
	}
}

// subscribe makes an object depend on a topic. start is called if the topic's feed is not running.
func (t *Tracker) subscribe(dependent kube.Key, to topic, start func() (*feed, error)) (*watches.Watch, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.feeds[to.feed]
	if f == nil {
		var err error
		if f, err = start(); err != nil {
			return nil, err
		}
		t.feeds[to.feed] = f
	}
	if _, known := t.dependents[to][dependent]; known {
		return f.watch, nil
	}
	to.name = strings.Clone(to.name)
	if t.dependents[to] == nil {
		t.dependents[to] = map[kube.Key]struct{}{}
		f.topics++
	}
	t.dependents[to][dependent] = struct{}{}
	t.topics[dependent] = append(t.topics[dependent], to)
	return f.watch, nil
}

// dropLocked ends those of an object's subscriptions that unwanted picks.
func (t *Tracker) dropLocked(dependent kube.Key, unwanted func(topic) bool) {
	kept := slices.DeleteFunc(t.topics[dependent], func(from topic) bool {
		if !unwanted(from) {
			return false
		}
		t.unsubscribeLocked(dependent, from)
		return true
	})
	if len(kept) == 0 {
		delete(t.topics, dependent)
	} else {
		t.topics[dependent] = kept
	}
}

func (t *Tracker) unsubscribeLocked(dependent kube.Key, from topic) {
	delete(t.dependents[from], dependent)
	if len(t.dependents[from]) > 0 {
		return
	}
	delete(t.dependents, from)
	f := t.feeds[from.feed]
	f.topics--
	if f.topics == 0 {
		f.stop()
		delete(t.feeds, from.feed)
	}
}

// Forget ends all subscriptions of an object.
func (t *Tracker) Forget(dependent kube.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropLocked(dependent, func(topic) bool { return true })
}

// Notify runs each object that has called [Reader.DependOn] with the name.
func (t *Tracker) Notify(name string) { t.announce(topic{feed: feedID{named: name}}, kube.Ref{}) }

func (t *Tracker) announce(about topic, source kube.Ref) {
	t.mu.Lock()
	dependents := slices.Collect(maps.Keys(t.dependents[about]))
	t.mu.Unlock()
	for _, dependent := range dependents {
		t.changed(dependent, source)
	}
}

func (t *Tracker) startWatch(id feedID, q kube.Query) (*feed, error) {
	of := watches.Selection{Namespaces: []string{strings.Clone(q.Namespace)}, Labels: q.Labels, Fields: q.Fields, Keep: q.Keep}
	w, err := watches.Start(id.client, q.Resource, of, func(change kube.Change) {
		if !change.Initial {
			source := q.Resource.Ref(change.Key())
			t.announce(topic{feed: id}, source)
			t.announce(topic{feed: id, name: source.Key.Name}, source)
		}
	})
	if err != nil {
		return nil, err
	}
	return &feed{watch: w, stop: w.Stop}, nil
}

// startPoll runs the topic's dependents once, as soon as arrived returns true.
func (t *Tracker) startPoll(about topic, arrived func(context.Context) bool) *feed {
	ctx, stop := context.WithCancel(context.Background())
	t.polls.Go(func() {
		if watches.Poll(ctx, watches.KindPause, func() bool { return arrived(ctx) }) != nil {
			return
		}
		t.mu.Lock()
		dependents := slices.Collect(maps.Keys(t.dependents[about]))
		for _, dependent := range dependents {
			t.dropLocked(dependent, func(other topic) bool { return other == about })
		}
		t.mu.Unlock()
		for _, dependent := range dependents {
			t.changed(dependent, kube.Ref{})
		}
	})
	return &feed{stop: stop}
}

// FindOutages runs the objects whose watch of another cluster has broken, so that they do not
// go on claiming what they read there. It is to be called now and then.
func (t *Tracker) FindOutages() {
	var affected []topic
	t.mu.Lock()
	for id, f := range t.feeds {
		if f.watch == nil || id.client.Cluster() == "" {
			continue
		}
		wasBroken := f.broken
		if f.broken = f.watch.Problem() != nil; f.broken && !wasBroken {
			affected = append(affected, t.topicsOfLocked(id)...)
		}
	}
	t.mu.Unlock()
	for _, about := range affected {
		t.announce(about, kube.Ref{})
	}
}

func (t *Tracker) topicsOfLocked(id feedID) []topic {
	return slices.DeleteFunc(slices.Collect(maps.Keys(t.dependents)), func(about topic) bool { return about.feed != id })
}

// Watches returns those of the controller's own cluster.
func (t *Tracker) Watches() (all []*watches.Watch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, f := range t.feeds {
		if f.watch != nil && id.client.Cluster() == "" {
			all = append(all, f.watch)
		}
	}
	return all
}

// Close stops all feeds. No pass may be running.
func (t *Tracker) Close() {
	t.mu.Lock()
	for dependent := range t.topics {
		t.dropLocked(dependent, func(topic) bool { return true })
	}
	t.mu.Unlock()
	t.polls.Wait()
}
