package standin

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// editedLocked returns an object after a patch or an apply.
func (c *Cluster) editedLocked(w *kube.Write, e *entry) (string, error) {
	current, err := e.as(w.Resource)
	if err != nil {
		return "", err
	}
	patch := *w
	if w.Subresource == "scale" {
		path := c.replicasPathLocked(w.Resource)
		if path == "" {
			return "", kube.NotFound(w.Resource, w.Key)
		}
		patch.Body = rawjson.Set("{}", path, gjson.Get(w.Body, "spec.replicas").Raw)
	} else if w.Verb == kube.Apply {
		patch.Verb, patch.Body, err = applyAsPatch(w, cmp.Or(e.applied[w.Manager], "{}"), current.JSON)
	}
	var text string
	if err == nil {
		text, err = patch.Patched(current.JSON)
	}
	switch patched := kube.Parse(text); {
	case err != nil:
	case patched.ResourceVersion != current.ResourceVersion && patched.ResourceVersion != "":
		return "", conflict(w, "the object has been modified")
	case patched.UID != current.UID && patched.UID != "":
		err = errors.New("metadata.uid: field is immutable")
	case patched.Key != current.Key:
		err = errors.New("the name and the namespace cannot change")
	default:
		text, err = c.fitLocked(w.Resource, within(w, current, text), c.extentLocked(w.Resource, current))
	}
	if err != nil {
		return "", invalid(w.Resource, w.Key, err)
	}
	return withGeneration(w.Resource, current, text), nil
}

// extentLocked tells whether a stored object is whole. An edit is not to blame for what a test has left out.
func (c *Cluster) extentLocked(res *kube.Resource, stored *kube.Object) extent {
	if _, err := c.fitLocked(res, stored.JSON, whole); err != nil {
		return partial
	}
	return whole
}

// applyAsPatch returns a patch that sets what an apply names, and removes what only the manager's last one did.
func applyAsPatch(w *kube.Write, last, current string) (kube.Verb, string, error) {
	shape, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(w.Resource.APIVersion(), w.Resource.Kind))
	if err != nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(last), []byte(w.Body), []byte(current))
		return kube.MergePatch, string(patch), err
	}
	lists, err := strategicpatch.NewPatchMetaFromStruct(shape)
	if err != nil {
		return "", "", err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch([]byte(last), []byte(w.Body), []byte(current), lists, true)
	return kube.StrategicPatch, string(patch), err
}

// replicasPathLocked returns the field that the scale subresource sets, or "" if the kind has none.
func (c *Cluster) replicasPathLocked(res *kube.Resource) string {
	if kind := c.customKindLocked(res); kind.definition != "" {
		return strings.TrimPrefix(kind.version().Get("subresources.scale.specReplicasPath").Str, ".")
	}
	scalable := []string{"deployments.apps", "replicasets.apps", "statefulsets.apps", "replicationcontrollers"}
	if res.Custom() || slices.Contains(scalable, res.String()) {
		return "spec.replicas"
	}
	return ""
}

// within returns the current object with as much of text as the write's endpoint can change.
func within(w *kube.Write, current *kube.Object, text string) string {
	if w.Subresource == "status" {
		return rawjson.Copy(current.JSON, text, "status")
	}
	if w.Resource.HasStatus {
		text = rawjson.Copy(text, current.JSON, "status")
	}
	return copyMetadata(text, current.JSON, kube.ServerFields...)
}

// withGeneration returns the next version of an object, with a new generation if more than its metadata and status differs.
func withGeneration(res *kube.Resource, current *kube.Object, next string) string {
	counts := func(path rawjson.Path) bool { return path[0] != "metadata" && (path[0] != "status" || !res.HasStatus) }
	if current.Generation == 0 || !slices.ContainsFunc(kube.Changes(current, kube.Parse(next)), counts) {
		return next
	}
	return rawjson.Set(next, "metadata.generation", strconv.FormatInt(current.Generation+1, 10))
}
