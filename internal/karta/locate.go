package karta

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kite/internal/base/jsontree"
	"kite/internal/karta/jq"
)

// Location is a pod's role in a workload.
type Location struct {
	// Instance is the pod's instance; its Component is the pod's component.
	Instance *Instance
	// Replica names the copy of a repeated structure that the pod is in, such as
	// a LeaderWorkerSet's group index. It is "" if the definition or the pod has none.
	Replica string
	// Gang is nil if the pod is in none.
	Gang *Gang
}

// ErrNoComponent is wrapped by Locate when no selector matches the pod.
var ErrNoComponent = errors.New("matches no component")

type typeSelector struct {
	key    *expression
	value  string
	labels map[string]string
}

func readTypeSelector(s *section) *typeSelector {
	if !s.present() {
		return nil
	}
	selector := &typeSelector{s.expression("keyPath"), s.text("value"), map[string]string{}}
	labels := s.child("matchLabels")
	for _, key := range jsontree.Keys(labels.fields) {
		selector.labels[key] = labels.text(key)
	}
	if !s.has("keyPath") && (s.has("value") || len(selector.labels) == 0) {
		s.faultAt("keyPath", "is required, unless matchLabels is used alone")
	}
	return selector
}

func (s *typeSelector) matches(ctx context.Context, pod jsontree.Value) (bool, error) {
	if s == nil {
		return false, nil
	}
	for key, value := range s.labels {
		if jsontree.Get(pod, "metadata", "labels", key) != value {
			return false, nil
		}
	}
	if s.key == nil {
		return true, nil
	}
	results, err := s.key.values(ctx, pod)
	return slices.ContainsFunc(results, func(result jsontree.Value) bool {
		return result != nil && (s.value == "" || result == s.value)
	}), err
}

// Locate finds the role of a pod, given as JSON. It does not check that the pod
// belongs to this workload: only owner references can tell.
func (w *Workload) Locate(ctx context.Context, podJSON string) (Location, error) {
	pod, err := jsontree.DecodeMap(podJSON)
	if err != nil {
		return Location{}, fmt.Errorf("pod: %w", err)
	}
	location, err := w.locate(ctx, pod)
	if err != nil {
		return Location{}, fmt.Errorf("pod %q: %w", jsontree.Text(pod, "metadata", "name"), err)
	}
	return location, nil
}

func (w *Workload) locate(ctx context.Context, pod jsontree.Value) (location Location, err error) {
	component, err := w.componentOf(ctx, pod)
	if err != nil {
		return location, err
	}
	id := ""
	if selector := component.rules.instanceID; selector != nil {
		if id, err = selector.requiredKey(ctx, pod); err != nil {
			return location, err
		}
	}
	if location.Instance, err = component.instance(id); err != nil {
		return location, err
	}
	if owner := component.replicated(); owner != nil {
		if location.Replica, err = owner.rules.replicaID.key(ctx, pod); err != nil {
			return location, err
		}
	}
	location.Gang, err = w.gangOf(ctx, pod, location.Instance)
	return location, err
}

// componentOf prefers a match that has a template: the pods of a component
// without one are made from another component's.
func (w *Workload) componentOf(ctx context.Context, pod jsontree.Value) (*Component, error) {
	components, err := w.Components(ctx)
	if err != nil {
		return nil, err
	}
	candidates := slices.DeleteFunc(slices.Clone(components), func(c *Component) bool { return !c.PodBearing })
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	var first *Component
	for _, candidate := range candidates {
		matches, err := candidate.rules.typeSelector.matches(ctx, pod)
		if err != nil {
			return nil, err
		}
		if matches && (candidate.Err != nil || candidate.makes(ctx, pod)) {
			return candidate, nil
		}
		if matches && first == nil {
			first = candidate
		}
	}
	if first == nil {
		return nil, fmt.Errorf("%w of definition %q", ErrNoComponent, w.definition.Name)
	}
	return first, nil
}

// makes reports whether the component has pods, and the instance that pod names.
func (c *Component) makes(ctx context.Context, pod jsontree.Value) bool {
	if selector := c.rules.instanceID; selector != nil {
		id, _ := selector.key(ctx, pod) // locate reports the fault if no other component fits
		if _, err := c.instance(id); err != nil {
			return false
		}
	}
	return slices.ContainsFunc(c.Instances, (*Instance).HasPod)
}

// replicated returns the nearest component, from c upwards, with a replicaSelector.
func (c *Component) replicated() *Component {
	for c != nil && c.rules.replicaID == nil {
		c = c.Parent
	}
	return c
}

// key returns the single result as text, or "" for null or no result.
func (e *expression) key(ctx context.Context, pod jsontree.Value) (string, error) {
	result, err := e.single(ctx, pod)
	if result == nil {
		return "", err
	}
	return jq.String(result), nil
}

func (e *expression) requiredKey(ctx context.Context, pod jsontree.Value) (string, error) {
	key, err := e.key(ctx, pod)
	if err == nil && key == "" {
		err = e.errorf("%s is not set on the pod", e.Source)
	}
	return key, err
}
