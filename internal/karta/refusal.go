package karta

import (
	"errors"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/base/jsontree"
)

var (
	// dumpedValue is the whole struct that the API server puts before its reason, as for a Job's template.
	dumpedValue = regexp.MustCompile(`(?s)^Invalid value: (\{|\[|[\w.]+\{).*[}\]]: `)
	// dumpedDiff follows the reason why a Pod cannot be changed.
	dumpedDiff = regexp.MustCompile(`(?s)\n.*`)
)

// maxNamedEdits bounds the fields that a refusal names.
const maxNamedEdits = 3

// A refusalError has a shorter message than the API error that it wraps.
type refusalError struct {
	error
	message string
}

func (e refusalError) Error() string { return e.message }
func (e refusalError) Unwrap() error { return e.error }

// explained replaces the dumps in the server's refusal of the edits with the names of the edited fields.
func (w *Workload) explained(refusal error) error {
	status, ok := errors.AsType[*apierrors.StatusError](refusal)
	if !ok || status.ErrStatus.Details == nil {
		return refusal
	}
	// The client may have shortened a dump already.
	message := strings.ReplaceAll(refusal.Error(), "Invalid value: {...}: ", "")
	for _, cause := range status.ErrStatus.Details.Causes {
		brief := dumpedDiff.ReplaceAllString(dumpedValue.ReplaceAllString(cause.Message, ""), "")
		message = strings.Replace(message, cause.Message, brief, 1)
	}
	if message == refusal.Error() {
		return refusal
	}
	var fields []string
	for _, change := range jsontree.Diff(w.saved, w.object) {
		if len(fields) == maxNamedEdits {
			fields = append(fields, "more")
			break
		}
		fields = append(fields, change.Path.String())
	}
	return refusalError{refusal, message + " (edited: " + strings.Join(fields, ", ") + ")"}
}
