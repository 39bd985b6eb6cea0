package k8smod

import (
	"crypto/rand"
	"time"

	"go.starlark.net/starlark"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/runtime"
)

func (k *K8s) wakeBuiltin() *runtime.Builtin {
	return k.remote(runtime.Builtin{
		Name: "wake",
		Doc: "Has an object's handler run, on whichever replica leads, and returns True. With missing_ok it returns False for an absent one. " +
			"An object can stand for kind and name.",
		Params:   []runtime.Param{targetType.Arg("kind").Naming(), runtime.String.Opt("name")},
		Keywords: []runtime.Param{runtime.Bool.Opt("missing_ok")},
		Uses:     uses("kind", "patch"), Returns: runtime.Plain,
	}, wake)
}

func wake(r *request) (starlark.Value, error) {
	t, err := r.onlyTarget()
	if err != nil {
		return nil, err
	}
	// The time is for people. The rest tells apart two calls at one time.
	value := r.Now().UTC().Format(time.RFC3339) + " " + rand.Text()[:8]
	_, err = r.patch(t, kube.MergePatch, rawjson.Set("{}", "metadata.annotations."+marks.WakeAnnotation, rawjson.Quote(value)))
	if r.Bool("missing_ok") && apierrors.IsNotFound(err) {
		return starlark.False, nil
	}
	return starlark.True, err
}
