package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/karta"
	"kite/internal/kube"
)

// Usage is what some pods request now. Like a ResourceQuota, it counts each pod from
// its creation until it has succeeded, failed or gone.
type Usage struct {
	// Pods holds their names.
	Pods []string
	// Pending is how many of them have not started.
	Pending  int
	Requests karta.Resources
	// Devices also holds the gaps.
	Devices karta.Devices
	// Since is when the oldest of them was created, and zero if there is none.
	Since time.Time
}

// Add adds the use of other pods. A claim that both have counts once.
func (u *Usage) Add(other Usage) {
	u.Pods, u.Pending = append(u.Pods, other.Pods...), u.Pending+other.Pending
	u.Requests = Sum(u.Requests, other.Requests)
	u.Devices.Add(other.Devices)
	u.began(other.Since)
}

func (u *Usage) began(at time.Time) {
	if !at.IsZero() && (u.Since.IsZero() || at.Before(u.Since)) {
		u.Since = at
	}
}

// Sum returns the amounts of a and b together.
func Sum(a, b karta.Resources) karta.Resources {
	sum := a.Times(1)
	for name, amount := range b {
		total := sum[name]
		total.Add(amount)
		sum[name] = total
	}
	return sum
}

// Usage measures the pods of one of the inventory's workloads.
func (inv *Inventory) Usage(ctx context.Context, found *Found) (usage Usage, err error) {
	if inv.NoPods != nil {
		return usage, fmt.Errorf("its pods cannot be listed: %w", inv.NoPods)
	}
	var active []string
	for _, pod := range found.Pods {
		phase := cmp.Or(pod.Get("status.phase").Str, "Pending")
		if phase == "Succeeded" || phase == "Failed" {
			continue
		}
		if phase == "Pending" {
			usage.Pending++
		}
		active, usage.Pods = append(active, pod.JSON), append(usage.Pods, pod.Name)
		usage.began(pod.Meta("creationTimestamp").Time())
	}
	if usage.Requests, err = karta.PodRequests(active...); err != nil {
		return Usage{}, err
	}
	if usage.Devices, err = karta.PodDevices(ctx, inv.Options, active...); err != nil {
		return Usage{}, err
	}
	usage.Devices.Gaps = append(usage.Devices.Gaps, inv.brokenLinksOf(found)...)
	return usage, nil
}

// brokenLinksOf says why pods may be missing from a workload, or why it may be part of another one.
func (inv *Inventory) brokenLinksOf(found *Found) (gaps []string) {
	for kind, err := range inv.BrokenLinks {
		isChild := slices.ContainsFunc(found.Kind.Definition.ChildKinds, func(child schema.GroupVersionKind) bool { return child.GroupKind() == kind })
		if isChild || found.Owner != nil && found.Owner.Kind.GroupKind() == kind {
			gaps = append(gaps, err.Error())
		}
	}
	slices.Sort(gaps)
	return gaps
}

// PodTexts returns the JSON of the workload's pods.
func (f *Found) PodTexts() []string { return texts(f.Pods) }

// One takes the inventory of one workload, which it reads by name.
func (s Survey) One(ctx context.Context, kind Kind, name string) (*Inventory, error) {
	object, err := s.Client.Get(ctx, kind.Resource, kind.Resource.Key(s.Namespace, name))
	if err != nil {
		return nil, err
	}
	s.Namespace = object.Namespace
	r := s.newSurveyor()
	found, err := r.add(kind, object)
	if err != nil {
		return nil, err
	}
	pods := r.listing(ctx, podKind)
	r.NoPods = pods.err
	found.Pods = slices.DeleteFunc(slices.Clone(pods.objects), func(pod *kube.Object) bool {
		return pod.UID != object.UID && !slices.ContainsFunc(r.ownersOf(ctx, pod), func(owner Owner) bool { return owner.UID == object.UID })
	})
	return r.Inventory, nil
}
