package k8smod

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"go.starlark.net/starlark"
	"golang.org/x/net/http/httpguts"

	"kite/internal/engine/receiver"
	"kite/internal/values/headers"
	"kite/internal/values/object"
	"kite/runtime"
)

func receiverHandler(fn *runtime.Callback) receiver.Handler {
	return func(ctx context.Context, r receiver.Request) (reply receiver.Reply, _ error) {
		err := fn.Call(ctx, starlark.Tuple{newCallValue(r)}, func(v starlark.Value) (err error) {
			reply, err = readReply(v)
			return err
		})
		return reply, err
	}
}

var callClass = &runtime.Class{
	Name: "k8s.call",
	Doc: "A request to a receiver, with the fields `method`, `path`, `headers` (names in any case), " +
		"`query` (the first value of each name), `query_all` (lists) and `body` (a string).",
	Methods: []*runtime.Builtin{{
		Name: "json", Doc: "Returns the body decoded from JSON. If that fails the handler, the caller gets 400.",
		Effect: runtime.Local,
		Run: func(c *runtime.Call) (starlark.Value, error) {
			value, err := object.ParseJSON(runtime.DataOf[string](c))
			if err != nil {
				return nil, receiver.BadRequest{Cause: fmt.Errorf("the body is not JSON: %w", err)}
			}
			return value, nil
		},
	}},
}

var callFields = map[string]runtime.Shape{
	"method": {Form: runtime.PlainText}, "path": {Form: runtime.PlainText}, "body": {Form: runtime.PlainText},
	"headers": runtime.Plain, "query": runtime.Plain, "query_all": runtime.Plain,
}

// newCallValue returns a request as a receiver's handler sees it. Its data is the body.
func newCallValue(r receiver.Request) starlark.Value {
	first, all := starlark.NewDict(len(r.Query)), starlark.NewDict(len(r.Query))
	for _, name := range slices.Sorted(maps.Keys(r.Query)) {
		var values []starlark.Value
		for _, value := range r.Query[name] {
			values = append(values, starlark.String(value))
		}
		// A new dict takes any string.
		_ = first.SetKey(starlark.String(name), values[0])
		_ = all.SetKey(starlark.String(name), starlark.NewList(values))
	}
	return runtime.NewInstance(callClass, r.Body, starlark.StringDict{
		"method": starlark.String(r.Method), "path": starlark.String(r.Path), "headers": headers.New(r.Header),
		"query": first, "query_all": all, "body": starlark.String(r.Body),
	})
}

// readReply takes a status, a body, (status, body) or (status, body, headers).
func readReply(v starlark.Value) (receiver.Reply, error) {
	if err := failureIn(v); err != nil {
		return receiver.Reply{}, err
	}
	parts := starlark.Tuple{starlark.MakeInt(http.StatusOK), v, starlark.None}
	switch v := v.(type) {
	case starlark.Int:
		parts[0], parts[1] = v, starlark.None
	case starlark.Tuple:
		if len(v) < 2 || len(v) > len(parts) {
			return receiver.Reply{}, fmt.Errorf("returned a tuple of %d, want (status, body) or (status, body, headers)", len(v))
		}
		copy(parts, v)
	}
	if err := runtime.IntRange(200, 599).Check(parts[0]); err != nil {
		return receiver.Reply{}, fmt.Errorf("the status: %w", err)
	}
	status, _ := starlark.AsInt32(parts[0])
	body, contentType, err := readBody(parts[1])
	if err != nil {
		return receiver.Reply{}, fmt.Errorf("the body: %w", err)
	}
	reply := receiver.Reply{Status: status, Header: http.Header{"Content-Type": {contentType}}, Body: body}
	return reply, setHeaders(reply.Header, parts[2])
}

func readBody(v starlark.Value) (body, contentType string, err error) {
	const plain = "text/plain; charset=utf-8"
	switch v := v.(type) {
	case starlark.NoneType:
		return "", plain, nil
	case starlark.String:
		return string(v), plain, nil
	case starlark.Bytes:
		return string(v), "application/octet-stream", nil
	}
	body, err = object.ToJSON(v)
	return body, "application/json", err
}

func setHeaders(header http.Header, v starlark.Value) error {
	if v == starlark.None {
		return nil
	}
	given, ok := v.(starlark.IterableMapping)
	if !ok {
		return fmt.Errorf("the headers: %w", runtime.WrongType(v, "dict"))
	}
	for _, item := range given.Items() {
		if err := headerNameType.Check(item[0]); err != nil {
			return fmt.Errorf("the headers: %w", err)
		}
		value, isText := item[1].(starlark.String)
		if !isText || !httpguts.ValidHeaderFieldValue(string(value)) {
			return fmt.Errorf("the header %s must be a string of one line", item[0])
		}
		header.Set(string(item[0].(starlark.String)), string(value))
	}
	return nil
}
