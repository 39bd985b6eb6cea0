package kube

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// Health says whether an object does what its spec asks.
type Health struct {
	Ready bool
	// Failure is set when waiting longer is not expected to help.
	Failure string
}

// Health follows kstatus, except that a Job is ready only once it is complete.
func (o *Object) Health() Health {
	var decoded unstructured.Unstructured
	if err := decoded.UnmarshalJSON([]byte(o.JSON)); err != nil {
		return Health{Failure: "the object has no kind"}
	}
	result, err := status.Compute(&decoded)
	switch {
	case err != nil:
		return Health{Failure: err.Error()}
	case result.Status == status.FailedStatus:
		return Health{Failure: result.Message}
	case result.Status != status.CurrentStatus:
		return Health{}
	case decoded.GetKind() == "Job" && decoded.GetAPIVersion() == "batch/v1":
		return Health{Ready: o.Condition("Complete").Get("status").Str == "True"}
	}
	return Health{Ready: true}
}
