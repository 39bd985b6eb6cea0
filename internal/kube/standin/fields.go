package standin

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"

	"kite/internal/kube"
)

// selectableFields lists the fields, besides the name and the namespace, by which the server selects a built-in kind.
var selectableFields = map[string][]string{
	"events": {
		"involvedObject.apiVersion", "involvedObject.fieldPath", "involvedObject.kind", "involvedObject.name", "involvedObject.namespace",
		"involvedObject.resourceVersion", "involvedObject.uid", "reason", "reportingComponent", "source", "type",
	},
	"jobs.batch": {"status.successful"},
	"namespaces": {"status.phase"},
	"nodes":      {"spec.unschedulable"},
	"pods": {
		"spec.hostNetwork", "spec.nodeName", "spec.restartPolicy", "spec.schedulerName", "spec.serviceAccountName",
		"status.nominatedNodeName", "status.phase", "status.podIP",
	},
	"replicationcontrollers": {"status.replicas"},
	"secrets":                {"type"},
	"services":               {"spec.clusterIP", "spec.type"},
}

// listedGroups are those for which selectableFields is complete. In others, any field is taken.
var listedGroups = []string{"", "apps", "autoscaling", "batch", "discovery.k8s.io", "networking.k8s.io", "policy", "rbac.authorization.k8s.io"}

// checkFieldsLocked refuses a field selector that the server would.
func (c *Cluster) checkFieldsLocked(q kube.Query) error {
	known := slices.Concat([]string{"metadata.name", "metadata.namespace"}, selectableFields[q.Resource.String()])
	if kind := c.customKindLocked(q.Resource); kind.definition != "" {
		for _, path := range kind.version().Get("selectableFields.#.jsonPath").Array() {
			known = append(known, strings.TrimPrefix(path.Str, "."))
		}
	} else if !slices.Contains(listedGroups, q.Resource.Group) {
		return nil
	}
	selector, err := fields.ParseSelector(q.Fields)
	if err != nil {
		return kube.Explain(apierrors.NewBadRequest(err.Error()))
	}
	for _, term := range selector.Requirements() {
		if !slices.Contains(known, term.Field) {
			message := fmt.Sprintf("the server cannot select %s by %s, only by %s", q.Resource, term.Field, strings.Join(known, ", "))
			return kube.Explain(apierrors.NewBadRequest(message))
		}
	}
	return nil
}
