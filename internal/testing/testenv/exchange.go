package testenv

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An Exchange is a request in a proxy's hook. The hook may answer it with one
// of Forward, ForwardThen, ForwardAndDropReply, ForwardEvents, Fail, Reset and Stall.
type Exchange struct {
	Request
	HTTP *http.Request

	writer   http.ResponseWriter
	upstream httputil.ReverseProxy
	answered bool
}

// Body returns the request's body, and leaves it to be forwarded.
func (x *Exchange) Body() string {
	body, err := io.ReadAll(x.HTTP.Body)
	if err != nil {
		x.Reset()
	}
	x.HTTP.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

// Await blocks while the gate is closed. If the client gives up meanwhile, it does not return.
func (x *Exchange) Await(gate *Gate) {
	if opened := gate.opened.Load(); opened != nil {
		select {
		case <-*opened:
		case <-x.HTTP.Context().Done():
			x.Reset()
		}
	}
}

// Forward passes the request on, and returns when the whole reply has been passed back.
func (x *Exchange) Forward() {
	x.answered = true
	x.upstream.ServeHTTP(x.writer, x.HTTP)
}

// ForwardThen passes the request on, and calls beforeReply once the server has
// answered and before the client hears of it. It may change the reply.
func (x *Exchange) ForwardThen(beforeReply func(*http.Response)) {
	x.upstream.ModifyResponse = func(response *http.Response) error {
		beforeReply(response)
		return nil
	}
	x.Forward()
}

// ForwardAndDropReply lets the server act on the request, then resets it.
func (x *Exchange) ForwardAndDropReply() {
	x.ForwardThen(func(*http.Response) { x.Reset() })
}

// ForwardEvents passes a watch on, calling pass with each event ("type" and
// "object") in order. pass holds the stream by blocking, and drops an event by returning false.
func (x *Exchange) ForwardEvents(pass func(event Object) bool) {
	accepted := slices.DeleteFunc(strings.Split(x.HTTP.Header.Get("Accept"), ","), func(format string) bool {
		return !strings.Contains(format, "application/json")
	})
	x.HTTP.Header.Set("Accept", strings.Join(append(accepted, "application/json"), ","))
	x.HTTP.Header.Del("Accept-Encoding")
	x.ForwardThen(func(response *http.Response) {
		if response.StatusCode == http.StatusOK {
			response.Body = &eventFilter{Closer: response.Body, lines: bufio.NewReader(response.Body), pass: pass}
		}
	})
}

type eventFilter struct {
	io.Closer
	lines   *bufio.Reader
	pass    func(Object) bool
	pending bytes.Buffer
}

func (f *eventFilter) Read(data []byte) (int, error) {
	for f.pending.Len() == 0 {
		line, err := f.lines.ReadString('\n')
		if err != nil {
			return 0, err
		}
		if f.pass(Object{gjson.Parse(line)}) {
			f.pending.WriteString(line)
		}
	}
	return f.pending.Read(data)
}

// Header returns the reply's headers, to which a hook can add Retry-After before Fail.
func (x *Exchange) Header() http.Header { return x.writer.Header() }

// Fail answers with a Status of that code, as the API server would, and forwards nothing.
func (x *Exchange) Fail(code int) {
	x.answered = true
	resource := schema.GroupResource{Group: x.Group, Resource: x.Resource}
	status := apierrors.NewGenericServerResponse(code, x.HTTP.Method, resource, x.Name, "refused by the test proxy", 0, false).ErrStatus
	status.APIVersion, status.Kind = "v1", "Status"
	x.Header().Set("Content-Type", "application/json")
	x.writer.WriteHeader(code)
	_ = json.NewEncoder(x.writer).Encode(status)
}

// Reset breaks off this request, and no other. It does not return.
func (x *Exchange) Reset() { panic(http.ErrAbortHandler) }

// Stall says nothing until the client gives up. It does not return.
func (x *Exchange) Stall() {
	<-x.HTTP.Context().Done()
	x.Reset()
}

// parseRequest reads /api/VERSION or /apis/GROUP/VERSION, then [namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func parseRequest(r *http.Request) Request {
	query := r.URL.Query()
	request := Request{Verb: strings.ToLower(r.Method), URI: r.URL.RequestURI(), DryRun: query.Has("dryRun"), Time: time.Now()}
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	switch {
	case parts[0] == "api" && len(parts) > 2:
		parts = parts[2:]
	case parts[0] == "apis" && len(parts) > 3:
		request.Group, parts = parts[1], parts[3:]
	default:
		return request
	}
	if parts[0] == "namespaces" && len(parts) > 2 && parts[2] != "status" && parts[2] != "finalize" {
		request.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	request.Resource, request.Name, request.Subresource = parts[0], parts[1], parts[2]
	watch, _ := strconv.ParseBool(query.Get("watch"))
	switch {
	case r.Method == http.MethodPost:
		request.Verb = "create"
	case r.Method == http.MethodPut:
		request.Verb = "update"
	case r.Method == http.MethodGet && watch:
		request.Verb = "watch"
	case r.Method == http.MethodGet && request.Name == "":
		request.Verb = "list"
	case r.Method == http.MethodDelete && request.Name == "":
		request.Verb = "deletecollection"
	}
	return request
}
