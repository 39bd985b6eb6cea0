package k8smod

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/base/input"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
	"kite/runtime"
)

var patchVerbs = map[string]kube.Verb{"merge": kube.MergePatch, "strategic": kube.StrategicPatch, "json": kube.JSONPatch}

var propagations = map[string]metav1.DeletionPropagation{
	"background": metav1.DeletePropagationBackground, "foreground": metav1.DeletePropagationForeground, "orphan": metav1.DeletePropagationOrphan,
}

func (k *K8s) editBuiltins() []*runtime.Builtin {
	const orObject = " An object can stand for kind and name; one that was remade meanwhile then counts as absent."
	// An object in first place moves the last argument to the place of the name.
	params := func(last string) []runtime.Param {
		return []runtime.Param{targetType.Arg("kind").Naming(), runtime.Any.Opt("name"), runtime.Any.Opt(last)}
	}
	patches := func(last string, at ...string) []runtime.Use {
		return []runtime.Use{{Param: "kind", Verbs: []string{"patch"}, Sends: &runtime.Body{Params: []string{last, "name"}, At: at}}}
	}
	metadata := func(name, field string) *runtime.Builtin {
		return k.remote(runtime.Builtin{
			Name: name, Doc: "Sets " + field + " and returns the object. A value of None removes its key." + orObject,
			Params: params(field), Uses: patches(field, "metadata", field), Returns: subject,
		}, func(r *request) (starlark.Value, error) { return setMetadata(r, field) })
	}
	return []*runtime.Builtin{
		k.remote(runtime.Builtin{
			Name: "patch", Doc: "Sends a patch, given as data or text, and returns the object." + orObject,
			Params:   params("patch"),
			Keywords: []runtime.Param{runtime.OneOf("merge", "strategic", "json").Default("type", starlark.String("merge"))},
			Uses:     patches("patch"), Returns: subject,
		}, patch),
		metadata("label", "labels"),
		metadata("annotate", "annotations"),
		k.remote(runtime.Builtin{
			Name: "delete", Doc: "Deletes an object and returns True. With missing_ok it returns False for an absent one." + orObject,
			Params: []runtime.Param{targetType.Arg("kind").Naming(), runtime.String.Opt("name")},
			Keywords: []runtime.Param{
				runtime.OneOf("Background", "Foreground", "Orphan").Default("propagation", starlark.String("Background")),
				runtime.Duration.Opt("grace_period"), runtime.Bool.Opt("missing_ok"),
			},
			Uses: uses("kind", "delete"), Returns: runtime.Plain,
		}, remove),
	}
}

// target reads the arguments (kind, name) or (obj).
func (r *request) target() (target, error) {
	if _, byName := r.Value("kind").(starlark.String); !byName {
		_, t, err := r.objectArg("kind")
		return t, err
	}
	name, ok := r.Value("name").(starlark.String)
	if !ok {
		return target{}, errors.New("a kind must be followed by the object's name")
	}
	return r.named(r.String("kind"), string(name))
}

// onlyTarget is target for a call that has no further positional argument.
func (r *request) onlyTarget() (target, error) {
	if _, byName := r.Value("kind").(starlark.String); !byName && r.Has("name") {
		return target{}, errNameAfterObject
	}
	return r.target()
}

// targetAnd reads the arguments (kind, name, last) or (obj, last).
func (r *request) targetAnd(last string) (target, starlark.Value, error) {
	value := r.Value(last)
	if _, byName := r.Value("kind").(starlark.String); !byName && r.Has("name") {
		if value != nil {
			return target{}, nil, errNameAfterObject
		}
		value = r.Value("name")
	}
	t, err := r.target()
	if err == nil && value == nil {
		err = errors.New("missing argument " + last)
	}
	return t, value, err
}

var errNameAfterObject = errors.New("an object stands for kind and name, so no name may follow it")

func patch(r *request) (starlark.Value, error) {
	t, value, err := r.targetAnd("patch")
	if err != nil {
		return nil, err
	}
	body, err := patchJSON(value)
	if err != nil {
		return nil, fmt.Errorf("patch: %w", err)
	}
	verb := patchVerbs[strings.ToLower(r.String("type"))]
	if parsed := gjson.Parse(body); verb == kube.JSONPatch && !parsed.IsArray() {
		return nil, errors.New(`a patch of type="json" is a list of operations`)
	} else if verb != kube.JSONPatch && !parsed.IsObject() {
		return nil, errors.New(`a patch is a dict; for a list of operations pass type="json"`)
	}
	return wrap(r.patch(t, verb, body))
}

func patchJSON(v starlark.Value) (string, error) {
	text, isText := v.(starlark.String)
	if !isText {
		return object.ToJSON(v)
	}
	nodes, err := input.Nodes("text", string(text))
	if err != nil {
		return "", err
	}
	if len(nodes) != 1 {
		return "", fmt.Errorf("the text holds %d documents, want one", len(nodes))
	}
	return input.JSON(nodes[0])
}

// patch sends a patch. With a UID in it, the server refuses it for any other holder of the name.
func (r *request) patch(t target, verb kube.Verb, body string) (*kube.Object, error) {
	switch {
	case t.uid == "":
	case verb == kube.JSONPatch:
		body = rawjson.Set(body, "-1", `{"op":"replace","path":"/metadata/uid","value":`+rawjson.Quote(t.uid)+`}`)
	default:
		body = rawjson.Set(body, "metadata.uid", rawjson.Quote(t.uid))
	}
	reply, err := r.client.Write(r.ctx, kube.Write{Verb: verb, Resource: t.resource, Key: t.key, Body: body})
	return reply, t.remadeIsAbsent(err)
}

func (t target) remadeIsAbsent(err error) error {
	if t.uid != "" && (apierrors.IsInvalid(err) && strings.Contains(err.Error(), "metadata.uid") ||
		apierrors.IsConflict(err) && strings.Contains(err.Error(), "UID in")) {
		return fmt.Errorf("%w: it was deleted, and another has its name", kube.NotFound(t.resource, t.key))
	}
	return err
}

func setMetadata(r *request, field string) (starlark.Value, error) {
	t, value, err := r.targetAnd(field)
	if err != nil {
		return nil, err
	}
	if err := textsType.Check(value); err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	text, err := object.ToJSON(value)
	if err != nil {
		return nil, err
	}
	return wrap(r.patch(t, kube.MergePatch, rawjson.Set("{}", "metadata."+field, text)))
}

func remove(r *request) (starlark.Value, error) {
	t, err := r.onlyTarget()
	if err != nil {
		return nil, err
	}
	options := metav1.DeleteOptions{PropagationPolicy: new(propagations[strings.ToLower(r.String("propagation"))])}
	if r.Has("grace_period") {
		options.GracePeriodSeconds = new(int64(math.Ceil(r.Duration("grace_period").Seconds())))
	}
	err = t.remadeIsAbsent(r.client.Delete(r.ctx, t.resource, t.key, t.uid, options))
	if r.Bool("missing_ok") && apierrors.IsNotFound(err) {
		return starlark.False, nil
	}
	return starlark.True, err
}
