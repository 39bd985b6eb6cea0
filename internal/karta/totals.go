package karta

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/itchyny/gojq"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"kite/internal/base/jsontree"
	"kite/internal/karta/jq"
)

// Resources are amounts by resource name.
type Resources corev1.ResourceList

// Strings returns each amount as a canonical quantity. It is never nil.
func (r Resources) Strings() map[string]string {
	amounts := make(map[string]string, len(r))
	for name, amount := range r {
		amounts[string(name)] = amount.String()
	}
	return amounts
}

func (r Resources) add(name corev1.ResourceName, amount resource.Quantity) {
	sum := r[name].DeepCopy()
	sum.Add(amount)
	r[name] = sum
}

// Times returns the amounts multiplied by n, and nothing for 0.
func (r Resources) Times(n int64) Resources {
	product := Resources{}
	for name, amount := range r {
		if n > 0 {
			amount = amount.DeepCopy()
			amount.Mul(n) // exact even where it reports leaving the range of int64
			product.add(name, amount)
		}
	}
	return product
}

// Totals are a workload's sums. They count what the spec asks for, whether or
// not the workload is suspended or has finished.
type Totals struct {
	// Replicas is the plain sum of Replicas over all instances of all
	// components, logical groups included. Pods without a template are left out.
	Replicas int64
	// Pods is the sum of Instance.Pods.
	Pods int64
	// Requests adds the requests of each template's containers once, however
	// many replicas it has. Init containers are left out. An extended resource
	// such as nvidia.com/gpu counts its limit where it has no request.
	Requests Resources
	// TotalRequests is the sum of Instance.PodRequests times Instance.Pods.
	TotalRequests Resources
}

// Totals fails, naming the component, rather than leave one out.
func (w *Workload) Totals(ctx context.Context) (Totals, error) {
	components, err := w.Components(ctx)
	if err != nil {
		return Totals{}, err
	}
	totals := Totals{Requests: Resources{}, TotalRequests: Resources{}}
	for _, component := range components {
		if component.Err != nil {
			return Totals{}, component.Err
		}
		for _, instance := range component.Instances {
			if err := totals.add(instance); err != nil {
				return Totals{}, err
			}
		}
	}
	return totals, nil
}

func (t *Totals) add(instance *Instance) error {
	if instance.HasTemplate() || !instance.HasPod() {
		t.Replicas += count(instance.Replicas)
	}
	t.Pods += instance.Pods()
	requests, err := instance.PodRequests()
	if err != nil {
		return err
	}
	for name, amount := range requests.Times(instance.Pods()) {
		t.TotalRequests.add(name, amount)
	}
	if !instance.HasTemplate() {
		return nil
	}
	pod, err := resourcesOf(instance.template.value)
	if err != nil {
		return fmt.Errorf("component %q: %w", instance.String(), err)
	}
	for _, container := range pod.Spec.Containers {
		for name, amount := range container.Resources.Requests {
			t.Requests.add(name, amount)
		}
		for name, amount := range container.Resources.Limits {
			if _, requested := container.Resources.Requests[name]; !requested && strings.Contains(string(name), "/") {
				t.Requests.add(name, amount)
			}
		}
	}
	return nil
}

// PodRequests returns what the scheduler reserves for one pod of the instance,
// with what its operator adds to the template. Init containers, sidecars, overhead
// and pod-level resources count as they do there, and a limit stands in for a
// missing request.
func (i *Instance) PodRequests() (Resources, error) {
	pod, err := resourcesOf(i.pod)
	if err != nil {
		return nil, fmt.Errorf("component %q: %w", i.String(), err)
	}
	return effectiveRequests(pod), nil
}

// PodRequests adds up what the scheduler reserves for Pods, given as JSON, whatever their phase.
func PodRequests(pods ...string) (Resources, error) {
	sum := Resources{}
	for _, json := range pods {
		_, requests, err := readLivePod(json)
		if err != nil {
			return nil, err
		}
		for name, amount := range requests {
			sum.add(name, amount)
		}
	}
	return sum, nil
}

func readLivePod(json string) (jsontree.Value, Resources, error) {
	object, err := jsontree.DecodeMap(json)
	if err != nil {
		return nil, nil, fmt.Errorf("pod: %w", err)
	}
	pod, err := resourcesOf(object)
	if err != nil {
		return nil, nil, fmt.Errorf("pod %q: %w", jsontree.Text(object, "metadata", "name"), err)
	}
	return object, effectiveRequests(pod), nil
}

// effectiveRequests fills in pod's requests as the API server would, and adds them up.
func effectiveRequests(pod *corev1.Pod) Resources {
	requestLimits := func(resources *corev1.ResourceRequirements, except corev1.ResourceList) {
		for name, limit := range resources.Limits {
			_, requested := resources.Requests[name]
			if _, excepted := except[name]; !requested && !excepted {
				resources.Requests[name] = limit
			}
		}
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			requestLimits(&containers[i].Resources, nil)
		}
	}
	var options resourcehelper.PodResourcesOptions
	if len(pod.Spec.Resources.Limits) > 0 {
		requestLimits(pod.Spec.Resources, resourcehelper.AggregateContainerRequests(pod, options))
	}
	return Resources(resourcehelper.PodRequests(pod, options))
}

// resourcesOf returns a pod with only the template's resources, so that no other field
// has to fit the Kubernetes types.
func resourcesOf(template jsontree.Value) (*corev1.Pod, error) {
	r := resourceReader{template: template}
	spec := jsontree.Path{"spec"}
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		InitContainers: r.containers(spec.Join("initContainers")),
		Containers:     r.containers(spec.Join("containers")),
		Overhead:       r.amounts(spec.Join("overhead")),
		Resources:      new(r.requirements(spec)),
	}}
	return pod, r.err
}

// resourceReader reads quantities from a template and keeps the last fault.
type resourceReader struct {
	template jsontree.Value
	err      error
}

func readAs[T any](r *resourceReader, path jsontree.Path, want string) T {
	value := jsontree.Get(r.template, path...)
	result, ok := value.(T)
	if !ok && value != nil {
		r.err = fmt.Errorf("%s: expected %s, found %s", path, want, gojq.Preview(value))
	}
	return result
}

func (r *resourceReader) containers(path jsontree.Path) []corev1.Container {
	list := readAs[jsontree.List](r, path, "a list")
	containers := make([]corev1.Container, len(list))
	for i, entry := range list {
		containers[i].Resources = r.requirements(path.Join(i))
		containers[i].RestartPolicy = new(corev1.ContainerRestartPolicy(jsontree.Text(entry, "restartPolicy")))
	}
	return containers
}

func (r *resourceReader) requirements(owner jsontree.Path) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{
		Requests: r.amounts(owner.Join("resources", "requests")),
		Limits:   r.amounts(owner.Join("resources", "limits")),
	}
}

// Arithmetic on a quantity such as 1e999999999 would not end.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

func (r *resourceReader) amounts(path jsontree.Path) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for name, value := range readAs[jsontree.Map](r, path, "a mapping") {
		if value == nil {
			continue
		}
		if text := strings.TrimSpace(jq.String(value)); !hugeExponent.MatchString(text) {
			if amount, err := resource.ParseQuantity(text); err == nil {
				amounts[corev1.ResourceName(name)] = amount
				continue
			}
		}
		r.err = fmt.Errorf("%s: expected a quantity, found %s", path.Join(name), gojq.Preview(value))
	}
	return amounts
}
