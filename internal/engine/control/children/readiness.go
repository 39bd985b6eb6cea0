package children

import (
	"context"
	"strings"

	"kite/internal/kube"
)

// NoChildren is the message of a parent whose handler returned none.
const NoChildren = "there are no children"

// A state is what is known of one child's health.
type state struct {
	kube.Health
	// vanished says that a child that is made once went before it was seen to succeed or fail.
	vanished bool
}

// examine returns the state of a child, which may be nil, and notes it for the next pass.
func (f *family) examine(ctx context.Context, d desired, live *kube.Object) state {
	var health kube.Health
	if live != nil {
		known := f.earlier[live.UID]
		if known.resourceVersion != live.ResourceVersion {
			d.site.watches.expect(d.Resource, live, f.owner.object.Key)
			known = version{uid: strings.Clone(live.UID), resourceVersion: strings.Clone(live.ResourceVersion), shape: shapeOf(live), owned: ownedDigest(live)}
		}
		if !known.health.Ready {
			// Whatever is not ready is judged anew, since the verdict can come from a schema that has changed or could not be read.
			known.health = f.healthOf(ctx, d, live)
		}
		known.enforced, known.once, known.ignores = d.Update.updates(), d.Update == UpdateOnce, len(d.Ignore) > 0
		f.report.Memo.versions = append(f.report.Memo.versions, known)
		health = known.health
	}
	if d.Update == UpdateOnce {
		return f.examineOnce(ctx, d, live, health)
	}
	return state{Health: health}
}

// healthOf takes a child that cannot be judged for not ready, and asks for another pass.
func (f *family) healthOf(ctx context.Context, d desired, live *kube.Object) kube.Health {
	health, err := d.site.client.Health(ctx, d.Resource, live)
	if err != nil && d.Ready == nil && ctx.Err() == nil {
		f.config.WarnOnce("cannot tell whether a child is ready: " + err.Error())
		f.report.Incomplete = true
	}
	health.Failure = strings.Clone(health.Failure) // the memo must not keep the whole object
	return health
}

// Readiness sums up the health of children. It names only the first that is not
// ready, and no counts, so that the condition changes as seldom as it can.
type Readiness struct {
	hasChildren               bool
	waiting, failed, vanished string
}

func (r *Readiness) add(child desired, s state) {
	r.hasChildren = true
	if child.Ready != nil {
		s = state{Health: kube.Health{Ready: *child.Ready}}
	}
	switch {
	case s.Ready:
	case s.Failure != "" && r.failed == "":
		r.failed = child.String() + " has failed: " + s.Failure
	case s.vanished && r.vanished == "":
		r.vanished = child.String() + " was made once, and went before it was seen to be ready; to make it again, give it another name"
	case !s.vanished && r.waiting == "":
		r.waiting = child.String() + " is not ready"
	}
}

// Condition returns the status, reason and message of the parent's Ready.
func (r Readiness) Condition() kube.Condition {
	switch {
	case r.failed != "":
		return kube.Condition{Status: "False", Reason: "ChildFailed", Message: r.failed}
	case r.waiting != "":
		return kube.Condition{Status: "False", Reason: "ChildNotReady", Message: r.waiting}
	case r.vanished != "":
		return kube.Condition{Status: "Unknown", Reason: "ChildGone", Message: r.vanished}
	case !r.hasChildren:
		return kube.Condition{Status: "True", Reason: "Reconciled", Message: NoChildren}
	}
	return kube.Condition{Status: "True", Reason: "Reconciled", Message: "all children are ready"}
}
