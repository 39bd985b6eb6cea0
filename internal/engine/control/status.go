package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"kite/internal/engine/control/children"
	"kite/internal/engine/control/marks"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

const (
	readyType         = "Ready"
	reasonReconciled  = "Reconciled"
	reasonNotReturned = "ChildrenNotReturned"
	// returnedOnlyStatus is the message of an object that has no children.
	returnedOnlyStatus = "the handler succeeded"

	// maxMessage keeps a condition far below the limit of 32,768 bytes.
	maxMessage = 2048
)

// failureReasons are those that a later success has to take back.
var failureReasons = []string{
	reasonReconcileError, children.ReasonConflict, children.ReasonPruneHeld, children.ReasonNameClash, children.ReasonUnreachable,
}

// noVerdict, as the Ready of a pass, takes back the controller's last one.
var noVerdict = new(kube.Condition)

// isOperator reports whether the controller is known to return children.
func (p *Pass) isOperator() bool {
	return p.loop.returnsChildren.Load() || p.loop.children.HasHadChildren(p.parent.Latest())
}

func (l *loop) declaresKind() bool {
	_, declared := l.declaredKinds.Load(l.kinds.primary.String())
	return declared
}

// ownVerdict returns what the controller last said of the object, which may be nothing.
func (p *Pass) ownVerdict() gjson.Result {
	latest := p.parent.Latest()
	if hasShares(latest) {
		return latest.Condition(marks.Share.Of(p.loop.spec.Name))
	}
	return latest.Condition(readyType)
}

// speaksForOwnKind reports whether a controller with no children is to write Ready: the script has
// installed the kind, and Ready is not one that the script, or anything else, has set by itself.
func (p *Pass) speaksForOwnKind() bool {
	if !p.loop.declaresKind() {
		return false
	}
	last := p.ownVerdict()
	reason := last.Get("reason").Str
	isOthers := len(marks.Kinds.Controllers(p.parent.Latest())) > 0
	return !last.Exists() || isOthers || last.Get("message").Str == returnedOnlyStatus ||
		reason == reasonFinalizeError || reason == reasonNotReturned || slices.Contains(failureReasons, reason)
}

// readyWithoutChildren returns the Ready of a pass that succeeded and returned no children; nil leaves it as it is.
func (p *Pass) readyWithoutChildren(ctx context.Context, result Result) *kube.Condition {
	if !p.loop.kinds.primary.HasStatus || p.parent.Latest().Deleting {
		return nil
	}
	isOperator := p.isOperator()
	if !isOperator && !p.speaksForOwnKind() {
		return nil
	}
	showsFailure := slices.Contains(failureReasons, p.ownVerdict().Get("reason").Str)
	switch {
	case !isOperator && result.Status != "":
		return &kube.Condition{Status: "True", Reason: reasonReconciled, Message: returnedOnlyStatus}
	case isOperator && p.ownVerdict().Get("status").Str == "True" && !p.loop.children.StillReady(ctx, p.parent.Latest(), p.memory.children):
		return &kube.Condition{Status: "Unknown", Reason: reasonNotReturned, Message: "a child has changed or gone, and the handler returned no children"}
	case !showsFailure:
		return nil
	case isOperator:
		return &kube.Condition{Status: "Unknown", Reason: reasonNotReturned, Message: "the handler succeeded, but returned no children"}
	}
	return noVerdict
}

// meet judges an object's past, at the first pass over it in this process.
func (p *Pass) meet() {
	if p.memory.standing != unmet {
		return
	}
	if left := p.loop.finalizer.leftBehindOn(p.parent.Latest()); left != "" {
		p.loop.warnOnce(fmt.Sprintf("some objects have the finalizer %s from a time when this controller had finalize=, and cannot be deleted now; "+
			"to let them go, pass finalize=lambda obj: None", left))
	}
	if p.loop.children.HasHadChildren(p.parent.Latest()) {
		p.memory.standing, p.memory.children = resident, p.loop.children.FirstMemo(p.parent.Latest())
		return
	}
	p.memory.standing, p.memory.mayHaveLostRecord = newcomer, p.mayHaveHadChildren()
}

