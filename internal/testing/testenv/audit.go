package testenv

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Request is one call to the API server, in the terms of RBAC.
type Request struct {
	Verb string
	// Resource is the plural; it is "" for discovery and other paths that name none.
	Group, Resource, Subresource string
	Namespace, Name              string
	DryRun                       bool
	// URI is the path with its query.
	URI string
	// Code is the reply's status. It is 0 in a proxy's hook.
	Code int
	// Time is when the request arrived.
	Time time.Time
}

// IsWrite says whether the request asks for a change. A dry run does not.
func (r Request) IsWrite() bool {
	return !r.DryRun && slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

func (r Request) String() string { return fmt.Sprintf("%s %s %d", r.Verb, r.URI, r.Code) }

// Requests is a list, in order of arrival, whose methods narrow it.
type Requests []Request

// Where keeps the requests that match.
func (rs Requests) Where(match func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !match(r) })
}

// Writes keeps the requests that ask for a change, whether or not they succeeded.
func (rs Requests) Writes() Requests { return rs.Where(Request.IsWrite) }

// Verb keeps the requests with one of the verbs.
func (rs Requests) Verb(verbs ...string) Requests {
	return rs.Where(func(r Request) bool { return slices.Contains(verbs, r.Verb) })
}

// Resource keeps the requests for one of the resources. As in RBAC, "pods" does not cover "pods/status".
func (rs Requests) Resource(resources ...string) Requests {
	return rs.Where(func(r Request) bool {
		return slices.Contains(resources, strings.TrimSuffix(r.Resource+"/"+r.Subresource, "/"))
	})
}

// Name keeps the requests for objects of that name.
func (rs Requests) Name(name string) Requests {
	return rs.Where(func(r Request) bool { return r.Name == name })
}

// Code keeps the requests answered with that status.
func (rs Requests) Code(code int) Requests {
	return rs.Where(func(r Request) bool { return r.Code == code })
}

func (rs Requests) String() string {
	var text strings.Builder
	for _, r := range rs {
		text.WriteString(r.String() + "\n")
	}
	return text.String()
}

// Requests returns the identity's requests that have been answered so far, with the watches that have begun.
//
// The server logs a request as it finishes replying, a little after the change
// can be seen by others. So wait for the client's own sign of having finished,
// or use [Eventually], before counting on its last request.
func (id *Identity) Requests() Requests {
	id.env.t.Helper()
	requests, err := id.readAudit()
	check(id.env.t, err)
	return requests
}

func (id *Identity) readAudit() (Requests, error) {
	// Reading as far as a request made now covers all that finished before it.
	marker := "audit-marker-" + randomName()
	if _, err := id.env.Dynamic.Resource(namespaces).Get(context.Background(), marker, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("marking the audit log: %w", err)
	}
	log, err := os.Open(id.env.cluster.AuditLog)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	if _, err := log.Seek(id.auditStart, io.SeekStart); err != nil {
		return nil, err
	}
	var (
		requests Requests
		line     string
		marked   bool
		seen     = map[string]bool{}
		reader   = bufio.NewReader(log)
		user     = fmt.Sprintf(`"user":{"username":%q`, id.User)
	)
	err = poll(func() error {
		for {
			part, err := reader.ReadString('\n')
			line += part
			if errors.Is(err, io.EOF) && marked {
				return nil
			}
			if err != nil {
				return fmt.Errorf("reading the audit log up to %s: %w", marker, err)
			}
			marked = marked || strings.Contains(line, marker)
			if strings.Contains(line, user) {
				// A watch is logged at both its start and its end.
				if auditID := gjson.Get(line, "auditID").Str; !seen[auditID] {
					seen[auditID] = true
					requests = append(requests, auditedRequest(Object{gjson.Parse(line)}))
				}
			}
			line = ""
		}
	})
	slices.SortStableFunc(requests, func(a, b Request) int { return a.Time.Compare(b.Time) })
	return requests, err
}

func auditedRequest(event Object) Request {
	_, rawQuery, _ := strings.Cut(event.Str("requestURI"), "?")
	query, _ := url.ParseQuery(rawQuery)
	return Request{
		Verb: event.Str("verb"), URI: event.Str("requestURI"), DryRun: query.Has("dryRun") || event.Has("requestObject.dryRun"),
		Group: event.Str("objectRef.apiGroup"), Resource: event.Str("objectRef.resource"), Subresource: event.Str("objectRef.subresource"),
		Namespace: event.Str("objectRef.namespace"), Name: event.Str("objectRef.name"),
		Code: event.Int("responseStatus.code"), Time: event.Get("requestReceivedTimestamp").Time(),
	}
}
