package children

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// The reasons of an [Obstacle].
const (
	// ReasonConflict says that a child's name belongs to something else.
	ReasonConflict = "ChildConflict"
	// ReasonPruneHeld says that more children would go than the limit allows.
	ReasonPruneHeld = "PruneHeld"
	// ReasonNameClash says that another script seems to have the controller's name.
	ReasonNameClash = "NameClash"
	// ReasonUnreachable says that kite cannot get at the children in another cluster.
	ReasonUnreachable = "ClusterUnreachable"
)

// An Obstacle is an error that kite cannot clear away. It has a reason of its own in Ready.
type Obstacle struct{ Reason, message string }

func (o *Obstacle) Error() string { return o.message }

// concernsOnlyChild reports whether an error says nothing about the next child.
func concernsOnlyChild(err error) bool {
	_, obstacle := errors.AsType[*Obstacle](err)
	return obstacle || apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsNotFound(err)
}
