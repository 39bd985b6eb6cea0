// Package reads runs an object again when something else has changed: what its
// handler read with watch=True ([Tracker]), or what watch_related maps to it ([Mapper]).
package reads

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

// A Tracker knows what the objects of one controller depend on.
type Tracker struct {
	// changed is never called with the lock held.
	changed func(dependent kube.Key, source kube.Ref)
	polls   sync.WaitGroup

	// mu guards the rest, the feeds and the subjects. Methods that need it held end in Locked.
	mu       sync.Mutex
	feeds    map[feedID]*feed
	subjects map[topic]*subject
	topics   map[kube.Key]map[topic]struct{}
	// within counts the running watches that each cover includes.
	within map[feedID]int
	// refused says when a cover failed its guests.
	refused map[feedID]time.Time
	// nameless has the kinds whose server cannot select by name.
	nameless map[string]bool
}

// NewTracker returns a tracker, which must end with [Tracker.Close].
func NewTracker(changed func(dependent kube.Key, source kube.Ref)) *Tracker {
	return &Tracker{
		changed: changed,
		feeds:   map[feedID]*feed{}, subjects: map[topic]*subject{}, topics: map[kube.Key]map[topic]struct{}{},
		within: map[feedID]int{}, refused: map[feedID]time.Time{}, nameless: map[string]bool{},
	}
}

// subscribe makes an object depend on a topic that is no watch. start is called if the topic is new, and returns what stops it.
func (t *Tracker) subscribe(dependent kube.Key, to topic, start func() (stop func())) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.subjects[to] == nil {
		t.feeds[to.home] = &feed{id: to.home, stop: start(), subjects: map[*subject]struct{}{}}
		t.beginLocked(&subject{topic: to, feed: t.feeds[to.home]})
	}
	t.dependLocked(dependent, t.subjects[to])
}

// subscribeToRead is subscribe for the objects of a query, whose labels are the selector: any, or the one with a name.
func (t *Tracker) subscribeToRead(dependent kube.Key, client *kube.Client, q kube.Query, selector labels.Selector, name string) (*subject, error) {
	to := topic{name: strings.Clone(name)}
	to.home = feedID{client: client, kind: extent{}.of(q).String(), extent: extent{strings.Clone(q.Namespace), to.name, selector.String()}}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.nameless[to.home.kind] {
		to.home.name = ""
	}
	if t.subjects[to] == nil {
		id := t.chooseLocked(to.home, selector)
		if t.feeds[id] == nil {
			if err := t.startWatchLocked(id, id.of(q)); err != nil {
				return nil, err
			}
		}
		t.beginLocked(&subject{topic: to, feed: t.feeds[id], selector: selector})
	}
	t.dependLocked(dependent, t.subjects[to])
	return t.subjects[to], nil
}

func (t *Tracker) beginLocked(s *subject) {
	s.dependents = map[kube.Key]struct{}{}
	s.ended, s.end = context.WithCancel(context.Background())
	t.subjects[s.topic] = s
	s.feed.add(s)
}

func (t *Tracker) dependLocked(dependent kube.Key, on *subject) {
	on.dependents[dependent] = struct{}{}
	if t.topics[dependent] == nil {
		t.topics[dependent] = map[topic]struct{}{}
	}
	t.topics[dependent][on.topic] = struct{}{}
}

// settle judges how a subject's watch was found, and reports whether the read can go on with it. If not, it has to subscribe again.
func (t *Tracker) settle(s *subject, problem error) (stands bool) {
	var misled []kube.Key
	t.mu.Lock()
	switch isGuest := s.home != s.feed.id; {
	case s.ended.Err() != nil:
	case isGuest && s.feed.failsGuests(problem):
		misled = t.evictLocked(s.feed)
	case !isGuest && s.home.name != "" && !s.answered && apierrors.IsBadRequest(problem):
		t.nameless[s.home.kind] = true
		t.endLocked(s)
	default:
		s.answered, stands = true, true
	}
	t.mu.Unlock()
	t.run(misled, kube.Ref{})
	return stands
}

// dropLocked ends those of an object's subscriptions that unwanted picks.
func (t *Tracker) dropLocked(dependent kube.Key, unwanted func(topic) bool) {
	for from := range t.topics[dependent] {
		if unwanted(from) {
			t.unsubscribeLocked(dependent, t.subjects[from])
		}
	}
}

