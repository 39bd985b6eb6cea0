package kartamod

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/karta"
)

// A codedError gives a failed Result its reason.
type codedError struct {
	error
	reason string
}

func (e codedError) Reason() string { return e.reason }
func (e codedError) Unwrap() error  { return e.error }

// withReason adds the code that scripts tell an engine's error by.
func withReason(err error) error {
	_, invalid := errors.AsType[*karta.InvalidError](err)
	reason := string(apierrors.ReasonForError(err))
	switch {
	case invalid:
		reason = "InvalidDefinition"
	case errors.Is(err, karta.ErrNoDefinition):
		reason = "NoDefinition"
	case errors.Is(err, karta.ErrNotSuspendable):
		reason = "NotSuspendable"
	case errors.Is(err, karta.ErrNotScalable):
		reason = "NotScalable"
	case errors.Is(err, karta.ErrNoComponent):
		reason = "NoComponent"
	// A webhook's denial may have a status code and no standard reason.
	case apierrors.IsInvalid(err):
		reason = "Invalid"
	case apierrors.IsForbidden(err):
		reason = "Forbidden"
	case apierrors.IsBadRequest(err):
		reason = "BadRequest"
	case reason == "":
		return err
	}
	return codedError{err, reason}
}
