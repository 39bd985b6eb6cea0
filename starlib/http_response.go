package starlib

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
	"kite/runtime"
)

var responseClass = &runtime.Class{
	Name: "http.response",
	Doc:  "A server's answer, with the fields `status_code`, `status`, `headers` (keys spelt like `Content-Type`) and `body` (bytes).",
	Methods: []*runtime.Builtin{
		{
			Name: "get_text", Doc: "Returns the body as a string.",
			Effect: runtime.Local,
			Run:    func(c *runtime.Call) (starlark.Value, error) { return starlark.String(receiver[string](c)), nil },
		},
		{
			Name: "get_bytes", Doc: "Returns the body as bytes.",
			Effect: runtime.Local,
			Run:    func(c *runtime.Call) (starlark.Value, error) { return starlark.Bytes(receiver[string](c)), nil },
		},
		{
			Name: "json", Doc: "Returns the body decoded from JSON.",
			Effect: runtime.Local,
			Run:    func(c *runtime.Call) (starlark.Value, error) { return object.ParseJSON(receiver[string](c)) },
		},
	},
}

// newResponse refers to the class, so its declaration cannot do this.
func init() {
	responseClass.Zero = newResponse(new(http.Response), nil).(starlark.HasAttrs)
	responseClass.Holds = map[string]runtime.Shape{"body": {Form: runtime.PlainBytes}}
}

func newResponse(response *http.Response, data []byte) starlark.Value {
	headers := starlark.NewDict(len(response.Header))
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		_ = headers.SetKey(starlark.String(name), starlark.String(strings.Join(response.Header[name], ", ")))
	}
	body := string(data)
	return newInstance(responseClass, body, starlark.StringDict{
		"status_code": starlark.MakeInt(response.StatusCode),
		"status":      starlark.String(response.Status),
		"headers":     headers,
		"body":        starlark.Bytes(body),
	})
}
