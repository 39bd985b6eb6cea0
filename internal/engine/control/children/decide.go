package children

import "kite/internal/kube"

// An action is what one child needs.
type action int

const (
	// leave is for a child that is as desired, is on its way out, or is held back.
	leave action = iota
	create
	// update applies the manifest to the parent's own child.
	update
	// adopt applies it to an object that is not the parent's yet.
	adopt
	// mark sets just the marks and the owner of a child that is never updated.
	mark
)

// decide compares a desired child with the live one, which may be nil. converged says that
// an earlier pass left this very version as it desired it. The error is a [*ConflictError].
func decide(o owner, d desired, live *kube.Object, converged bool) (action, error) {
	switch {
	case live == nil && d.held:
		return leave, nil
	case live == nil:
		return create, nil
	}
	ours, refusal := o.claim(live)
	switch {
	case refusal != "":
		return leave, &ConflictError{d.String(), refusal}
	case live.Deleting:
		return leave, nil
	case d.policy == UpdateNever && o.hasMarked(live, !d.keep):
		return leave, nil
	case d.policy == UpdateNever:
		return mark, nil
	case !ours:
		return adopt, nil
	case live.Annotation(HashAnnotation) != d.hash:
		return update, nil
	case !converged && drifted(d.JSON, live.Applied):
		return update, nil
	}
	return leave, nil
}
