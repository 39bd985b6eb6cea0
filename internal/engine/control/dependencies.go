package control

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kite/internal/kube"
)

// A readWatch is a cache that handlers' reads have started. It stops when no
// object depends on it any more.
type readWatch struct {
	*watch
	topics int
}

// DependOn runs the object again when [Manager.Notify] is called with the topic.
// It holds until a later pass succeeds without asking for it.
func (p *Pass) DependOn(topic string) {
	p.session.mu.Lock()
	defer p.session.mu.Unlock()
	p.dependLocked(topic)
}

func (p *Pass) dependLocked(topic string) {
	if p.entry == nil || p.job.departed != nil || slices.Contains(p.topics, topic) {
		return
	}
	// The entry takes the topic at once, so that no change after the read is missed.
	p.topics = append(p.topics, topic)
	p.session.subscribe(p.entry, topic)
}

// nameSeparator joins a query and a name into a topic.
const nameSeparator = "\x00"

// Watch returns a filled cache for the query, and runs the object again when an
// object in it changes: any, or the one with the given name. A pass that handles
// no existing object gets nil.
func (p *Pass) Watch(ctx context.Context, q kube.Query, name string) (*kube.Cache, error) {
	s := p.session
	if p.entry == nil {
		return nil, errors.New("watch=True works only in a handler, not in a map function")
	}
	if p.job.departed != nil {
		return nil, nil
	}
	w, err := s.startRead(p, q, name)
	if err != nil {
		return nil, err
	}
	if q.Resource.Is(s.kinds.primary.Group, s.kinds.primary.Plural) && (name == "" || name == p.object.Name) {
		p.watchesItself = true
	}
	return w.cacheOf(ctx, q.Namespace)
}

func (s *session) startRead(p *Pass, q kube.Query, name string) (*watch, error) {
	id := q.String()
	s.mu.Lock()
	defer s.mu.Unlock()
	read := s.reads[id]
	if read == nil {
		isPrimary := q.Resource.Is(s.kinds.primary.Group, s.kinds.primary.Plural)
		w, err := startWatch(s.client, q.Resource, Selection{Namespaces: []string{strings.Clone(q.Namespace)}, Labels: q.Labels, Fields: q.Fields}, func(change kube.Change) {
			if change.Initial {
				return
			}
			key := change.Key()
			var except *kube.Key
			if isPrimary {
				except = &key // its own watch tells its own writes from others'
			}
			s.notify(id+nameSeparator, except)
			s.notify(id+nameSeparator+key.Name, except)
		})
		if err != nil {
			return nil, err
		}
		read = &readWatch{watch: w}
		s.reads[id] = read
	}
	p.dependLocked(id + nameSeparator + name)
	return read.watch, nil
}

func (s *session) notify(topic string, except *kube.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for e := range s.dependents[topic] {
		if except == nil || e.key != *except {
			s.triggerKey(e.key)
		}
	}
}

func (s *session) subscribe(e *entry, topic string) {
	dependents := s.dependents[topic]
	if dependents == nil {
		dependents = map[*entry]struct{}{}
		s.dependents[topic] = dependents
		if read, _ := s.readOf(topic); read != nil {
			read.topics++
		}
	}
	if _, known := dependents[e]; !known {
		dependents[e] = struct{}{}
		e.topics = append(e.topics, topic)
	}
}

// setTopics drops the entry's subscriptions other than the given ones.
func (s *session) setTopics(e *entry, topics []string) {
	for _, topic := range e.topics {
		if slices.Contains(topics, topic) {
			continue
		}
		if delete(s.dependents[topic], e); len(s.dependents[topic]) > 0 {
			continue
		}
		delete(s.dependents, topic)
		if read, id := s.readOf(topic); read != nil {
			if read.topics--; read.topics == 0 {
				read.stop()
				delete(s.reads, id)
			}
		}
	}
	e.topics = topics
}

func (s *session) readOf(topic string) (_ *readWatch, id string) {
	id, _, _ = strings.Cut(topic, nameSeparator)
	return s.reads[id], id
}
