package testmod

import (
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/kube/standin"
	"kite/internal/values/object"
	"kite/runtime"
)

func (cl cluster) writes(c *runtime.Call) (starlark.Value, error) {
	requests := cl.Requests()
	if c.Has("kind") {
		res, err := cl.Client.Resolve(c.Context(), c.String("kind"))
		if err != nil {
			return nil, err
		}
		requests = slices.DeleteFunc(requests, func(r standin.Request) bool { return !r.Resource.Is(res.Group, res.Plural) })
	}
	return writeValues(requests), nil
}

func writeValues(requests []standin.Request) starlark.Value {
	values := make([]starlark.Value, len(requests))
	for i, r := range requests {
		verb := "patch"
		if named, ok := map[kube.Verb]string{kube.Create: "create", kube.Apply: "apply", kube.Delete: "delete"}[r.Verb]; ok {
			verb = named
		}
		message := ""
		if r.Err != nil {
			message = r.Err.Error()
		}
		values[i] = object.NewRecord("test.write", starlark.StringDict{
			"verb": starlark.String(verb), "kind": starlark.String(r.Resource.Kind),
			"namespace": starlark.String(r.Key.Namespace), "name": starlark.String(r.Key.Name), "subresource": starlark.String(r.Subresource),
			"body": object.FromJSON(askedFor(r.Write)), "error": starlark.String(message),
		})
	}
	return starlark.NewList(values)
}

// askedFor returns the body of a write without the guards that kite adds against an object that has changed meanwhile.
func askedFor(w kube.Write) string {
	switch w.Verb {
	case kube.Create, kube.Apply:
		return w.Body
	case kube.Delete:
		return rawjson.Delete(w.Body, "preconditions")
	case kube.JSONPatch:
		last := strconv.FormatInt(gjson.Get(w.Body, "#").Int()-1, 10)
		if guard := gjson.Get(w.Body, last); guard.Get("op").Str == "replace" && guard.Get("path").Str == "/metadata/uid" {
			return rawjson.Delete(w.Body, last)
		}
		return w.Body
	}
	body := rawjson.Delete(rawjson.Delete(w.Body, "metadata.uid"), "metadata.resourceVersion")
	if gjson.Get(body, "metadata").Raw == "{}" {
		return rawjson.Delete(body, "metadata")
	}
	return body
}
