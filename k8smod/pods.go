package k8smod

import (
	"math"
	"net/url"
	"strconv"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/util/validation"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/runtime"
)

func (k *K8s) podBuiltins() []*runtime.Builtin {
	name := []runtime.Param{runtime.Text("string", func(name string) error {
		return invalid(name, "a Pod's name", validation.IsDNS1123Subdomain(name))
	}).Arg("name")}
	return []*runtime.Builtin{
		k.remote(runtime.Builtin{
			Name: "logs", Doc: "Returns a Pod's log: all of it, its last tail lines, or what is younger than since.",
			Params: name,
			Keywords: []runtime.Param{
				runtime.String.Opt("container"), runtime.IntRange(0, math.MaxInt32).Opt("tail"), runtime.Duration.Opt("since"), runtime.Bool.Opt("previous"),
			},
			Uses: []runtime.Use{{Resource: "pods", Subresource: "log", Verbs: []string{"get"}}}, Returns: runtime.Plain,
		}, logs),
		k.remote(runtime.Builtin{
			Name: "evict", Doc: "Deletes a Pod and returns True, unless a disruption budget forbids it: that fails with the reason TooManyRequests.",
			Params: name, Keywords: []runtime.Param{runtime.Bool.Opt("dry_run")},
			Uses: []runtime.Use{{Resource: "pods", Subresource: "eviction", Verbs: []string{"create"}}}, Returns: runtime.Plain,
		}, evict),
	}
}

func logs(r *request) (starlark.Value, error) {
	t, err := r.named("v1/pods", r.String("name"))
	if err != nil {
		return nil, err
	}
	params := url.Values{"container": {r.String("container")}, "previous": {strconv.FormatBool(r.Bool("previous"))}}
	if tail := r.Int("tail"); tail > 0 {
		params.Set("tailLines", strconv.Itoa(tail))
	}
	if since := r.Duration("since"); since > 0 {
		params.Set("sinceSeconds", strconv.Itoa(int(math.Ceil(since.Seconds()))))
	}
	text, err := r.read(params, "/api/v1/namespaces", t.key.Namespace, "pods", t.key.Name, "log")
	return starlark.String(text), err
}

func evict(r *request) (starlark.Value, error) {
	t, err := r.named("v1/pods", r.String("name"))
	if err != nil {
		return nil, err
	}
	_, err = r.client.Write(r.ctx, kube.Write{
		Verb: kube.Create, Resource: t.resource, Key: t.key, Subresource: "eviction", DryRun: r.Bool("dry_run"),
		Body: `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":` + rawjson.Quote(t.key.Name) + `}}`,
	})
	return starlark.True, err
}
