package starlib

import (
	"go.starlark.net/starlark"

	"kite/internal/base/webclient"
	"kite/internal/values/headers"
	"kite/internal/values/object"
	"kite/runtime"
)

var responseClass = &runtime.Class{
	Name: "http.response",
	Doc: "A server's answer, with the fields `status_code`, `status`, `headers` (a name is found in any case), `body` (bytes) " +
		"and `retry_after` (a duration, or `None`).",
	Methods: []*runtime.Builtin{
		{
			Name: "get_text", Doc: "Returns the body as a string.",
			Effect: runtime.Local,
			Run:    func(c *runtime.Call) (starlark.Value, error) { return starlark.String(replyOf(c).Body), nil },
		},
		{
			Name: "get_bytes", Doc: "Returns the body as bytes.",
			Effect: runtime.Local,
			Run:    func(c *runtime.Call) (starlark.Value, error) { return starlark.Bytes(replyOf(c).Body), nil },
		},
		{
			Name: "json", Doc: "Returns the body decoded from JSON, or a placeholder if a dry run has not sent the request.",
			Effect: runtime.Local,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				if replyOf(c) == notSent {
					return unknownReply{}, nil
				}
				return object.ParseJSON(replyOf(c).Body)
			},
		},
		raiseForStatus,
	},
}

var raiseForStatus = &runtime.Builtin{
	Name: "raise_for_status", Doc: "Returns the response if its status is 2xx. Otherwise it fails, and passes `retry_after` on as `fail` would.",
	Effect: runtime.Local,
	Run:    func(c *runtime.Call) (starlark.Value, error) { return c.Receiver, replyOf(c).Err() },
}

// These refer to the class, so its declaration cannot do this.
func init() {
	responseClass.Zero = newResponse(new(webclient.Reply)).(starlark.HasAttrs)
	responseClass.Holds = map[string]runtime.Shape{"body": {Form: runtime.PlainBytes}}
	raiseForStatus.Returns = runtime.Shape{Form: runtime.InstanceOf, Class: responseClass}
}

func replyOf(c *runtime.Call) *webclient.Reply { return runtime.DataOf[*webclient.Reply](c) }

func newResponse(reply *webclient.Reply) starlark.Value {
	var retryAfter starlark.Value = starlark.None
	if reply.RetryAfter != nil {
		retryAfter = durationValue(*reply.RetryAfter)
	}
	return runtime.NewInstance(responseClass, reply, starlark.StringDict{
		"status_code": starlark.MakeInt(reply.StatusCode),
		"status":      starlark.String(reply.Status),
		"headers":     headers.New(reply.Header),
		"body":        starlark.Bytes(reply.Body),
		"retry_after": retryAfter,
	})
}
