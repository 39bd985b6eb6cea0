package karta

import (
	"context"
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/base/jsontree"
)

// Gaps says, in words, why Totals and Devices may differ from what the
// workload's pods will request. With no gaps they are right.
func (w *Workload) Gaps(ctx context.Context) ([]string, error) {
	components, err := w.Components(ctx)
	if err != nil {
		return nil, err
	}
	gaps := slices.Clone(w.read.gaps)
	devices, err := w.Devices(ctx)
	if err != nil {
		return append(gaps, "it cannot be totalled: "+err.Error()), ctx.Err()
	}
	stated, err := applicable(ctx, w.definition.gaps, w.read.input)
	if err != nil {
		stated = []string{err.Error()}
	}
	gaps = append(gaps, stated...)
	if w.definition.lacksAdditions {
		gaps = append(gaps, fmt.Sprintf("the cluster's definition %q lacks the kite/ annotations that complete the totals of the built-in one; "+
			"kite karta install --force replaces it", w.definition.Name))
	}
	// A missing reference or a stated gap is the cause of whatever else is missing.
	if len(gaps) == 0 {
		gaps = unmatchedPaths(components)
	}
	for _, component := range components {
		for _, instance := range component.Instances {
			gaps = append(gaps, instance.scaleGaps(ctx)...)
		}
	}
	return slices.Concat(gaps, w.autoscalerGaps(ctx), devices.Gaps, w.uncountedDevices(ctx, components)), ctx.Err()
}

// unmatchedPaths reports the components that should have given pods and did not.
func unmatchedPaths(components []*Component) (gaps []string) {
	anyPod := false
	for _, c := range components {
		anyPod = anyPod || slices.ContainsFunc(c.Instances, (*Instance).HasPod)
		if !c.PodBearing || c.rules.optional {
			continue
		}
		if len(c.Instances) == 0 {
			gaps = append(gaps, fmt.Sprintf("%s has no instances: %s matched nothing", c.Name, c.rules.ids.Source))
		}
		for _, instance := range c.Instances {
			if !instance.HasPod() {
				gaps = append(gaps, fmt.Sprintf("%s has no pod template: %s matched nothing", instance, c.rules.templateSource()))
			}
		}
	}
	if !anyPod && len(gaps) == 0 {
		return []string{"no path of its definition matched a pod template"}
	}
	return gaps
}

func (c *componentRules) templateSource() string {
	if len(c.parts) == 0 {
		return c.pod.field.String()
	}
	return c.parts[0].source.Source
}

func (i *Instance) scaleGaps(ctx context.Context) []string {
	if !i.HasPod() {
		return nil
	}
	rules := i.Component.rules
	autoscaled := count(i.MaxReplicas) > i.Pods() ||
		i.Replicas == nil && i.MaxReplicas == nil && (rules.minReplicas != nil || rules.maxReplicas != nil)
	if rules.autoscaled != nil {
		var err error
		if autoscaled, err = rules.autoscaled.holds(ctx, i.input()); err != nil {
			return []string{err.Error()}
		}
	}
	switch limit := count(i.MaxReplicas); {
	case autoscaled && limit > 0 && limit < math.MaxInt32:
		return []string{fmt.Sprintf("%s is autoscaled: counted as %d, of at most %d", i, i.Pods(), limit)}
	case autoscaled:
		return []string{fmt.Sprintf("%s is autoscaled: counted as %d", i, i.Pods())}
	case i.Replicas == nil && i.MinReplicas == nil && rules.replicas != nil && rules.autoscaled == nil:
		return []string{fmt.Sprintf("%s is counted as 1: %s matched nothing", i, rules.replicas.Source)}
	}
	return nil
}

// autoscalerGaps names the HorizontalPodAutoscalers that target the workload.
// Being unable to list them is no gap: they write their count into the spec.
func (w *Workload) autoscalerGaps(ctx context.Context) (gaps []string) {
	autoscalers, _ := w.lookups.list(ctx, AutoscalerKind.Kind, w.Namespace())
	for _, autoscaler := range autoscalers {
		target := jsontree.Get(autoscaler, "spec", "scaleTargetRef")
		kind := schema.FromAPIVersionAndKind(jsontree.Text(target, "apiVersion"), jsontree.Text(target, "kind"))
		if kind.GroupKind() == w.definition.Kind.GroupKind() && jsontree.Text(target, "name") == w.Name() {
			gaps = append(gaps, fmt.Sprintf("it is autoscaled by HorizontalPodAutoscaler %q, to at most %v replicas",
				jsontree.Text(autoscaler, "metadata", "name"), jsontree.Get(autoscaler, "spec", "maxReplicas")))
		}
	}
	return gaps
}

// uncountedDevices reports accelerators that the spec requests outside every
// template, as it does in a field that is newer than the definition.
func (w *Workload) uncountedDevices(ctx context.Context, components []*Component) (gaps []string) {
	var covered []jsontree.Path
	for _, instance := range withTemplates(components) {
		for _, b := range instance.template.bindings {
			if b.place != nil {
				covered = append(covered, b.place)
			}
		}
	}
	for _, component := range components {
		if covers := component.rules.covers; covers != nil {
			places, err := covers.paths(ctx, w.read.input)
			if err != nil {
				gaps = append(gaps, err.Error())
			}
			covered = append(covered, places...)
		}
	}
	var search func(path jsontree.Path, value jsontree.Value)
	search = func(path jsontree.Path, value jsontree.Value) {
		if slices.ContainsFunc(covered, path.HasPrefix) {
			return
		}
		list, _ := value.(jsontree.List)
		for i, entry := range list {
			search(path.Join(i), entry)
		}
		fields, _ := value.(jsontree.Map)
		name := w.requestedDevice(fields)
		if path[len(path)-1] == "annotations" {
			name = w.options.DeviceNames.askedShare(fields)
		}
		if name != "" {
			gaps = append(gaps, fmt.Sprintf("%s asks for %s, but is in no pod template of the definition", path, name))
		}
		for _, key := range jsontree.Keys(fields) {
			search(path.Join(key), fields[key])
		}
	}
	search(jsontree.Path{"spec"}, jsontree.Get(w.object, "spec"))
	return gaps
}

// requestedDevice names the first accelerator or claim that the fields of a mapping ask for, or gives "".
func (w *Workload) requestedDevice(fields jsontree.Map) string {
	if claim := jsontree.Text(fields, "resourceClaims", 0, "name"); claim != "" {
		return fmt.Sprintf("the claim %q", claim)
	}
	requests, _ := fields["requests"].(jsontree.Map)
	limits, _ := fields["limits"].(jsontree.Map)
	plain, _ := fields["resources"].(jsontree.Map)
	for _, name := range jsontree.Keys(requests, limits, plain) {
		if sort := w.options.DeviceNames.sortOf(name); sort == gpuDevice || sort == otherAccelerator {
			return name
		}
	}
	return ""
}
