package k8smod

import (
	"fmt"
	"io"
	"net/url"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/base/input"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
	"kite/runtime"
)

// aboutBuiltins describe the cluster and the connection to it.
func (k *K8s) aboutBuiltins() []*runtime.Builtin {
	return []*runtime.Builtin{
		k.remote(runtime.Builtin{
			Name: "context", Doc: `Returns the name of the kubeconfig context, or "" in a Pod.`,
		}, func(r *request) (starlark.Value, error) { return starlark.String(r.client.Context), nil }),
		k.remote(runtime.Builtin{
			Name: "namespace_name", Doc: "Returns the namespace of calls that name none: in a handler, that of the handled object.",
			Returns: runtime.Shape{Form: runtime.DefaultNamespace},
		}, func(r *request) (starlark.Value, error) { return starlark.String(r.defaultNamespace()), nil }),
		k.remote(runtime.Builtin{
			Name: "version", Doc: "Returns the API server's {major, minor, git_version, platform}.",
		}, serverVersion),
		k.remote(runtime.Builtin{
			Name: "api_resources", Doc: "Returns {name, kind, group_version, namespaced, verbs} for each resource, at its preferred version.",
		}, apiResources),
	}
}

// read returns the whole reply to a GET of an API path.
func (r *request) read(params url.Values, path ...string) (string, error) {
	body, err := r.client.Open(r.ctx, params, path...)
	if err != nil {
		return "", err
	}
	defer func() { _ = body.Close() }()
	text, err := io.ReadAll(io.LimitReader(body, input.MaxFileSize+1))
	if len(text) > input.MaxFileSize {
		return "", fmt.Errorf("the reply is larger than the limit of %d MiB", input.MaxFileSize>>20)
	}
	return string(text), err
}

func serverVersion(r *request) (starlark.Value, error) {
	text, err := r.read(nil, "/version")
	if err != nil {
		return nil, err
	}
	return object.DictFromJSON(gjson.Get(text, `{major,minor,"git_version":gitVersion,platform}`).Raw), nil
}

func apiResources(r *request) (starlark.Value, error) {
	if err := r.client.Rediscover(r.ctx); err != nil {
		return nil, err
	}
	type entry struct {
		Name         string   `json:"name"`
		Kind         string   `json:"kind"`
		GroupVersion string   `json:"group_version"`
		Namespaced   bool     `json:"namespaced"`
		Verbs        []string `json:"verbs"`
	}
	entries, seen := []entry{}, map[schema.GroupResource]bool{}
	for _, res := range r.client.Catalog() {
		if !seen[res.GroupResource()] {
			seen[res.GroupResource()] = true
			entries = append(entries, entry{res.Plural, res.Kind, res.APIVersion(), res.Namespaced, append([]string{}, res.Verbs...)})
		}
	}
	return object.FromJSON(rawjson.Encode(entries)), nil
}
