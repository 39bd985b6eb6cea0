package children

import (
	"kite/internal/engine/control/marks"
	"kite/internal/kube"
)

// An action is what one child needs.
type action int

const (
	// leave is for a child that is as desired, is on its way out, or is held back.
	leave action = iota
	create
	// check asks the server whether an update would change anything.
	check
	// update applies the manifest to the parent's own child.
	update
	// adopt applies it to an object that is not the parent's yet.
	adopt
	// mark sets just the marks and the owner.
	mark
)

// decide compares a desired child with the live one, which may be nil. converged says
// that an earlier pass left it as it is now. The error is an [*Obstacle].
func decide(o owner, d desired, live *kube.Object, converged bool) (action, error) {
	switch {
	case live == nil && d.Held:
		return leave, nil
	case live == nil:
		return create, nil
	}
	ours, refusal := o.claim(live)
	switch {
	case refusal != "":
		return leave, &Obstacle{ReasonConflict, d.String() + " " + refusal}
	case live.Deleting:
		return leave, nil
	case !d.Update.updates():
		return markIfNeeded(o, d, live), nil
	case !ours:
		return adopt, nil
	case live.Annotation(marks.HashAnnotation) != d.hash:
		return update, nil
	case converged:
		return markIfNeeded(o, d, live), nil
	}
	switch driftOf(o.marked(d, d.enforced), live) {
	case certainDrift:
		return update, nil
	case possibleDrift:
		return check, nil
	}
	return markIfNeeded(o, d, live), nil
}

func markIfNeeded(o owner, d desired, live *kube.Object) action {
	if o.markPatch(d, live) == "" {
		return leave
	}
	return mark
}
