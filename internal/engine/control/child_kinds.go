package control

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"kite/internal/kube"
)

// A childKind is the watch of one resource's objects that carry the controller's label.
type childKind struct {
	*watch
	// wanted says that a handler has returned the kind; else it is only remembered.
	wanted bool
}

// kindsAnnotation lists, on a parent, the kinds that its children may have.
// It is written before the children, so that pruning finds them after any restart.
func (s *session) kindsAnnotation() string { return "kite/children." + s.spec.Name }

func (s *session) rememberedKinds(parent *kube.Object) []string {
	return strings.FieldsFunc(parent.Annotation(s.kindsAnnotation()), func(r rune) bool { return r == ',' })
}

// kindName is how the annotation spells a resource. The dot keeps a core kind
// from being taken for another group's.
func kindName(res *kube.Resource) string { return res.Plural + "." + res.Group }

// rememberKinds makes the annotation list what edit makes of its kinds.
func (p *Pass) rememberKinds(ctx context.Context, edit func(kinds []string) []string) error {
	s := p.session
	return p.update(ctx, func(current *kube.Object) string {
		kinds := slices.Compact(slices.Sorted(slices.Values(edit(s.rememberedKinds(current)))))
		return annotationPatch("", current, s.kindsAnnotation(), strings.Join(kinds, ","))
	})
}

// childNamespaces is where the objects that the primary kind owns can be.
func (s *session) childNamespaces() []string {
	if s.kinds.primary.Namespaced {
		return s.spec.Namespaces
	}
	return nil
}

// watchChildren returns the watch of a child kind, starting it if need be.
func (s *session) watchChildren(res *kube.Resource, wanted bool) (*watch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := s.childKinds[res.GroupResource()]
	if kind == nil {
		w, err := startWatch(s.client, res, Selection{Namespaces: s.childNamespaces(), Labels: kube.ControllerLabel + "=" + s.spec.Name}, s.childChanged)
		if err != nil {
			return nil, err
		}
		kind = &childKind{watch: w}
		s.childKinds[res.GroupResource()] = kind
	}
	kind.wanted = kind.wanted || wanted
	return kind.watch, nil
}

// childWatches returns the watches of every kind that the parent's children may
// have, in order of name. A remembered kind that the server lacks has no objects.
func (s *session) childWatches(parent *kube.Object) ([]*watch, error) {
	remembered := s.rememberedKinds(parent)
	for _, name := range remembered {
		if res, err := s.client.Known(name); err == nil {
			if _, err := s.watchChildren(res, false); err != nil {
				return nil, err
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	watches := make([]*watch, 0, len(s.childKinds))
	for kind := range maps.Values(s.childKinds) {
		// A watch that cannot start is the trouble only of the parents that need it.
		if kind.synced() || slices.Contains(remembered, kindName(kind.resource)) {
			watches = append(watches, kind.watch)
		}
	}
	slices.SortFunc(watches, func(a, b *watch) int { return strings.Compare(kindName(a.resource), kindName(b.resource)) })
	return watches, nil
}

// warmChildCaches lets a standby fill the caches that it will need as the leader.
func (s *session) warmChildCaches(ctx context.Context) {
	for _, cache := range s.primary.caches {
		// Any failure here is met again, and reported, by the first pass.
		parents, _ := cache.List(ctx, "")
		for _, parent := range parents {
			_, _ = s.childWatches(parent)
		}
	}
}

// parentID is the value of a child's [kube.ParentAnnotation].
func (s *session) parentID(parent kube.Key) string {
	return s.kinds.primary.String() + "/" + parent.Namespace + "/" + parent.Name
}

func (s *session) childChanged(change kube.Change) {
	if change.Initial {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.unseen, cmp.Or(change.New, change.Old).UID)
	var told *entry
	for _, child := range []*kube.Object{change.New, change.Old} {
		if child == nil {
			continue
		}
		parts := strings.Split(child.Annotation(kube.ParentAnnotation), "/")
		if len(parts) != 3 || parts[0] != s.kinds.primary.String() {
			continue
		}
		if e := s.entries[kube.Key{Namespace: parts[1], Name: parts[2]}]; e != nil && e != told {
			told = e
			s.whenIdle(e, func() {
				if change.New == nil || !e.examined(change.New) {
					s.trigger(e)
				}
			})
		}
	}
}

// examined reports whether the last pass has already taken a child's version into account.
func (m *memory) examined(child *kube.Object) bool {
	return !m.childrenRead && slices.ContainsFunc(m.children, func(memo childMemo) bool {
		return memo.uid == child.UID && !kube.Newer(child.ResourceVersion, memo.resourceVersion)
	})
}

// Children returns the observed children of a parent of the controller's kind:
// those of one resource, or all for nil.
func (p *Pass) Children(ctx context.Context, parent *kube.Object, res *kube.Resource) ([]*kube.Object, error) {
	s := p.session
	p.read = true
	if res != nil {
		w, err := s.watchChildren(res, true)
		if err != nil {
			return nil, err
		}
		return s.childrenIn(ctx, w, parent)
	}
	watches, err := s.childWatches(parent)
	var all []*kube.Object
	for _, w := range watches {
		found, err := s.childrenIn(ctx, w, parent)
		if err != nil && !s.overlooks(w, err) {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, err
}

func (s *session) childrenIn(ctx context.Context, w *watch, parent *kube.Object) ([]*kube.Object, error) {
	found, err := w.owned(ctx, parent.Namespace, s.parentID(parent.Key))
	return slices.DeleteFunc(found, func(child *kube.Object) bool {
		controller := child.Controller()
		return controller.Exists() && controller.Get("uid").Str != parent.UID
	}), err
}
