package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kite/internal/kube"
)

// A Pass is one turn of one object, and the supervisor of its writes. Handlers
// find it in their context. It serves one goroutine.
type Pass struct {
	session *session
	// entry is nil for a call that only maps a related object.
	entry *entry
	job   job

	// object is the latest version of the handled object, own writes included.
	object *kube.Object
	// verified says that the server has confirmed, in this pass, that object is current.
	verified bool
	// outdated says that the server has shown a change that the handler did not see.
	outdated bool
	// unpruned says that some kind could not be looked at.
	unpruned bool
	// statusInDoubt says that a status write failed, and may land all the same.
	statusInDoubt bool
	// handed is the version that a handler was given for a change.
	handed string
	// generation is the one that the handler saw.
	generation int64
	// inHandler tells the script's writes from the engine's.
	inHandler, finalizing bool
	read, setsReady       bool

	own           []ownWrite
	applied       []target
	rewrites      []rewrite
	topics        []string
	watchesItself bool
}

// A target names an object of any kind.
type target struct {
	resource *kube.Resource
	key      kube.Key
}

func (t target) String() string { return t.resource.Describe(t.key) }

func (t target) is(other target) bool {
	return t.key == other.key && t.resource.Is(other.resource.Group, other.resource.Plural)
}

type passKey struct{}

func (p *Pass) attach(ctx context.Context) context.Context {
	return kube.Supervise(context.WithValue(ctx, passKey{}, p), p)
}

// PassOf returns the pass that a context belongs to, or nil.
func PassOf(ctx context.Context) *Pass {
	p, _ := ctx.Value(passKey{}).(*Pass)
	return p
}

// Elsewhere returns a context for calls to another cluster. Its writes still
// need leadership, but it has no pass.
func Elsewhere(ctx context.Context) context.Context {
	p := PassOf(ctx)
	if p == nil {
		return ctx
	}
	return kube.Supervise(context.WithValue(ctx, passKey{}, (*Pass)(nil)), &Pass{session: p.session})
}

func (p *Pass) self() target { return target{p.session.kinds.primary, p.entry.key} }

func (p *Pass) describe() string { return p.self().String() }

// Namespace returns the namespace of the handled object, or the name of a
// Namespace. It is "" for any other cluster-scoped object.
func (p *Pass) Namespace() string {
	if p.object.Namespace == "" && p.object.Get("kind").Str == "Namespace" {
		return p.object.Name
	}
	return p.object.Namespace
}

// Latest returns the newest version known of obj if that is the handled object, else obj.
func (p *Pass) Latest(obj *kube.Object) *kube.Object {
	if p != nil && obj.UID == p.object.UID && !kube.Newer(obj.ResourceVersion, p.object.ResourceVersion) {
		return p.object
	}
	return obj
}

// Source is the name that the controller's events carry.
func (p *Pass) Source() string { return p.session.spec.Name }

// NoteRead records that the handler has read from the cluster. What it returns
// may then depend on the children that this pass is about to write.
func (p *Pass) NoteRead() { p.read = true }

// NoteCondition records that the handler has set a condition of obj itself.
func (p *Pass) NoteCondition(obj *kube.Object, conditionType string) {
	p.setsReady = p.setsReady || obj.UID == p.object.UID && strings.EqualFold(conditionType, readyType)
}

// WarnOnce logs a message unless the controller already has.
func (p *Pass) WarnOnce(message string) { p.session.warnOnce(message) }

// MayWrite implements [kube.Supervisor].
func (p *Pass) MayWrite(w *kube.Write) error {
	s := p.session
	if err := s.clear(); err != nil {
		return err
	}
	if p.inHandler && w.Verb == kube.Apply && w.Manager == s.spec.FieldManager && w.Subresource == "" && !w.DryRun {
		written := target{w.Resource, w.Key}
		if live := s.client.Peek(w.Resource, w.Key); live != nil && live.Label(kube.ControllerLabel) == s.spec.Name && live.Applied != "" {
			return errAppliedChild(written)
		}
		p.applied = append(p.applied, written)
	}
	return nil
}

func errAppliedChild(child target) error {
	return fmt.Errorf("%s is a returned child, and applying it under the same field manager would erase its other fields; change what the handler returns, or pass another field_manager=", child)
}

// Wrote implements [kube.Supervisor].
func (p *Pass) Wrote(w *kube.Write, before, reply *kube.Object) {
	if p.entry == nil || w.Resource.Is("", "events") {
		return
	}
	written := target{w.Resource, w.Key}
	changed := before == nil || before.ResourceVersion != reply.ResourceVersion
	if changed {
		p.rewrites = append(p.rewrites, rewrite{written, w.Subresource == "status", p.inHandler, before, reply})
	}
	if !written.is(p.self()) || w.Verb == kube.Delete || reply.UID != p.object.UID {
		return
	}
	if changed && !slices.ContainsFunc(p.own, func(own ownWrite) bool { return own.resourceVersion == reply.ResourceVersion }) {
		p.own = append(p.own, ownWrite{kube.Write{Verb: w.Verb, Body: w.Body}, strings.Clone(reply.ResourceVersion)})
	}
	if w.Resource.Version == p.session.kinds.primary.Version && (w.Subresource == "" || w.Subresource == "status") {
		p.object, p.verified = reply, true
	}
}
