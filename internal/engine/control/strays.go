package control

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
)

// A stray is an object that the controller holds by a finalizer, and that is not selected at a start.
// Either it left the selection while no controller ran, or the selection has changed, perhaps by a typo.

const (
	noSelector = "*"
	// unknownSelector stands for that of a claim from before selectors were recorded.
	unknownSelector = "unknown"
)

func (s Selection) hasSelectors() bool {
	return s.Labels != "" || s.Fields != "" || s.NamespaceLabels != ""
}

// selector spells the selectors alike for all ways of writing them.
func (s Selection) selector() string {
	if !s.hasSelectors() {
		return noSelector
	}
	text := spellLabels(s.Labels)
	if parsed, err := fields.ParseSelector(s.Fields); err == nil && s.Fields != "" {
		text += ";" + parsed.String()
	}
	if s.NamespaceLabels != "" {
		if text != "" {
			text += ";"
		}
		text += "namespaces:" + spellLabels(s.NamespaceLabels)
	}
	return text
}

func spellLabels(selector string) string {
	if parsed, err := labels.Parse(selector); err == nil {
		return parsed.String()
	}
	return selector
}

// selects reports whether the controller's selectors match a version from the server.
func (l *loop) selects(ctx context.Context, live *kube.Object) (bool, error) {
	selector, err := labels.Parse(l.spec.Labels)
	if err != nil || !live.Matches(selector) {
		return false, err
	}
	if chosen, err := l.selectsNamespace(ctx, live.Namespace); !chosen || l.spec.Fields == "" {
		return chosen, err
	}
	// Only the server knows the fields of a kind.
	q := kube.Query{Resource: l.kinds.primary, Namespace: live.Namespace, Fields: l.spec.Fields}
	found, err := l.client.ListMetadata(ctx, q.Named(live.Name))
	return len(found) > 0, err
}

func (l *loop) keepLookingForStrays(ctx context.Context) {
	pause := max(l.spec.Backoff, 100*time.Millisecond)
	_ = wait.PollUntilContextCancel(ctx, pause, true, func(ctx context.Context) (bool, error) {
		err := l.queueStrays(ctx)
		if err != nil && ctx.Err() == nil {
			l.log.Warn("retrying", "error", err)
		}
		return err == nil, nil
	})
}

// queueStrays releases those that were claimed under the present selector, or one that the script names. It warns of the others.
func (l *loop) queueStrays(ctx context.Context) error {
	if !l.finalizer.mayStrand {
		return nil
	}
	bySelector, selected, err := l.findStrays(ctx)
	if err != nil {
		return fmt.Errorf("cannot look for objects that left the selection: %w", err)
	}
	unrecorded := len(bySelector[unknownSelector])
	if unrecorded > 0 && l.shard != (kube.Shard{}) {
		if unrecorded, selected, err = l.countInAllRanges(ctx); err != nil {
			return fmt.Errorf("cannot count the objects that left the selection: %w", err)
		}
	}
	// With no record to go by, the selector is taken to be the same if it still has most of the objects.
	seemsSame := unrecorded <= max(1, selected)
	for _, selector := range slices.Sorted(maps.Keys(bySelector)) {
		strays := bySelector[selector]
		if !l.mayRelease(selector, seemsSame) {
			l.log.Warn(fmt.Sprintf("%d objects were claimed under the selector %q, and the present one, %q, leaves them out; "+
				"they keep their finalizer and are not finalized. If the selector is a mistake, correct it; "+
				"to release them, pass release_from=[%[2]q] to k8s.control", len(strays), selector, l.finalizer.selector),
				"example", l.kinds.primary.Describe(strays[0].Key))
			continue
		}
		for _, stray := range strays {
			l.scheduler.Stray(stray)
		}
	}
	return nil
}

// findStrays also counts the claimed objects that are still selected.
func (l *loop) findStrays(ctx context.Context) (bySelector map[string][]*kube.Object, selected int, _ error) {
	f := l.finalizer
	bySelector = map[string][]*kube.Object{}
	for _, cache := range l.primary.Caches() {
		all, err := l.client.ListMetadata(ctx, kube.Query{Resource: l.kinds.primary, Namespace: cache.Query().Namespace})
		if err != nil {
			return nil, 0, err
		}
		for _, obj := range all {
			if !f.hasClaimed(obj) || !l.shard.Has(obj) {
				continue
			}
			if _, shown := cache.Passed(obj.ResourceVersion, obj.Key); shown == obj.UID && l.gate.Admits(obj.Namespace) {
				selected++
				continue
			}
			selector := strings.Clone(obj.Annotation(marks.Selector.Of(f.controller)))
			if selector == "" {
				selector = unknownSelector
			}
			bySelector[selector] = append(bySelector[selector], obj)
		}
	}
	return bySelector, selected, nil
}

// countInAllRanges counts the claimed objects that are left out and have no recorded selector, and those that are selected.
func (l *loop) countInAllRanges(ctx context.Context) (unrecorded, selected int, _ error) {
	for _, cache := range l.primary.Caches() {
		q := kube.Query{Resource: l.kinds.primary, Namespace: cache.Query().Namespace}
		all, err := l.client.ListMetadata(ctx, q)
		if err != nil {
			return 0, 0, err
		}
		q.Labels, q.Fields = l.spec.Labels, l.spec.Fields
		matching, err := l.client.ListMetadata(ctx, q)
		if err != nil {
			return 0, 0, err
		}
		isSelected := map[string]bool{}
		for _, obj := range matching {
			isSelected[obj.UID] = l.gate.Admits(obj.Namespace)
		}
		for _, obj := range all {
			switch {
			case !l.finalizer.hasClaimed(obj):
			case isSelected[obj.UID]:
				selected++
			case obj.Annotation(marks.Selector.Of(l.finalizer.controller)) == "":
				unrecorded++
			}
		}
	}
	return unrecorded, selected, nil
}

func (f finalizer) hasClaimed(obj *kube.Object) bool {
	return f.name != "" && obj.Annotation(marks.Claim.Of(f.controller)) == f.name || f.holdsForChildren(obj)
}

func (l *loop) mayRelease(claimedUnder string, unknownSeemsSame bool) bool {
	named := slices.ContainsFunc(l.spec.ReleaseFrom, func(text string) bool {
		return text == claimedUnder || Selection{Labels: text}.selector() == claimedUnder
	})
	return named || claimedUnder == unknownSelector && unknownSeemsSame || claimedUnder == l.finalizer.selector
}
