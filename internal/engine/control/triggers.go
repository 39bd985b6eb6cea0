package control

import (
	"cmp"
	"context"
	"time"

	"kite/internal/engine/control/children"
	"kite/internal/engine/control/marks"
	"kite/internal/engine/control/reads"
	"kite/internal/engine/control/schedule"
	"kite/internal/kube"
)

// This file turns the changes of other objects into triggers for the scheduler.

type cause = schedule.Cause[memory]

// A pass takes time for each child. Without a rest, a parent whose children become ready one by one would pay the square of their number.
const (
	restPerChild = time.Millisecond
	longestRest  = 5 * time.Second
)

func (l *loop) childChanged(parent kube.Key, change children.Change) {
	why := cause{Source: change.Child, Known: func(m memory) bool {
		// A handler that reads may have looked at its children before the pass changed them.
		return !m.handlerRead && m.children.Covers(change)
	}}
	if change.OnlyStatus {
		why.Rest = func(m memory) time.Duration { return min(time.Duration(m.children.Len())*restPerChild, longestRest) }
	}
	l.scheduler.Trigger(parent, why)
}

func (l *loop) readChanged(dependent kube.Key, source kube.Ref) {
	why := cause{Source: source}
	if source == l.kinds.primary.Ref(dependent) {
		// The object's own watch reports this too, and tells its own writes from others'.
		why.Known = func(m memory) bool { return !m.readOlderSelf }
	}
	l.scheduler.Trigger(dependent, why)
}

// wakeIfAsked makes a new value of the wake annotation a trigger. As a change it would
// be lost: to the filter, to a script with no handler for updates, or as a handler's own write.
func (l *loop) wakeIfAsked(change kube.Change) {
	if change.Old == nil || change.New == nil {
		return
	}
	value := change.New.Annotation(marks.WakeAnnotation)
	if value != "" && value != change.Old.Annotation(marks.WakeAnnotation) {
		answered := func(m memory) bool { return m.wake == value }
		l.scheduler.Trigger(change.Key(), cause{Source: l.kinds.primary.Ref(change.Key()), Known: answered})
	}
}

func (l *loop) ownedChanged(res *kube.Resource, obj *kube.Object) {
	for _, owner := range obj.Meta("ownerReferences").Array() {
		key := l.kinds.primary.Key(obj.Namespace, owner.Get("name").Str)
		l.scheduler.Trigger(key, cause{Source: res.Ref(obj.Key), OnlyFor: owner.Get("uid").Str})
	}
}

func (l *loop) relatedChanged(related int, obj *kube.Object) {
	// Until the scheduler has started, every object is still to have its first pass.
	if l.scheduler.Started() {
		l.mapper.Add(reads.Mapping{Related: related, Object: obj})
	}
}

// mapRelated calls a map function, and triggers the objects that it names.
func (l *loop) mapRelated(ctx context.Context, m reads.Mapping) error {
	from := l.kinds.related[m.Related]
	var keys []kube.Key
	err := l.recovering(func() (err error) {
		p := &Pass{loop: l, subject: m.Object}
		keys, err = l.spec.Related[m.Related].Map(p.forScript(ctx), m.Object)
		return err
	})
	if err != nil {
		l.log.Error("map function failed", "object", from.Describe(m.Object.Key), "error", err)
		return err
	}
	why := cause{Source: from.Ref(m.Object.Key)}
	for _, key := range keys {
		namespace := cmp.Or(key.Namespace, m.Object.Namespace)
		if namespace == "" && l.kinds.primary.Namespaced {
			// A cluster-scoped object gave a bare name, which counts in every namespace.
			l.scheduler.TriggerNamed(key.Name, why)
		} else {
			l.scheduler.Trigger(l.kinds.primary.Key(namespace, key.Name), why)
		}
	}
	return nil
}
