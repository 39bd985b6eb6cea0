package kube

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// Health says whether an object does what its spec asks. The table in docs/operators.md has the rules.
type Health struct {
	Ready bool
	// Failure is set when waiting longer is not expected to help.
	Failure string
}

// Health judges an object by itself. [Client.Health] also knows what its kind promises.
func (o *Object) Health() Health { return report{Object: o}.health() }

// Health judges an object of the resource, without its schema.
func (r *Resource) Health(obj *Object) Health { return reportOf(r, obj).health() }

// Health judges an object by all that can be known. It needs no right, since anyone may read
// a schema, and fails only if the server cannot give the schema just now.
func (c *Client) Health(ctx context.Context, res *Resource, obj *Object) (Health, error) {
	health := res.Health(obj)
	if !health.Ready || !res.Custom() || obj.Condition("Ready").Exists() {
		return health, nil
	}
	awaited, err := c.awaitsFirstStatus(ctx, res, obj)
	return Health{Ready: err == nil && !awaited}, err
}

// Holds reports whether a condition of an object is True, and not left from an earlier spec.
func (r *Resource) Holds(obj *Object, conditionType string) bool {
	return reportOf(r, obj).holds(conditionType)
}

// A report is an object, read for what its controller says of it.
type report struct {
	*Object
	// lag is how far an up-to-date observedGeneration is behind. Without
	// a status subresource, the write of a status raises the generation.
	lag int64
}

func reportOf(res *Resource, obj *Object) report {
	if res.Custom() && !res.HasStatus {
		return report{obj, 1}
	}
	return report{Object: obj}
}

// isStale reports whether an observedGeneration is of another spec: an earlier one or, if it is ahead, that of
// an object that this one was restored from. Some controllers write a string: the number, or a hash, which says nothing.
func (r report) isStale(observed gjson.Result) bool {
	generation, err := strconv.ParseInt(observed.String(), 10, 64)
	isAhead := observed.Type == gjson.Number && generation > r.Generation
	return err == nil && r.Generation > 0 && (generation+r.lag < r.Generation || isAhead)
}

func (r report) holds(conditionType string) bool {
	entry := r.Condition(conditionType)
	observed := entry.Get("observedGeneration")
	if !observed.Exists() {
		observed = r.Get("status.observedGeneration")
	}
	return strings.EqualFold(entry.Get("status").String(), "True") && !r.isStale(observed)
}

func (r report) health() Health {
	kind := r.Get("kind").Str
	if kind == "" {
		return Health{Failure: "the object has no kind"}
	}
	if r.Deleting || r.isStale(r.Get("status.observedGeneration")) {
		return Health{}
	}
	version, _ := schema.ParseGroupVersion(r.Get("apiVersion").Str)
	if (&Resource{Group: version.Group}).Custom() {
		return r.byConventions()
	}
	switch kind {
	case "Pod":
		return r.ofPod()
	case "Job":
		return r.ofJob()
	case "Service":
		hasAddress := slices.ContainsFunc(r.Get("status.loadBalancer.ingress").Array(), func(point gjson.Result) bool {
			return point.Get("ip").Str != "" || point.Get("hostname").Str != ""
		})
		return Health{Ready: r.Get("spec.type").Str != "LoadBalancer" || hasAddress}
	case "PersistentVolumeClaim":
		if r.Get("status.phase").Str == "Lost" {
			return Health{Failure: "its volume is lost"}
		}
		return Health{Ready: r.Get("status.phase").Str == "Bound"}
	case "Node":
		return Health{Ready: r.holds("Ready")}
	case "APIService":
		return Health{Ready: r.holds("Available")}
	case "ReplicationController":
		return Health{Ready: r.hasAllReplicas()}
	case "StatefulSet":
		// kstatus counts no Pods under the strategy OnDelete.
		health := r.byKstatus("apps/v1")
		health.Ready = health.Ready && r.hasAllReplicas()
		return health
	case "Deployment", "DaemonSet", "ReplicaSet":
		return r.byKstatus("apps/v1")
	case "CustomResourceDefinition":
		return r.byKstatus("apiextensions.k8s.io/v1")
	}
	return r.byConventions()
}

// byKstatus is for the kinds of which "reconciled", which is all that kstatus tells, means healthy.
func (r report) byKstatus(apiVersion string) Health {
	var decoded unstructured.Unstructured
	if err := decoded.UnmarshalJSON([]byte(r.JSON)); err != nil {
		return Health{Failure: err.Error()}
	}
	decoded.SetAPIVersion(apiVersion) // a script's dict may have none
	result, err := status.Compute(&decoded)
	switch {
	case err != nil:
		return Health{Failure: err.Error()}
	case result.Status == status.FailedStatus:
		return Health{Failure: result.Message}
	}
	return Health{Ready: result.Status == status.CurrentStatus}
}

func (r report) ofPod() Health {
	switch r.Get("status.phase").Str {
	case "Failed":
		return Health{Failure: cmp.Or(r.Get("status.message").Str, r.Get("status.reason").Str, "its phase is Failed")}
	case "Unknown":
		return Health{}
	}
	return r.byKstatus("v1")
}

func (r report) ofJob() Health {
	health := r.byKstatus("batch/v1")
	health.Ready = health.Ready && r.holds("Complete")
	return health
}

func (r report) hasAllReplicas() bool {
	wanted, serving := int64(1), r.Get("status.readyReplicas")
	if replicas := r.Get("spec.replicas"); replicas.Exists() {
		wanted = replicas.Int()
	}
	if r.Get("spec.minReadySeconds").Int() > 0 {
		serving = r.Get("status.availableReplicas")
	}
	return serving.Int() >= wanted && r.Get("status.replicas").Int() <= wanted
}

// The conditions that stand in for Ready where there is none.
var (
	trueWhenHealthy  = []string{"Available", "Healthy", "Established", "Accepted", "Programmed", "Succeeded"}
	falseWhenHealthy = []string{"Degraded", "Denied"}
)

// byConventions is for a kind whose status can have any shape.
func (r report) byConventions() Health {
	hasReady, phase := r.Condition("Ready").Exists(), r.Get("status.phase").Str
	switch {
	case r.holds("Reconciling"):
		return Health{}
	case r.holds("Stalled"):
		return r.failureIn("Stalled")
	case hasReady:
		return Health{Ready: r.holds("Ready")}
	case r.holds("Failed"):
		return r.failureIn("Failed")
	case phase == "Failed", phase == "Error":
		return Health{Failure: cmp.Or(r.Get("status.message").Str, "its phase is "+phase)}
	case phase == "Pending", r.Get("status.ready").Type == gjson.False:
		return Health{}
	}
	isUnmet := func(conditionType string) bool { return r.Condition(conditionType).Exists() && !r.holds(conditionType) }
	return Health{Ready: !slices.ContainsFunc(trueWhenHealthy, isUnmet) && !slices.ContainsFunc(falseWhenHealthy, r.holds)}
}

func (r report) failureIn(conditionType string) Health {
	condition := ConditionOf(r.Condition(conditionType))
	return Health{Failure: cmp.Or(condition.Message, condition.Reason, "it has the condition "+conditionType)}
}