// endLocked ends all subscriptions to a subject, and returns who had them.
func (t *Tracker) endLocked(s *subject) []kube.Key {
	dependents := slices.Collect(maps.Keys(s.dependents))
	for _, dependent := range dependents {
		t.unsubscribeLocked(dependent, s)
	}
	return dependents
}

func (t *Tracker) unsubscribeLocked(dependent kube.Key, from *subject) {
	delete(t.topics[dependent], from.topic)
	if len(t.topics[dependent]) == 0 {
		delete(t.topics, dependent)
	}
	delete(from.dependents, dependent)
	if len(from.dependents) > 0 {
		return
	}
	from.end()
	delete(t.subjects, from.topic)
	f := from.feed
	f.remove(from)
	if len(f.subjects) == 0 {
		f.stop()
		t.countLocked(f, -1)
		delete(t.feeds, f.id)
	}
}

// Forget ends all subscriptions of an object.
func (t *Tracker) Forget(dependent kube.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropLocked(dependent, func(topic) bool { return true })
}

// Notify runs each object that has called [Reader.DependOn] with the name.
func (t *Tracker) Notify(name string) {
	var dependents []kube.Key
	t.mu.Lock()
	if s := t.subjects[topic{home: feedID{named: name}}]; s != nil {
		dependents = slices.Collect(maps.Keys(s.dependents))
	}
	t.mu.Unlock()
	t.run(dependents, kube.Ref{})
}

func (t *Tracker) run(dependents []kube.Key, source kube.Ref) {
	for _, dependent := range dependents {
		t.changed(dependent, source)
	}
}

func (t *Tracker) startWatchLocked(id feedID, q kube.Query) error {
	selector, err := labels.Parse(q.Labels)
	if err != nil {
		return err
	}
	f := &feed{id: id, covers: id.covers(selector), subjects: map[*subject]struct{}{}, shelves: map[shelf][]*subject{}}
	of := watches.Selection{Namespaces: []string{q.Namespace}, Labels: q.Labels, Fields: q.Fields, Keep: q.Keep}
	f.watch, err = watches.Start(id.client, q.Resource, of, func(change kube.Change) {
		if change.Initial {
			return
		}
		t.mu.Lock()
		dependents := f.concerned(change)
		t.mu.Unlock()
		t.run(dependents, q.Resource.Ref(change.Key()))
	})
	if err != nil {
		return err
	}
	f.stop = f.watch.Stop
	t.feeds[id] = f
	t.countLocked(f, 1)
	return nil
}

// startPoll runs the topic's dependents once, as soon as arrived returns true.
func (t *Tracker) startPoll(about topic, arrived func(context.Context) bool) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	t.polls.Go(func() {
		if watches.Poll(ctx, watches.KindPause, func() bool { return arrived(ctx) }) != nil {
			return
		}
		var dependents []kube.Key
		t.mu.Lock()
		if s := t.subjects[about]; s != nil {
			dependents = t.endLocked(s)
		}
		t.mu.Unlock()
		t.run(dependents, kube.Ref{})
	})
	return stop
}

// FindOutages runs the objects whose cover is refused, so that they get watches of their own. It also runs those whose
// watch of another cluster has broken, so that they do not go on claiming what they read there. It is to be called now and then.
func (t *Tracker) FindOutages() {
	var affected []kube.Key
	t.mu.Lock()
	maps.DeleteFunc(t.refused, func(_ feedID, at time.Time) bool { return time.Since(at) > refusalMemory })
	for id, f := range t.feeds {
		if f.watch == nil {
			continue
		}
		problem, wasBroken := f.watch.Problem(), f.broken
		if len(f.subjects) > f.residents && f.failsGuests(problem) {
			affected = append(affected, t.evictLocked(f)...)
		}
		f.broken = problem != nil && id.client.Cluster() != ""
		if f.broken && !wasBroken {
			for s := range f.subjects {
				affected = slices.AppendSeq(affected, maps.Keys(s.dependents))
			}
		}
	}
	t.mu.Unlock()
	t.run(affected, kube.Ref{})
}

// Problem returns why a watch of the controller's own cluster is not following the server, or nil.
// A cover that is about to give way to narrower watches does not count.
func (t *Tracker) Problem() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, f := range t.feeds {
		if f.watch == nil || id.client.Cluster() != "" {
			continue
		}
		if problem := f.watch.Problem(); problem != nil && (f.residents > 0 || !f.failsGuests(problem)) {
			return problem
		}
	}
	return nil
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
