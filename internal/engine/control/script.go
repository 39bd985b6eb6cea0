package control

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"kite/internal/engine/control/children"
	"kite/internal/engine/control/reads"
	"kite/internal/kube"
)

// scriptNotes is what the script's calls tell a pass. Only this file writes it.
type scriptNotes struct {
	reader reads.Reader
	// read says that the handler has read from the cluster.
	read bool
	// watchesItself says that one of its watched reads can include its own object.
	watchesItself bool
	// readOlderSelf says that such a read was behind the version that the handler was given.
	readOlderSelf bool
	setsReady     bool
	// applied lists what it has applied under the children's field manager.
	applied []kube.Ref
}

type passKey struct{}

// forScript returns the context for a call of script code.
func (p *Pass) forScript(ctx context.Context) context.Context {
	return kube.Supervise(context.WithValue(ctx, passKey{}, p), scriptSupervisor{p})
}

// PassOf returns the pass that a context belongs to, or nil.
func PassOf(ctx context.Context) *Pass {
	p, _ := ctx.Value(passKey{}).(*Pass)
	return p
}

// Elsewhere returns a context for calls to another cluster. Its writes still
// need leadership, but it has no pass; see [Pass.WatchWith] for its reads.
func Elsewhere(ctx context.Context) context.Context {
	p := PassOf(ctx)
	if p == nil {
		return ctx
	}
	return kube.Supervise(context.WithValue(ctx, passKey{}, (*Pass)(nil)), remoteSupervisor{p})
}

// Namespace returns the namespace of the handled object, or the name of a
// Namespace. It is "" for any other cluster-scoped object.
func (p *Pass) Namespace() string { return children.DefaultNamespace(p.subject) }

// Latest returns the newest version known of obj if that is the handled object, else obj.
func (p *Pass) Latest(obj *kube.Object) *kube.Object {
	if p != nil && p.handles(obj) && !kube.Newer(obj.ResourceVersion, p.parent.Latest().ResourceVersion) {
		return p.parent.Latest()
	}
	return obj
}

func (p *Pass) handles(obj *kube.Object) bool {
	return p.parent != nil && obj.UID != "" && obj.UID == p.subject.UID
}

// Source is the name that the controller's events carry.
func (p *Pass) Source() string { return p.loop.spec.Name }

// WarnOnce logs a message unless the controller already has.
func (p *Pass) WarnOnce(message string) { p.loop.warnOnce(message) }

// NoteRead records that the handler has read from the cluster. What it returns
// may then depend on the children that this pass is about to write.
func (p *Pass) NoteRead() { p.script.read = true }

// NoteCondition records that the handler has set a condition of obj itself.
func (p *Pass) NoteCondition(obj *kube.Object, conditionType string) {
	if p.handles(obj) && strings.EqualFold(conditionType, readyType) {
		p.script.setsReady = true
	}
}

// noteApply refuses an apply of the script's that would erase a child's fields.
func (p *Pass) noteApply(w *kube.Write) error {
	if err := p.loop.children.CheckApply(w.Resource, w.Key); err != nil {
		return err
	}
	p.script.applied = append(p.script.applied, w.Resource.Ref(w.Key))
	return nil
}

// SeesChildrenOf reports whether [Pass.Children] can answer for an object.
func (p *Pass) SeesChildrenOf(res *kube.Resource, parent *kube.Object) bool {
	return p.loop.children.Sees(res, parent)
}

// Children returns the observed children of a parent: those of one resource, or all for nil.
func (p *Pass) Children(ctx context.Context, parent *kube.Object, res *kube.Resource) ([]*kube.Object, error) {
	p.NoteRead()
	return p.loop.children.List(ctx, parent, res)
}

// canRunAgain is false for a map function, and for an object that has departed.
func (p *Pass) canRunAgain() bool { return p.parent != nil && p.job.Departed == nil }

// DependOn runs the object again when [Manager.Notify] is called with the topic.
// Like all dependencies, it holds until a later pass succeeds without asking for it.
func (p *Pass) DependOn(topic string) {
	if p.canRunAgain() {
		p.script.reader.DependOn(topic)
	}
}

// AwaitKind runs the object again when a kind arrives, if err says that it is missing.
func (p *Pass) AwaitKind(err error) {
	if p != nil {
		p.AwaitKindWith(p.loop.client, err)
	}
}

// AwaitKindWith is AwaitKind for any cluster.
func (p *Pass) AwaitKindWith(client *kube.Client, err error) {
	if p != nil && p.canRunAgain() {
		p.script.reader.AwaitKind(client, err)
	}
}

// Watch runs the object again when an object of the query changes: any, or the one with the
// given name. The read must come from the view that it returns or, for nil, from the server.
func (p *Pass) Watch(ctx context.Context, q kube.Query, name string) (*kube.View, error) {
	return p.WatchWith(ctx, p.loop.client, q, name)
}

// WatchWith is Watch for any cluster.
func (p *Pass) WatchWith(ctx context.Context, client *kube.Client, q kube.Query, name string) (*kube.View, error) {
	if p.parent == nil {
		return nil, errors.New("watch=True works only in a handler, not in a map function")
	}
	if !p.canRunAgain() {
		return nil, nil
	}
	view, err := p.script.reader.Watch(ctx, client, q, name)
	self := p.parent.Latest()
	inReach := (name == "" || name == self.Name) && (q.Namespace == "" || q.Namespace == self.Namespace)
	if !inReach || q.Resource.Ref(self.Key) != p.loop.kinds.primary.Ref(self.Key) {
		return view, err
	}
	p.script.watchesItself = true
	if view != nil && lags(ctx, view, q, self) {
		p.script.readOlderSelf = true
	}
	return view, err
}

// lags reports whether the view of a query may have yet to show a version.
func lags(ctx context.Context, view *kube.View, q kube.Query, version *kube.Object) bool {
	shown, err := view.Get(ctx, version.Key)
	switch {
	case err != nil:
		return true
	case shown != nil:
		return kube.Newer(version.ResourceVersion, shown.ResourceVersion)
	}
	selector, err := labels.Parse(q.Labels)
	return err != nil || version.Matches(selector)
}
