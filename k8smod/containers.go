package k8smod

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
	"kite/runtime"
)

func (k *K8s) containerBuiltins() []*runtime.Builtin {
	const which = " The container is the first unless named. Returns the object."
	container, edits := runtime.String.Opt("container"), uses("kind", "get", "patch")
	return []*runtime.Builtin{
		k.remote(runtime.Builtin{
			Name: "set_image", Doc: "Sets the image of a container or init container, and returns the object.",
			Params: kindAndName(runtime.String.Arg("container"), runtime.String.Arg("image")), Uses: edits, Returns: subject,
		}, func(r *request) (starlark.Value, error) {
			return r.editContainer("", func(container string) string {
				return rawjson.Set(container, "image", rawjson.Quote(r.String("image")))
			})
		}),
		k.remote(runtime.Builtin{
			Name: "set_env", Doc: "Sets the given environment variables; None removes one." + which,
			Params: kindAndName(textsType.Arg("env")), Keywords: []runtime.Param{container},
			Uses: edits, Returns: subject,
		}, setEnv),
		k.remote(runtime.Builtin{
			Name: "set_resources", Doc: "Sets the given requests and limits; None removes one. A Pod is resized in place, which needs Kubernetes 1.33." + which,
			Params: kindAndName(), Keywords: []runtime.Param{runtime.Dict.Opt("requests"), runtime.Dict.Opt("limits"), container},
			Uses: append(uses("kind", "get"), runtime.Use{Param: "kind", Verbs: []string{"patch"}, PodSubresource: resize}), Returns: subject,
		}, setResources),
	}
}

// resize is the only subresource through which a Pod's resources can change.
const resize = "resize"

// podSpecPaths are where workloads, CronJobs and Pods keep their containers.
var podSpecPaths = []string{"spec.template.spec", "spec.jobTemplate.spec.template.spec", "spec"}

// findContainer returns the path of a container's list, and its place there.
func findContainer(obj *kube.Object, name string) (list string, index int, _ error) {
	at := slices.IndexFunc(podSpecPaths, func(path string) bool { return obj.Get(path + ".containers.0").Exists() })
	if at < 0 {
		return "", 0, errors.New("has no containers at " + strings.Join(podSpecPaths, ", "))
	}
	var names []string
	for _, field := range []string{".containers", ".initContainers"} {
		list = podSpecPaths[at] + field
		for i, container := range obj.Get(list).Array() {
			if name == "" || name == container.Get("name").Str {
				return list, i, nil
			}
			names = append(names, container.Get("name").Str)
		}
	}
	return "", 0, fmt.Errorf("has no container %q, only %s", name, strings.Join(names, ", "))
}

// editContainer replaces the JSON of the call's container. A strategic patch
// would add a container for a misspelt name, and custom resources take none.
func (r *request) editContainer(podSubresource string, edit func(container string) string) (starlark.Value, error) {
	t, obj, err := r.fetch()
	if err != nil {
		return nil, err
	}
	subresource := ""
	if t.resource.Is("", "pods") {
		subresource = podSubresource
	}
	return wrap(r.client.Update(r.ctx, t.resource, obj, subresource, func(current *kube.Object) (string, error) {
		path, i, err := findContainer(current, r.String("container"))
		if err != nil {
			return "", fmt.Errorf("%s %w", t.resource.Describe(t.key), err)
		}
		list := current.Get(path)
		before := list.Array()[i]
		after := edit(before.Raw)
		if rawjson.Same(before, gjson.Parse(after)) {
			return "", nil
		}
		return rawjson.Set("{}", path, rawjson.Set(list.Raw, strconv.Itoa(i), after)), nil
	}))
}

// withEntry returns a JSON list with entry in place of those that match, or at
// its end if none does. An empty entry just removes them.
func withEntry(list gjson.Result, matches func(gjson.Result) bool, entry string) string {
	var entries []string
	for _, old := range list.Array() {
		if !matches(old) {
			entries = append(entries, old.Raw)
		} else if entry != "" {
			entries, entry = append(entries, entry), ""
		}
	}
	if entry != "" {
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return "null"
	}
	return "[" + strings.Join(entries, ",") + "]"
}

func setEnv(r *request) (starlark.Value, error) {
	return r.editContainer("", func(container string) string {
		for _, item := range r.Items("env") {
			name, entry := runtime.Display(item[0]), ""
			if value, ok := item[1].(starlark.String); ok {
				entry = rawjson.Encode(struct {
					Name  string `json:"name"`
					Value string `json:"value,omitempty"`
				}{name, string(value)})
			}
			named := func(variable gjson.Result) bool { return variable.Get("name").Str == name }
			container = rawjson.Set(container, "env", withEntry(gjson.Get(container, "env"), named, entry))
		}
		return container
	})
}

func setResources(r *request) (starlark.Value, error) {
	if !r.Has("requests") && !r.Has("limits") {
		return nil, errors.New("needs requests= or limits=")
	}
	amounts := map[string]string{}
	for _, field := range []string{"requests", "limits"} {
		for _, item := range r.Items(field) {
			name := runtime.Display(item[0])
			amount, err := object.ToJSON(item[1])
			if err != nil {
				return nil, fmt.Errorf("%s[%q]: %w", field, name, err)
			}
			amounts["resources."+field+"."+gjson.Escape(name)] = amount
		}
	}
	return r.editContainer(resize, func(container string) string {
		for path, amount := range amounts {
			if amount == "null" {
				container = rawjson.Delete(container, path)
			} else {
				container = rawjson.Set(container, path, amount)
			}
		}
		return container
	})
}
