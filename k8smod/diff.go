package k8smod

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"go.starlark.net/starlark"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/kube"
	"kite/internal/kube/diff"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
	"kite/runtime"
)

func (k *K8s) diffBuiltin() *runtime.Builtin {
	return k.remote(runtime.Builtin{
		Name: "diff",
		Doc: "Returns what a forced apply would change, as {has_drift, drifted_fields, conflicts, diff, live, applied}: one for one, a list for several. " +
			"conflicts has a {field, message} for each field of another manager; diff hides a Secret's values.",
		Params: []runtime.Param{manifestType.Arg("manifest")}, Keywords: []runtime.Param{fieldManagerParam},
		Uses: sends("", "get", "create", "patch"),
	}, func(r *request) (starlark.Value, error) { return r.eachManifest(r.drift) })
}

type drift struct {
	HasDrift      bool            `json:"has_drift"`
	DriftedFields []string        `json:"drifted_fields"`
	Conflicts     []fieldConflict `json:"conflicts"`
	Diff          string          `json:"diff"`
	Live          json.RawMessage `json:"live"`
	Applied       json.RawMessage `json:"applied"`
}

type fieldConflict struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (r *request) drift(text string) (starlark.Value, error) {
	m, err := r.manifest(text)
	if err != nil {
		return nil, err
	}
	d := drift{DriftedFields: []string{}}
	var live, applied *kube.Object
	// Someone's write between the two requests would look like drift.
	for tries := 0; tries == 0 || live != nil && live.ResourceVersion != applied.ResourceVersion; tries++ {
		if tries == 8 {
			return nil, errors.New(m.Resource.Describe(m.Key) + " keeps changing")
		}
		if live, err = r.client.Get(r.ctx, m.Resource, m.Key); kube.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if applied, d.Conflicts, err = r.rehearseApply(m); err != nil {
			return nil, err
		}
	}
	var before string
	if live != nil {
		before = live.JSON
		for _, path := range kube.Changes(live, applied) {
			d.DriftedFields = append(d.DriftedFields, path.String())
		}
		slices.Sort(d.DriftedFields)
	}
	if d.Diff, err = diff.Objects(before, applied.JSON); err != nil {
		return nil, err
	}
	d.HasDrift, d.Live, d.Applied = d.Diff != "", json.RawMessage(cmp.Or(before, "null")), json.RawMessage(applied.JSON)
	return object.DictFromJSON(rawjson.Encode(d)), nil
}

// rehearseApply returns the result of a forced apply, and the fields that needed the force.
func (r *request) rehearseApply(m kube.Manifest) (*kube.Object, []fieldConflict, error) {
	w := kube.Write{Verb: kube.Apply, Resource: m.Resource, Key: m.Key, Body: m.JSON, Manager: r.String("field_manager"), DryRun: true}
	applied, err := r.client.Write(r.ctx, w)
	conflicts := []fieldConflict{}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) {
		for _, cause := range status.ErrStatus.Details.Causes {
			conflicts = append(conflicts, fieldConflict{cause.Field, cause.Message})
		}
		w.Force = true
		applied, err = r.client.Write(r.ctx, w)
	}
	return applied, conflicts, err
}
