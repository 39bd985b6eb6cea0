package runtime

import (
	"errors"
	"strings"

	"kite/internal/base/clip"
)

// Failures splits the error of a run into the script's and those of its deferred
// calls. A call of exit() is no failure.
func Failures(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var failures []error
		var messages []string
		for _, part := range joined.Unwrap() {
			failures = append(failures, Failures(part)...)
			messages = append(messages, part.Error())
		}
		// An error that wraps several may say more than they do.
		if strings.Join(messages, "\n") == err.Error() {
			return failures
		}
	}
	if _, exits := errors.AsType[*Exit](err); exits || err == nil {
		return nil
	}
	return []error{err}
}

// Describe returns an error's message, cut short if it is very long, followed by
// its backtrace if that adds to it.
func Describe(err error) string {
	message := clip.Text(err.Error())
	if e, ok := errors.AsType[*Error](err); ok && len(e.Stack) > 1 {
		return message + "\nBacktrace, outermost call first:\n  " + strings.ReplaceAll(e.Backtrace(), "\n", "\n  ")
	}
	return message
}