// mayHaveHadChildren is for an object that has no record of any.
func (p *Pass) mayHaveHadChildren() bool {
	parent, res := p.parent.Latest(), p.loop.kinds.primary
	if parent.Meta("creationTimestamp").Time().After(p.loop.actingSince) {
		return false
	}
	if !res.Custom() || !res.HasStatus {
		return parent.Generation != 1
	}
	// kite may have been killed after it made children, and before it wrote a verdict on them.
	if last := p.ownVerdict(); last.Exists() {
		return last.Get("message").Str != children.NoChildren || last.Get("observedGeneration").Int() < parent.Generation-1
	}
	return parent.Generation != 1
}

// writeStatus writes the returned status and the controller's verdict, if any, at once.
func (p *Pass) writeStatus(ctx context.Context, status string, verdict *kube.Condition) error {
	l := p.loop
	returned := p.splitConditions(status)
	if verdict != nil && !p.mayWriteReady() {
		verdict = nil
	}
	if status == "" && verdict == nil {
		return nil
	}
	says := stance{controller: l.spec.Name, newcomer: p.memory.standing == newcomer, retired: slices.Concat(l.spec.Replaces, p.retired)}
	if verdict != nil && verdict != noVerdict {
		says.verdict = &kube.Condition{
			Status: verdict.Status, Reason: verdict.Reason, Message: kube.Truncate(verdict.Message, maxMessage), ObservedGeneration: p.parent.generation,
		}
	}
	writesGeneration := says.verdict != nil && !gjson.Get(status, "observedGeneration").Exists() &&
		l.client.KeepsStatusField(ctx, l.kinds.primary, "observedGeneration", "integer")

	stored, err := p.parent.setStatus(ctx, func(current *kube.Object) kube.StatusChange {
		change, generation := returned, p.parent.generation
		if verdict != nil && !p.script.setsReady {
			own, ready := says.on(current)
			change.Conditions, change.Dropped = slices.Concat(returned.Conditions, own.Conditions), own.Dropped
			generation = cmp.Or(ready, noVerdict).ObservedGeneration
		}
		if writesGeneration && current.Get("status.observedGeneration").Type != gjson.String {
			change.Fields = rawjson.Set(cmp.Or(change.Fields, "{}"), "observedGeneration", strconv.FormatInt(generation, 10))
		}
		return change
	})
	switch {
	case errors.Is(err, children.ErrParentGone):
		return err
	case err != nil:
		return fmt.Errorf("cannot write the status: %w", err)
	case says.verdict == nil:
	case !stored.Condition(readyType).Exists():
		l.warnOnce(fmt.Sprintf("%s get no Ready condition, since the CRD's schema drops status.conditions; declare that field", l.kinds.primary))
	default:
		p.memory.standing = resident
	}
	return nil
}

// splitConditions turns a returned status into a change that merges its conditions by type.
func (p *Pass) splitConditions(status string) kube.StatusChange {
	change := kube.StatusChange{Fields: status}
	if conditions := gjson.Get(status, "conditions"); conditions.IsArray() {
		change.Fields = rawjson.Delete(status, "conditions")
		for _, entry := range conditions.Array() {
			change.Conditions = append(change.Conditions, entry.Raw)
			p.NoteCondition(p.subject, entry.Get("type").Str)
		}
	}
	return change
}

func (p *Pass) mayWriteReady() bool {
	res := p.loop.kinds.primary
	if res.Custom() && !res.HasStatus && !p.script.setsReady {
		p.loop.warnOnce(fmt.Sprintf("%s get no Ready condition, since the CRD has no status subresource; add it and restart", res))
	}
	return res.Custom() && res.HasStatus
}
