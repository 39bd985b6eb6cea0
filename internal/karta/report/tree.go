package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"kite/internal/karta"
	"kite/internal/karta/live"
)

// Tree describes one workload.
type Tree struct {
	Summary
	// Suspendable is as a script sees it with scale_to_zero=True, which ScalesToZero says that it needs.
	Suspendable         bool      `json:"suspendable"`
	ScalesToZero        bool      `json:"scalesToZero,omitempty"`
	UnsuspendableReason string    `json:"unsuspendableReason,omitempty"`
	Root                Component `json:"root"`
	// OtherPods are the pods that fit no instance, each with the reason.
	OtherPods []Pod `json:"otherPods,omitempty"`
}

// Component is a node of the tree.
type Component struct {
	Name       string      `json:"name"`
	Kind       string      `json:"kind,omitempty"`
	PodBearing bool        `json:"podBearing"`
	Error      string      `json:"error,omitempty"`
	Instances  []Instance  `json:"instances"`
	Children   []Component `json:"children,omitempty"`
}

// Instance is one instance of a component, with its live pods.
type Instance struct {
	ID          string `json:"id,omitempty"`
	Replicas    *int32 `json:"replicas,omitempty"`
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
	// Copies is how many times a group is repeated. Replicas is then the size of each.
	Copies      *int32 `json:"copies,omitempty"`
	HasTemplate bool   `json:"hasTemplate"`
	// Pods is how many the spec asks for.
	Pods          int64             `json:"pods"`
	PodRequests   map[string]string `json:"podRequests,omitempty"`
	TotalRequests map[string]string `json:"totalRequests,omitempty"`
	Error         string            `json:"error,omitempty"`
	LivePods      []Pod             `json:"livePods,omitempty"`
}

// Pod is a live pod.
type Pod struct {
	Name string `json:"name"`
	// Phase is status.phase, or Terminating.
	Phase   string `json:"phase"`
	Ready   bool   `json:"ready"`
	Node    string `json:"node,omitempty"`
	Replica string `json:"replica,omitempty"`
	Error   string `json:"error,omitempty"`
}

// Describe builds the tree. pods holds the JSON of the pods that belong to the
// workload by their owner references, and is nil offline. It fails only if ctx
// has ended.
func Describe(ctx context.Context, workload *karta.Workload, pods []string) (*Tree, error) {
	summary, err := summarize(ctx, workload)
	if err != nil {
		return nil, err
	}
	components, err := workload.Components(ctx)
	if err != nil {
		return nil, err
	}
	located := map[*karta.Instance][]Pod{}
	for _, json := range pods {
		pod := readPod(json)
		location, err := workload.Locate(ctx, json)
		if err != nil {
			pod.Error = err.Error()
		}
		pod.Replica = location.Replica
		located[location.Instance] = append(located[location.Instance], pod)
	}
	for _, pods := range located {
		slices.SortFunc(pods, func(a, b Pod) int { return cmp.Compare(a.Name, b.Name) })
	}
	tree := &Tree{Summary: summary, Root: describeComponent(components[0], located), OtherPods: located[nil]}
	tree.addSuspendable(ctx, *workload)
	return tree, ctx.Err()
}

// addSuspendable takes a copy of the workload, whose options it changes.
func (t *Tree) addSuspendable(ctx context.Context, workload karta.Workload) {
	workload.SetOptions(karta.Options{ScaleToZero: true})
	var err error
	if t.Suspendable, t.UnsuspendableReason, err = workload.Suspendable(ctx); err != nil {
		t.UnsuspendableReason = err.Error()
	}
	t.ScalesToZero = t.Suspendable && workload.Definition().ScalesToZero()
}

// DescribeLive is Describe for the one workload of an inventory, with its live use.
func DescribeLive(ctx context.Context, inventory *live.Inventory) (*Tree, error) {
	found := inventory.Workloads[0]
	tree, err := Describe(ctx, found.Workload, found.PodTexts())
	if err != nil {
		return nil, err
	}
	tree.addLive(inventory.Usage(ctx, found))
	return tree, nil
}

func readPod(json string) Pod {
	pod := Pod{
		Name:  gjson.Get(json, "metadata.name").Str,
		Phase: cmp.Or(gjson.Get(json, "status.phase").Str, "Unknown"),
		Ready: gjson.Get(json, `status.conditions.#(type=="Ready").status`).Str == "True",
		Node:  gjson.Get(json, "spec.nodeName").Str,
	}
	if gjson.Get(json, "metadata.deletionTimestamp").Str != "" {
		pod.Phase = "Terminating"
	}
	return pod
}

func describeComponent(component *karta.Component, located map[*karta.Instance][]Pod) Component {
	node := Component{Name: component.Name, Kind: component.Kind.Kind, PodBearing: component.PodBearing, Instances: []Instance{}}
	if component.Err != nil {
		node.Error = component.Err.Error()
	}
	for _, instance := range component.Instances {
		described := Instance{
			ID: instance.ID, Replicas: instance.Replicas, MinReplicas: instance.MinReplicas, MaxReplicas: instance.MaxReplicas,
			Copies: instance.Copies, HasTemplate: instance.HasTemplate(), Pods: instance.Pods(), LivePods: located[instance],
		}
		if requests, err := instance.PodRequests(); err != nil {
			described.Error = err.Error()
		} else {
			described.PodRequests, described.TotalRequests = requests.Strings(), requests.Times(instance.Pods()).Strings()
		}
		node.Instances = append(node.Instances, described)
	}
	for _, child := range component.Children {
		node.Children = append(node.Children, describeComponent(child, located))
	}
	return node
}
