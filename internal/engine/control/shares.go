package control

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// Several controllers can return children for one parent. Each then keeps its own verdict, its
// share, in a condition of its own, and whichever writes sets Ready to the sum of all shares.
// So they agree on Ready, and one that is down is still heard. A controller that is alone has no share.

// shares are verdicts by controller.
type shares map[string]kube.Condition

func hasShares(obj *kube.Object) bool { return strings.Contains(obj.JSON, `"`+string(marks.Share)) }

func sharesOn(obj *kube.Object) shares {
	if !hasShares(obj) {
		return nil
	}
	found := shares{}
	for _, entry := range obj.Get("status.conditions").Array() {
		if controller, ok := strings.CutPrefix(entry.Get("type").Str, string(marks.Share)); ok {
			found[controller] = kube.ConditionOf(entry)
		}
	}
	return found
}

// shareIsAskedFor reports whether another controller has begun to keep shares, or has written this one's.
func (l *loop) shareIsAskedFor(old, obj *kube.Object) bool {
	if !hasShares(obj) || !l.returnsChildren.Load() && !l.declaresKind() {
		return false
	}
	return !hasShares(old) || sharesOn(old)[l.spec.Name] != sharesOn(obj)[l.spec.Name]
}

// A stance is what one controller has to say on an object's Ready.
type stance struct {
	controller string
	// verdict is nil if the controller withdraws.
	verdict *kube.Condition
	// newcomer says that a Ready that is there already cannot be the controller's own.
	newcomer bool
	retired  []string
}

// on returns the change of conditions for a version of the object, and the Ready in it; nil if there is to be none.
func (s stance) on(current *kube.Object) (change kube.StatusChange, ready *kube.Condition) {
	all := sharesOn(current)
	peers := slices.DeleteFunc(marks.Kinds.Controllers(current), func(name string) bool {
		return name == s.controller || slices.Contains(s.retired, name)
	})
	if len(all)+len(peers) == 0 {
		return withReady(change, s.verdict), s.verdict
	}
	if len(all) == 0 {
		all = s.firstShares(current, peers)
	}
	for _, name := range append(slices.Clip(s.retired), s.controller) {
		delete(all, name)
		change.Dropped = append(change.Dropped, marks.Share.Of(name))
	}
	if len(all)+len(peers) == 0 {
		return withReady(change, s.verdict), s.verdict
	}
	if s.verdict != nil {
		all[s.controller] = *s.verdict
		change.Dropped = change.Dropped[:len(change.Dropped)-1]
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		share := all[name]
		share.Type = marks.Share.Of(name)
		change.Conditions = append(change.Conditions, rawjson.Encode(share))
	}
	ready = all.sum()
	return withReady(change, ready), ready
}

// firstShares speaks for the peers until they do: what Ready said before a newcomer came was their verdict.
// A peer that was there all along and has no share is left out, since it may be long gone.
func (s stance) firstShares(current *kube.Object, peers []string) shares {
	all := shares{}
	if !s.newcomer {
		return all
	}
	theirs := kube.Condition{Status: "Unknown", Reason: reasonAwaiting, Message: "it has not reported yet"}
	if ready := current.Condition(readyType); ready.Exists() {
		theirs = kube.ConditionOf(ready)
	}
	for _, peer := range peers {
		all[peer] = theirs
	}
	return all
}

func withReady(change kube.StatusChange, ready *kube.Condition) kube.StatusChange {
	if ready == nil {
		change.Dropped = append(change.Dropped, readyType)
		return change
	}
	typed := *ready
	typed.Type = readyType
	change.Conditions = append(change.Conditions, rawjson.Encode(typed))
	return change
}

const reasonAwaiting = "AwaitingController"

// sum is True only if each share is, for the same generation. It is nil if there is no share.
func (all shares) sum() *kube.Condition {
	names := slices.Sorted(maps.Keys(all))
	switch len(names) {
	case 0:
		return nil
	case 1:
		return new(all[names[0]])
	}
	var generation int64
	for _, share := range all {
		generation = max(generation, share.ObservedGeneration)
	}
	for _, status := range []string{"False", "Unknown"} {
		for _, name := range names {
			if share := all[name]; share.Status == status {
				message := kube.Truncate(name+": "+share.Message, maxMessage)
				return &kube.Condition{Status: status, Reason: share.Reason, Message: message, ObservedGeneration: generation}
			}
		}
	}
	for _, name := range names {
		if all[name].ObservedGeneration < generation {
			message := fmt.Sprintf("%s has not reported on generation %d; if it no longer exists, pass replaces=[%[1]q] to k8s.control", name, generation)
			return &kube.Condition{Status: "Unknown", Reason: reasonAwaiting, Message: message, ObservedGeneration: generation}
		}
	}
	return &kube.Condition{Status: "True", Reason: reasonReconciled, Message: "ready for " + strings.Join(names, ", "), ObservedGeneration: generation}
}
