package kube

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
)

const pageSize = "500"

// List reads page by page, so that the full reply is never in memory, unless this happens:
//  1. The server sends a page, with a token for the rest of that state of the cluster.
//  2. It forgets that state, as it does every few minutes, and refuses the token.
//  3. Another paged list could end the same way. So List starts again, and asks for all at once.
func (s apiServer) List(ctx context.Context, q Query, form Form) ([]*Object, string, error) {
	objects, resourceVersion, err := s.listPages(ctx, q, form, pageSize)
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return s.listPages(ctx, q, form, "")
	}
	return objects, resourceVersion, err
}

var errPartialList = errors.New("the reply is not a whole list")

func (s apiServer) listPages(ctx context.Context, q Query, form Form, limit string) ([]*Object, string, error) {
	var objects []*Object
	var page bytes.Buffer
	for next := ""; ; {
		r := withParams(s.client.query(q), "limit", limit, "continue", next).SetHeader("Accept", string(form))
		if err := receive(ctx, r, &page); err != nil {
			return nil, "", err
		}
		body := strings.TrimSpace(borrow(page.Bytes()))
		items := gjson.Get(body, "items")
		// A proxy can end a reply early with no error, and gjson would take the part for the whole.
		if !strings.HasSuffix(body[items.Index+len(items.Raw):], "}") {
			return nil, "", Explain(errPartialList)
		}
		items.ForEach(func(_, item gjson.Result) bool {
			if item.IsObject() {
				objects = append(objects, parse(item.Raw, q.Resource))
			}
			return true
		})
		metadata := gjson.Get(body, "metadata")
		next = strings.Clone(metadata.Get("continue").Str)
		if next == "" {
			return objects, strings.Clone(metadata.Get("resourceVersion").Str), nil
		}
	}
}

// receive is send for large replies: it reuses a buffer.
func receive(ctx context.Context, r *rest.Request, into *bytes.Buffer) *Error {
	body, failure := openStream(ctx, r)
	if failure != nil {
		return failure
	}
	defer func() { _ = body.Close() }()
	into.Reset()
	if _, err := into.ReadFrom(body); err != nil {
		return Explain(err)
	}
	return nil
}
