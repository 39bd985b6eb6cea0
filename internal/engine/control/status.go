package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"kite/internal/engine/control/children"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

const readyType = "Ready"

// maxMessage keeps a condition far below the limit of 32,768 bytes.
const maxMessage = 2048

// isOperator reports whether the controller is known to return children.
func (p *Pass) isOperator() bool {
	return p.loop.returnsChildren.Load() || p.loop.children.HasHadChildren(p.parent.Latest())
}

// readyAfterRecovery returns the Ready of a pass that returns no children: nil, unless an earlier error is to be taken back.
func (p *Pass) readyAfterRecovery() *kube.Condition {
	if !p.loop.kinds.primary.HasStatus || !p.isOperator() {
		return nil
	}
	reason := p.parent.Latest().Condition(readyType).Get("reason").Str
	if reason != reasonReconcileError && reason != reasonChildConflict {
		return nil
	}
	return &kube.Condition{Status: "Unknown", Reason: "ChildrenNotReturned", Message: "the handler succeeded, but returned no children"}
}

// writeStatus writes the returned status and the Ready condition, if any, at once.
func (p *Pass) writeStatus(ctx context.Context, status string, ready *kube.Condition) error {
	res := p.loop.kinds.primary
	change := kube.StatusChange{Fields: status}
	if conditions := gjson.Get(status, "conditions"); conditions.IsArray() {
		change.Fields = rawjson.Delete(status, "conditions")
		for _, entry := range conditions.Array() {
			change.Conditions = append(change.Conditions, entry.Raw)
			p.NoteCondition(p.subject, entry.Get("type").Str)
		}
	}
	writesReady := ready != nil && p.mayWriteReady()
	if writesReady {
		ready.Type = readyType
		ready.ObservedGeneration = p.parent.seen.Generation
		ready.Message = kube.Truncate(ready.Message, maxMessage)
		change.Conditions = append(change.Conditions, rawjson.Encode(ready))
	}
	if status == "" && !writesReady {
		return nil
	}

	stored, err := p.parent.setStatus(ctx, change)
	switch {
	case errors.Is(err, children.ErrParentGone):
		return err
	case err != nil:
		return fmt.Errorf("cannot write the status: %w", err)
	case writesReady && !stored.Condition(readyType).Exists():
		p.loop.warnOnce(fmt.Sprintf("%s get no Ready condition, since the CRD's schema drops status.conditions; declare that field", res))
	}
	return nil
}

func (p *Pass) mayWriteReady() bool {
	res := p.loop.kinds.primary
	if p.script.setsReady || !res.Custom() {
		return false
	}
	if !res.HasStatus {
		p.loop.warnOnce(fmt.Sprintf("%s get no Ready condition, since the CRD has no status subresource; add it and restart", res))
	}
	return res.HasStatus
}
