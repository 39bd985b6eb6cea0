package children

import "kite/internal/kube"

// Readiness sums up the health of children. It names only the first that is not
// ready, and no counts, so that the condition changes as seldom as it can.
type Readiness struct{ waiting, failed string }

func (r *Readiness) add(child desired, health kube.Health) {
	switch {
	case health.Failure != "" && r.failed == "":
		r.failed = child.String() + " has failed: " + health.Failure
	case !health.Ready && r.waiting == "":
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
	}
	return kube.Condition{Status: "True", Reason: "Reconciled", Message: "all children are ready"}
}
