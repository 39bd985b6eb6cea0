package control

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"kite/internal/base/retryafter"
	"kite/internal/base/secrets"
	"kite/internal/engine/control/children"
	"kite/internal/kube"
)

// The reasons that say a pass failed.
const (
	reasonReconcileError = "ReconcileError"
	reasonFinalizeError  = "FinalizeError"
)

// reportFailure tells the log, and the object's owner, why a pass failed. An error that repeats gets one short line.
func (p *Pass) reportFailure(ctx context.Context, done progress, err error) {
	l := p.loop
	message := p.publishable(err)
	repeated := kube.Truncate(message, maxMessage) == p.job.LastError
	details := []any{"object", p.describe(), "error", message, "attempt", p.job.Failures + 1}
	if wait := retryafter.Of(err); wait > 0 {
		details = append(details, "retry_after", wait)
	}
	var traced interface{ Backtrace() string }
	if errors.As(err, &traced) && !repeated && strings.Contains(traced.Backtrace(), "\n") {
		details = append(details, "backtrace", traced.Backtrace())
	}
	l.log.Error("reconcile failed", details...)
	if p.parent == nil || done.stage == announcing {
		return
	}

	reportErr := l.recovering(func() error { return p.showFailure(ctx, reasonOf(done, err), message, repeated) })
	if reportErr != nil && !repeated && !errors.Is(reportErr, children.ErrParentGone) {
		l.log.Warn("cannot report the failure on the object", "object", p.describe(), "error", reportErr)
	}
}

// publishable returns an error's text without the secret values that it may quote.
func (p *Pass) publishable(err error) string {
	return secrets.Hide(err.Error(), p.job.Key.Namespace, p.job.Key.Name)
}

func reasonOf(done progress, err error) string {
	obstacle, named := errors.AsType[*children.Obstacle](err)
	switch {
	case named:
		return obstacle.Reason
	case kube.IsUnreachable(err):
		return children.ReasonUnreachable
	case done.stage == finalizing:
		return reasonFinalizeError
	}
	return reasonReconcileError
}

// showFailure puts a failure in the object's Ready and, if it is new, in an event.
func (p *Pass) showFailure(ctx context.Context, reason, message string, repeated bool) (err error) {
	l := p.loop
	if p.isOperator() || p.speaksForOwnKind() {
		err = p.writeStatus(ctx, "", &kube.Condition{Status: "False", Reason: reason, Message: message})
	}
	// A script that only looks at built-in kinds has no right to create events.
	mayRecord := l.kinds.primary.Custom() || p.isOperator() || l.spec.Finalize != nil
	if mayRecord && !repeated {
		event := kube.Event{Type: corev1.EventTypeWarning, Reason: reason, Message: message, Source: p.Source()}
		_, eventErr := l.client.Record(ctx, p.parent.Latest(), event)
		err = errors.Join(err, eventErr)
	}
	return err
}
