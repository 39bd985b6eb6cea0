package webclient

import (
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"time"

	"kite/internal/base/hosts"
)

// firstPause is the wait before a retry if the server names none. It doubles.
const firstPause = 250 * time.Millisecond

// Retries say how often a request is sent again. The zero value is never.
type Retries struct {
	Count int
	// MaxWait limits the sum of the pauses, during which the caller's worker is held.
	MaxWait time.Duration
}

// run gives up rather than wait less than the server has asked, or beyond the caller's deadline.
func (r Retries) run(caller Caller, method string, attempt func() (*Reply, error)) (*Reply, error) {
	left, backoff := r.MaxWait, firstPause
	for retries := 0; ; retries++ {
		reply, err := attempt()
		answer, mayRetry := judge(method, reply, err)
		pause := backoff
		if answer != nil && answer.RetryAfter != nil {
			pause = *answer.RetryAfter
		}
		deadline, hasDeadline := caller.Context().Deadline()
		if !mayRetry || retries == r.Count || pause > left || hasDeadline && pause >= time.Until(deadline) || caller.Context().Err() != nil {
			return reply, err
		}
		if err := caller.Pause(pause); err != nil {
			return nil, err
		}
		left, backoff = left-pause, min(2*backoff, time.Minute)
	}
}

// judge reports whether another attempt could help, and would do nothing twice.
// The answer is the reply of the server or of its token URL, if there was one.
func judge(method string, reply *Reply, err error) (answer *Reply, mayRetry bool) {
	_, wasNotSent := errors.AsType[tokenError](err)
	repeatable := wasNotSent || method != http.MethodPost && method != http.MethodPatch
	if refusal, ok := errors.AsType[statusError](err); ok {
		reply = refusal.reply
	}
	if reply == nil {
		return nil, repeatable && !isLasting(err)
	}
	switch reply.StatusCode {
	case http.StatusTooManyRequests:
		return reply, repeatable || !reply.isSequel
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return reply, repeatable
	}
	return reply, false
}

func isLasting(err error) bool {
	_, denied := errors.AsType[*hosts.DeniedError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lasting := []error{errTooLarge, errTooManyRedirects, errTokenRedirect, errWriteRedirect}
	return denied || untrusted || slices.ContainsFunc(lasting, func(target error) bool { return errors.Is(err, target) })
}
