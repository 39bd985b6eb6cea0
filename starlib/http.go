package starlib

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// An httpClient holds the defaults of one run.
type httpClient struct {
	mu      sync.Mutex
	timeout time.Duration
	headers http.Header
}

var urlType = runtime.Text("url", func(text string) error {
	if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("want a valid URL that starts with http:// or https://")
	}
	return nil
})

func newHTTPModule() *runtime.Module {
	client := &httpClient{timeout: 30 * time.Second}
	options := []runtime.Param{runtime.Dict.Opt("headers"), runtime.Duration.Opt("timeout")}
	urlClass := &runtime.Class{Name: "http.url", Doc: "A URL to send requests to."}
	m := &runtime.Module{
		Name:    "http",
		Doc:     "An HTTP client. A 4xx or 5xx status does not raise; a body above 16 MiB does. A dry run sends only GET, and answers the rest with an empty 200.",
		Classes: []*runtime.Class{urlClass, responseClass},
	}
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		onURL := runtime.Builtin{
			Name: strings.ToLower(method), Doc: "Sends a " + method + " request and returns the `http.response`.",
			Returns:  runtime.Shape{Form: runtime.InstanceOf, Class: responseClass},
			Keywords: options, Needs: runtime.Net, UsesTransport: true, Effect: runtime.Remote,
		}
		hasBody := method != http.MethodGet && method != http.MethodDelete
		if hasBody {
			onURL.Params = []runtime.Param{runtime.Any.Opt("body")}
			onURL.Doc += " A body that is not a string or bytes is sent as JSON."
		}
		plain := onURL
		plain.Params = append([]runtime.Param{urlType.Arg("url")}, onURL.Params...)
		plain.Run = func(c *runtime.Call) (starlark.Value, error) { return client.send(c, method, c.String("url"), hasBody) }
		onURL.Run = func(c *runtime.Call) (starlark.Value, error) {
			return client.send(c, method, receiver[string](c), hasBody)
		}
		m.Builtins, urlClass.Methods = append(m.Builtins, &plain), append(urlClass.Methods, &onURL)
	}
	m.Builtins = append(m.Builtins,
		&runtime.Builtin{
			Name: "url", Doc: "Returns an `http.url`.", Params: []runtime.Param{urlType.Arg("url")}, Needs: runtime.Net,
			Effect: runtime.Remote, UsesTransport: true,
			Run: func(c *runtime.Call) (starlark.Value, error) { return newInstance(urlClass, c.String("url"), nil), nil },
		},
		&runtime.Builtin{
			Name: "config", Doc: "Sets the timeout (30s at first) and the headers of all later requests.",
			Effect: runtime.Remote,
			Params: []runtime.Param{options[1], options[0]}, Run: client.configure,
		},
	)
	return m
}

func (h *httpClient) configure(c *runtime.Call) (starlark.Value, error) {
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

func headersArg(c *runtime.Call) (http.Header, error) {
	headers := http.Header{}
	for _, item := range c.Items("headers") {
		if err := cmp.Or(runtime.String.Check(item[0]), dataType.Check(item[1])); err != nil {
			return nil, fmt.Errorf("headers[%s]: %w", item[0], err)
		}
		headers.Set(runtime.Display(item[0]), runtime.Display(item[1]))
	}
	return headers, nil
}

// request also returns the time that the exchange may take.
func (h *httpClient) request(c *runtime.Call, method, address string, hasBody bool) (*http.Request, time.Duration, error) {
	own, err := headersArg(c)
	if err != nil {
		return nil, 0, err
	}
	body, headers := "", http.Header{"User-Agent": {"kite"}}
	if hasBody {
		switch value := c.Value("body"); value.(type) {
		case nil, starlark.NoneType:
		case starlark.String, starlark.Bytes:
			body = runtime.Display(value)
		default:
			headers.Set("Content-Type", "application/json")
			if body, err = encodeJSON(value, "", ""); err != nil {
				return nil, 0, fmt.Errorf("body: %w", err)
			}
		}
	}
	request, err := http.NewRequest(method, address, strings.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.Copy(headers, h.headers)
	maps.Copy(headers, own)
	request.Header, request.Host = headers, headers.Get("Host")
	return request, cmp.Or(c.Duration("timeout"), h.timeout), nil
}

func (h *httpClient) send(c *runtime.Call, method, address string, hasBody bool) (starlark.Value, error) {
	request, timeout, err := h.request(c, method, address, hasBody)
	if err != nil {
		return nil, err
	}
	// The rest of a URL often is a credential, as in a chat service's webhook.
	server := request.URL.Scheme + "://" + request.URL.Host
	if c.Host().DryRun() && method != http.MethodGet {
		c.Host().Log().Info("dry run: request not sent", "method", method, "server", server, "bytes", request.ContentLength)
		return newResponse(&http.Response{StatusCode: http.StatusOK, Status: "200 OK (dry run)"}, nil), nil
	}
	ctx, cancel := context.WithTimeoutCause(c.Context(), timeout, fmt.Errorf("no full answer within %s (timeout=)", timeout))
	defer cancel()
	var response starlark.Value
	err = c.Block(func() (err error) {
		response, err = exchange(c.Transport(http.DefaultTransport), request.WithContext(ctx))
		return err
	})
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", server, cmp.Or(context.Cause(ctx), err))
	}
	return response, nil
}

func exchange(transport http.RoundTripper, request *http.Request) (starlark.Value, error) {
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxTextSize+1))
	if len(body) > maxTextSize {
		return nil, fmt.Errorf("the body is larger than the limit of %d MiB", maxTextSize>>20)
	}
	return newResponse(response, body), err
}
