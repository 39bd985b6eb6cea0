package control

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

const readyType = "Ready"

// The reasons that say a pass failed.
const (
	reasonReconcileError = "ReconcileError"
	reasonFinalizeError  = "FinalizeError"
	reasonChildConflict  = "ChildConflict"
)

// maxMessage keeps a condition far below the limit of 32,768 bytes.
const maxMessage = 2048

// readiness sums up the health of children. It names only the first that is not
// ready, and no counts, so that the condition changes as seldom as it can.
type readiness struct{ waiting, failed string }

func (r *readiness) add(child target, health kube.Health) {
	switch {
	case health.Failure != "" && r.failed == "":
		r.failed = child.String() + " has failed: " + health.Failure
	case !health.Ready && r.waiting == "":
		r.waiting = child.String() + " is not ready"
	}
}

func (r *readiness) condition() kube.Condition {
	switch {
	case r.failed != "":
		return kube.Condition{Status: "False", Reason: "ChildFailed", Message: r.failed}
	case r.waiting != "":
		return kube.Condition{Status: "False", Reason: "ChildNotReady", Message: r.waiting}
	}
	return kube.Condition{Status: "True", Reason: "Reconciled", Message: "all children are ready"}
}

// isOperator reports whether the controller is known to return children.
func (p *Pass) isOperator() bool {
	return p.session.operator.Load() || p.object.Annotation(p.session.kindsAnnotation()) != ""
}

// showsFailure reports whether Ready still gives an earlier pass's error.
func (p *Pass) showsFailure() bool {
	if !p.session.kinds.primary.HasStatus || !p.isOperator() {
		return false
	}
	reason := p.object.Condition(readyType).Get("reason").Str
	return reason == reasonReconcileError || reason == reasonChildConflict
}

// writeStatus writes the returned status and the Ready condition, if any, at once.
func (p *Pass) writeStatus(ctx context.Context, status string, ready *kube.Condition) error {
	s, res := p.session, p.session.kinds.primary
	change := kube.StatusChange{Fields: status}
	if conditions := gjson.Get(status, "conditions"); conditions.IsArray() {
		change.Fields = rawjson.Delete(status, "conditions")
		for _, entry := range conditions.Array() {
			change.Conditions = append(change.Conditions, entry.Raw)
			p.NoteCondition(p.object, entry.Get("type").Str)
		}
	}
	switch {
	case ready == nil || p.setsReady || !res.Custom():
		ready = nil
	case !res.HasStatus:
		s.warnOnce(fmt.Sprintf("%s get no Ready condition, since the CRD has no status subresource; add it and restart", res))
		ready = nil
	default:
		ready.Type, ready.ObservedGeneration, ready.Message = readyType, p.generation, kube.Truncate(ready.Message, maxMessage)
		change.Conditions = append(change.Conditions, rawjson.Encode(ready))
	}
	if status == "" && ready == nil {
		return nil
	}
	latest, err := s.client.SetStatus(ctx, res, p.object, change)
	if err != nil {
		if kube.IgnoreNotFound(err) == nil {
			return errParentGone
		}
		p.statusInDoubt = p.statusInDoubt || kube.InDoubt(err)
		return fmt.Errorf("cannot write the status: %w", err)
	}
	if ready != nil && !latest.Condition(readyType).Exists() {
		s.warnOnce(fmt.Sprintf("%s get no Ready condition, since the CRD's schema drops status.conditions; declare that field", res))
	}
	return nil
}

// reportFailure tells the log, and the object's owner, why a pass failed. An
// error that repeats gets one short line.
func (p *Pass) reportFailure(ctx context.Context, err error) {
	s, message := p.session, err.Error()
	repeated := message == p.job.lastError
	details := []any{"object", p.describe(), "error", message, "attempt", p.job.failures + 1}
	var traced interface{ Backtrace() string }
	if errors.As(err, &traced) && !repeated && strings.Contains(traced.Backtrace(), "\n") {
		details = append(details, "backtrace", traced.Backtrace())
	}
	s.log.Error("reconcile failed", details...)
	if p.object == nil || p.job.departed != nil && !p.finalizing {
		return
	}

	reason := reasonReconcileError
	if _, conflict := errors.AsType[*conflictError](err); conflict {
		reason = reasonChildConflict
	} else if p.finalizing {
		reason = reasonFinalizeError
	}
	var reportErr error
	if p.isOperator() {
		p.generation = max(p.generation, p.object.Generation)
		reportErr = p.writeStatus(ctx, "", &kube.Condition{Status: "False", Reason: reason, Message: message})
	}
	// A script that only looks at built-in kinds has no right to create events.
	if !repeated && (s.kinds.primary.Custom() || p.isOperator() || s.spec.Finalize != nil) {
		_, err := s.client.Record(ctx, p.object, kube.Event{Type: corev1.EventTypeWarning, Reason: reason, Message: message, Source: p.Source()})
		reportErr = errors.Join(reportErr, err)
	}
	if reportErr != nil && !repeated && !errors.Is(reportErr, errParentGone) {
		s.log.Warn("cannot report the failure on the object", "object", p.describe(), "error", reportErr)
	}
}
