package k8smod

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/runtime"
)

var taintEffects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}

func (k *K8s) nodeBuiltins() []*runtime.Builtin {
	node := runtime.String.Arg("node")
	key := runtime.Text("string", func(key string) error { return invalid(key, "a taint's key", validation.IsQualifiedName(key)) }).Arg("key")
	effect := runtime.OneOf(taintEffects...)
	cordon := func(name, doc string, unschedulable bool) *runtime.Builtin {
		return k.remote(runtime.Builtin{
			Name: name, Doc: doc, Params: []runtime.Param{node},
			Uses: []runtime.Use{{Resource: "nodes", NameParam: "node", Verbs: []string{"patch"}}}, Returns: subject,
		}, func(r *request) (starlark.Value, error) {
			t, err := r.named("v1/nodes", r.String("node"))
			if err != nil {
				return nil, err
			}
			return wrap(r.patch(t, kube.MergePatch, fmt.Sprintf(`{"spec":{"unschedulable":%t}}`, unschedulable)))
		})
	}
	edits := []runtime.Use{{Resource: "nodes", NameParam: "node", Verbs: []string{"get", "patch"}}}
	return []*runtime.Builtin{
		cordon("cordon", "Marks a node unschedulable, and returns it.", true),
		cordon("uncordon", "Marks a node schedulable, and returns it.", false),
		k.remote(runtime.Builtin{
			Name: "taint", Doc: "Adds a taint, or replaces the one with its key and effect, and returns the node.",
			Params: []runtime.Param{node, key}, Uses: edits, Returns: subject,
			Keywords: []runtime.Param{runtime.String.Opt("value"), effect.Default("effect", starlark.String("NoSchedule"))},
		}, taint),
		k.remote(runtime.Builtin{
			Name: "untaint", Doc: "Removes the taints with a key, or only the one with effect, and returns the node.",
			Params: []runtime.Param{node, key}, Keywords: []runtime.Param{effect.Opt("effect")}, Uses: edits, Returns: subject,
		}, func(r *request) (starlark.Value, error) { return r.replaceTaints("") }),
	}
}

func taint(r *request) (starlark.Value, error) {
	effect := taintEffects[slices.IndexFunc(taintEffects, func(effect string) bool { return strings.EqualFold(effect, r.String("effect")) })]
	return r.replaceTaints(rawjson.Encode(corev1.Taint{Key: r.String("key"), Value: r.String("value"), Effect: corev1.TaintEffect(effect)}))
}

// replaceTaints puts entry, which may be empty, in place of the taints that the call names.
func (r *request) replaceTaints(entry string) (starlark.Value, error) {
	t, err := r.named("v1/nodes", r.String("node"))
	if err != nil {
		return nil, err
	}
	node, err := r.client.Get(r.ctx, t.resource, t.key)
	if err != nil {
		return nil, err
	}
	named := func(taint gjson.Result) bool {
		return taint.Get("key").Str == r.String("key") && (r.String("effect") == "" || strings.EqualFold(taint.Get("effect").Str, r.String("effect")))
	}
	return wrap(r.client.Update(r.ctx, t.resource, node, "", func(current *kube.Object) (string, error) {
		before := current.Get("spec.taints")
		after := withEntry(before, named, entry)
		if rawjson.Same(before, gjson.Parse(after)) {
			return "", nil
		}
		return `{"spec":{"taints":` + after + `}}`, nil
	}))
}
