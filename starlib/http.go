package starlib

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/base/webclient"
	"kite/runtime"
)

const defaultHTTPTimeout = 30 * time.Second

// An httpModule holds the defaults and the clients of one run.
type httpModule struct {
	pool webclient.Pool

	// mu guards what http.config sets.
	mu      sync.Mutex
	timeout time.Duration
	headers http.Header
}

// A destination is where a call's request goes, and what it has unless the call says otherwise.
type destination struct {
	client  *webclient.Client
	url     *url.URL
	headers http.Header
	timeout time.Duration
	retries webclient.Retries
}

func newHTTPModule() *runtime.Module {
	h := &httpModule{timeout: defaultHTTPTimeout}
	urlClass := &runtime.Class{
		Name: "http.url", Doc: "A URL to send requests to.",
		Methods: requestBuiltins(nil, func(c *runtime.Call) (destination, error) { return h.plain(runtime.DataOf[string](c)) }),
	}
	requests := requestBuiltins([]runtime.Param{urlType.Arg("url")}, func(c *runtime.Call) (destination, error) { return h.plain(c.String("url")) })
	return &runtime.Module{
		Name:    "http",
		Doc:     "An HTTP client. A 4xx or 5xx status does not raise; a body above 16 MiB does. A dry run sends only GET, and answers the rest with an empty 200.",
		Classes: []*runtime.Class{clientClass, urlClass, responseClass},
		Builtins: append(requests,
			&runtime.Builtin{
				Name: "url", Doc: "Returns an `http.url`.", Params: []runtime.Param{urlType.Arg("url")}, Needs: runtime.Net,
				Effect: runtime.Remote, UsesTransport: true, Stateful: true,
				Run: func(c *runtime.Call) (starlark.Value, error) {
					return runtime.NewInstance(urlClass, c.String("url"), nil), nil
				},
			},
			&runtime.Builtin{
				Name: "config", Doc: "Sets the timeout (30s at first) and the headers of all later requests, except those of an `http.client`.",
				Effect: runtime.Remote, Stateful: true,
				Params: []runtime.Param{runtime.Duration.Opt("timeout"), runtime.Dict.Opt("headers")}, Run: h.configure,
			},
			clientBuiltin(&h.pool), escapeBuiltin,
		),
	}
}

func (h *httpModule) configure(c *runtime.Call) (starlark.Value, error) {
	headers, err := headersArg(c)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.timeout = cmp.Or(c.Duration("timeout"), h.timeout)
	if c.Has("headers") {
		h.headers = headers
	}
	return nil, nil
}

func (h *httpModule) plain(address string) (destination, error) {
	parsed, err := parseURL(address)
	h.mu.Lock()
	defer h.mu.Unlock()
	return destination{client: webclient.Plain, url: parsed, headers: h.headers, timeout: h.timeout}, err
}

// requestBuiltins declares a builtin for each method. locate reads the leading parameters, or the receiver.
func requestBuiltins(leading []runtime.Param, locate func(*runtime.Call) (destination, error)) (all []*runtime.Builtin) {
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		b := &runtime.Builtin{
			Name: strings.ToLower(method), Doc: "Sends a " + method + " request and returns the `http.response`.",
			Params: leading, Keywords: []runtime.Param{runtime.Dict.Opt("params"), runtime.Dict.Opt("headers"), runtime.Duration.Opt("timeout")},
			Returns: runtime.Shape{Form: runtime.InstanceOf, Class: responseClass},
			Needs:   runtime.Net, UsesTransport: true, Effect: runtime.Remote, Stateful: method != http.MethodGet,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				to, err := locate(c)
				if err != nil {
					return nil, err
				}
				return send(c, method, to)
			},
		}
		if hasBody(method) {
			b.Params = slices.Concat(leading, []runtime.Param{runtime.Any.Opt("body")})
			b.Keywords = append(b.Keywords, runtime.Dict.Opt("form"))
			b.Doc += " A body that is not a string or bytes is sent as JSON; `form` takes its place."
			b.Check = checkOneBody
		}
		all = append(all, b)
	}
	return all
}

func hasBody(method string) bool { return method != http.MethodGet && method != http.MethodDelete }

func send(c *runtime.Call, method string, to destination) (starlark.Value, error) {
	request, err := newRequest(c, method, to)
	if err != nil {
		return nil, err
	}
	if c.Host().DryRun() && method != http.MethodGet {
		server := webclient.Server(request.URL)
		if err := c.AllowedHosts().Check(request.URL); err != nil {
			return nil, fmt.Errorf("%s: %w", server, err)
		}
		c.Host().Log().Info("dry run: request not sent", "method", method, "server", server, "bytes", len(request.Body))
		return newResponse(notSent), nil
	}
	reply, err := to.client.Send(c, request)
	if err != nil {
		return nil, err
	}
	return newResponse(reply), nil
}

func newRequest(c *runtime.Call, method string, to destination) (request webclient.Request, err error) {
	request = webclient.Request{
		Method: method, Header: http.Header{"User-Agent": {webclient.UserAgent}},
		Timeout: cmp.Or(c.Duration("timeout"), to.timeout), Retries: to.retries,
	}
	params, err := fieldsOf("params", c.Items("params"))
	if err != nil {
		return request, err
	}
	request.URL = withQuery(*to.url, params.Encode())
	if hasBody(method) {
		if request.Body, err = bodyArg(c, request.Header); err != nil {
			return request, err
		}
	}
	own, err := headersArg(c)
	maps.Copy(request.Header, to.headers)
	maps.Copy(request.Header, own)
	return request, err
}
