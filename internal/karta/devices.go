package karta

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"

	"kite/internal/base/jsontree"
)

// Devices counts accelerators. A whole GPU, a MIG instance and a shared slice
// each count as one, under their own names. The zero value is an empty sum.
type Devices struct {
	// GPUs is the sum of those Accelerators that are GPUs.
	GPUs int64
	// Accelerators are counts by resource name or DRA device class, GPUs included.
	Accelerators map[string]int64
	// Gaps say which devices could not be counted. Workload.Gaps includes them.
	Gaps []string

	exclusive []deviceCount
	shared    map[string][]deviceCount // by the claim's namespace/name
}

type deviceCount struct {
	name  string
	gpu   bool
	count int64
}

// SharedClaims returns the GPUs of each claim that other workloads can use too, by namespace/name.
// A claim with no accelerators is left out.
func (d Devices) SharedClaims() map[string]int64 {
	gpus := map[string]int64{}
	for claim, counts := range d.shared {
		var one Devices
		one.addShared(claim, counts)
		if len(one.Accelerators) > 0 {
			gpus[claim] = one.GPUs
		}
	}
	return gpus
}

// Add adds other to d. A claim that both use counts once.
func (d *Devices) Add(other Devices) {
	d.addExclusive(other.exclusive, 1)
	for claim, counts := range other.shared {
		d.addShared(claim, counts)
	}
	for _, gap := range other.Gaps {
		d.addGap("%s", gap)
	}
}

func (d *Devices) addExclusive(counts []deviceCount, pods int64) {
	for _, c := range counts {
		c.count = cappedProduct(c.count, pods)
		d.exclusive = append(d.exclusive, c)
		d.tally(c)
	}
}

func (d *Devices) addShared(claim string, counts []deviceCount) {
	if _, counted := d.shared[claim]; counted {
		return
	}
	if d.shared == nil {
		d.shared = map[string][]deviceCount{}
	}
	d.shared[claim] = counts
	for _, c := range counts {
		d.tally(c)
	}
}

func (d *Devices) tally(c deviceCount) {
	if c.count <= 0 {
		return
	}
	if d.Accelerators == nil {
		d.Accelerators = map[string]int64{}
	}
	d.Accelerators[c.name] = cappedSum(d.Accelerators[c.name], c.count)
	if c.gpu {
		d.GPUs = cappedSum(d.GPUs, c.count)
	}
}

func (d *Devices) addGap(format string, args ...any) {
	if gap := fmt.Sprintf(format, args...); !slices.Contains(d.Gaps, gap) {
		d.Gaps = append(d.Gaps, gap)
	}
}

// An absurd request must not wrap around and fit under a budget.
func cappedSum(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

func cappedProduct(a, b int64) int64 {
	if b > 0 && a > math.MaxInt64/b {
		return math.MaxInt64
	}
	return a * b
}

// Devices counts what the spec asks for, suspended or not. Like Totals, it
// fails rather than leave out a component.
func (w *Workload) Devices(ctx context.Context) (Devices, error) {
	instances, err := w.podInstances(ctx)
	if err != nil {
		return Devices{}, err
	}
	counter := deviceCounter{names: w.options.DeviceNames, lookups: w.lookups}
	for _, instance := range instances {
		requests, err := instance.PodRequests()
		if err != nil {
			return Devices{}, err
		}
		counter.addPods(ctx, w.Namespace(), instance.pod, requests, instance.Pods())
		// A definition's pod expression may leave the template's metadata out.
		if instance.HasTemplate() && jsontree.Get(instance.pod, "metadata", "annotations") == nil {
			counter.addShare(instance.template.value, instance.Pods())
		}
	}
	return counter.Devices, ctx.Err()
}

// PodDevices counts the devices of Pods, given as JSON, whatever their phase. A
// claim that has been allocated counts what it was given.
func PodDevices(ctx context.Context, options Options, pods ...string) (Devices, error) {
	counter := deviceCounter{names: options.DeviceNames, lookups: newLookups(options.Resolver)}
	for _, json := range pods {
		pod, requests, err := readLivePod(json)
		if err != nil {
			return Devices{}, err
		}
		counter.addPods(ctx, jsontree.Text(pod, "metadata", "namespace"), pod, requests, 1)
	}
	return counter.Devices, ctx.Err()
}

type deviceCounter struct {
	Devices
	names   DeviceNames
	lookups *lookups
}

// addPods counts some pods that are alike. pod is a Pod or a template.
func (c *deviceCounter) addPods(ctx context.Context, namespace string, pod jsontree.Value, requests Resources, pods int64) {
	if pods == 0 {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(requests)) {
		amount := requests[key]
		count := int64(math.MaxInt64)
		if amount.CmpInt64(count) < 0 {
			count = amount.Value()
		}
		if count <= 0 {
			continue
		}
		name, isClass := strings.CutPrefix(string(key), resourcev1.ResourceDeviceClassPrefix)
		switch sort := c.names.sortOf(name); {
		case sort == gpuDevice || sort == otherAccelerator:
			c.addExclusive([]deviceCount{{name, sort == gpuDevice, count}}, pods)
		case sort == unknownDevice && (isClass || suggestsAccelerator.MatchString(name)):
			c.addGap("%s is requested, but is not known as a count of accelerators", name)
		}
	}
	c.addShare(pod, pods)
	claims, _ := jsontree.Get(pod, "spec", "resourceClaims").(jsontree.List)
	for _, entry := range claims {
		c.addClaim(ctx, namespace, pod, entry, pods)
	}
}
