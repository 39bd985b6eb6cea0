package testmod

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"go.starlark.net/starlark"

	"kite/internal/values/headers"
	"kite/internal/values/object"
	"kite/runtime"
)

// A server answers all the HTTP requests of a test. It is a transport, so it serves any client.
type server struct {
	// unexpected is told of each request that has no reply.
	unexpected func(error)

	mu       sync.Mutex
	replies  []*reply
	requests []received
}

// A reply is the answer to the requests with a method and a URL.
type reply struct {
	method, url string
	// isPrefix says that the URL ended in *.
	isPrefix bool
	used     bool

	status  int
	headers http.Header
	body    string
	failure error
}

type received struct {
	method, url, body string
	headers           http.Header
}

var httpBuiltin = inTest(runtime.Builtin{
	Name: "http", Doc: "Cuts the test and its scripts off from the network, and returns the `test.server` that answers their HTTP requests.",
}, func(t *test, _ *runtime.Call) (starlark.Value, error) {
	t.surroundings.server.CompareAndSwap(nil, &server{unexpected: t.failNow})
	return runtime.NewInstance(serverClass, t.surroundings.server.Load(), nil), nil
})

var serverClass = &runtime.Class{
	Name: "test.server",
	Doc:  "What `test.http` returns. A request that it has no reply for fails the test.",
	Methods: []*runtime.Builtin{
		method(runtime.Builtin{
			Name: "reply",
			Doc: "Adds a reply. A `body` that is not text or bytes is sent as JSON; `error` fails the connection instead. " +
				"A `url` that ends in `*` is a prefix. Replies that fit a request are used in turn, and the last one repeats.",
			Params: []runtime.Param{
				runtime.OneOf("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS").Arg("method"), runtime.Text("url", checkURL).Arg("url"),
				runtime.Any.Default("body", starlark.None),
			},
			Keywords: []runtime.Param{
				runtime.IntRange(200, 599).Default("status", starlark.MakeInt(http.StatusOK)), runtime.Dict.Opt("headers"), runtime.String.Opt("error"),
			},
		}, (*server).addReply),
		method(runtime.Builtin{
			Name: "requests", Doc: "Returns the requests so far, each with `method`, `url`, `headers`, `body` (text) and `json` (`None` unless the body is JSON).",
		}, (*server).listRequests),
	},
}

func checkURL(text string) error {
	if u, err := url.Parse(strings.TrimSuffix(text, "*")); err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("want a valid URL that starts with http:// or https://")
	}
	return nil
}

func (s *server) addReply(c *runtime.Call) (_ starlark.Value, err error) {
	r := &reply{method: strings.ToUpper(c.String("method")), status: c.Int("status"), headers: http.Header{}}
	r.url, r.isPrefix = strings.CutSuffix(c.String("url"), "*")
	if c.Has("error") {
		r.failure = errors.New(c.String("error"))
	}
	switch body := c.Value("body"); body.(type) {
	case starlark.NoneType:
	case starlark.String, starlark.Bytes:
		r.body = runtime.Display(body)
	default:
		r.headers.Set("Content-Type", "application/json")
		if r.body, err = object.ToJSON(body); err != nil {
			return nil, fmt.Errorf("body: %w", err)
		}
	}
	for _, item := range c.Items("headers") {
		r.headers.Set(runtime.Display(item[0]), runtime.Display(item[1]))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append(s.replies, r)
	return nil, nil
}

func (r *reply) fits(request *http.Request) bool {
	if r.method != request.Method {
		return false
	}
	if r.isPrefix {
		return strings.HasPrefix(request.URL.String(), r.url)
	}
	want, _ := url.Parse(r.url) // its type has checked it
	return canonical(*want) == canonical(*request.URL)
}

// canonical spells a URL so that the order and the escapes of its query do not count.
func canonical(u url.URL) string {
	if query, err := url.ParseQuery(u.RawQuery); err == nil {
		u.RawQuery = query.Encode()
	}
	u.Path, u.Fragment, u.User = cmp.Or(u.Path, "/"), "", nil
	return u.String()
}

// RoundTrip implements [http.RoundTripper].
func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		var err error
		body, err = io.ReadAll(request.Body)
		if err := errors.Join(err, request.Body.Close()); err != nil {
			return nil, err
		}
	}
	r := s.receive(request, string(body))
	if r == nil {
		// A handler may well catch the error, and would then be tested on a path that nobody chose.
		err := fmt.Errorf("the test has given no reply for %s %s", request.Method, request.URL.Redacted())
		s.unexpected(err)
		return nil, err
	}
	if r.failure != nil {
		return nil, r.failure
	}
	return &http.Response{
		StatusCode: r.status, Status: fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: r.headers.Clone(), Body: io.NopCloser(strings.NewReader(r.body)), ContentLength: int64(len(r.body)), Request: request,
	}, nil
}

// receive notes a request, and returns the first unused reply that fits, else the last that does, else nil.
func (s *server) receive(request *http.Request, body string) (chosen *reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, received{request.Method, request.URL.String(), body, request.Header.Clone()})
	for _, r := range s.replies {
		if !r.fits(request) {
			continue
		}
		chosen = r
		if !r.used {
			r.used = true
			break
		}
	}
	return chosen
}

func (s *server) listRequests(*runtime.Call) (starlark.Value, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []starlark.Value
	for _, r := range s.requests {
		decoded, err := object.ParseJSON(r.body)
		if err != nil {
			decoded = starlark.None
		}
		all = append(all, object.NewRecord("test.request", starlark.StringDict{
			"method": starlark.String(r.method), "url": starlark.String(r.url), "headers": headers.New(r.headers), "body": starlark.String(r.body), "json": decoded,
		}))
	}
	return starlark.NewList(all), nil
}
