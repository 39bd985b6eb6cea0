package kube

import (
	"context"
	"io"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const pageSize = "500"

// List reads page by page, so that the server never has the full reply in memory, unless this happens:
//  1. The server sends a page, with a token for the rest of that state of the cluster.
//  2. It forgets that state, as it does every few minutes, and refuses the token.
//  3. Another paged list could end the same way. So List starts again, and asks for all at once.
func (s apiServer) List(ctx context.Context, q Query, form Form) ([]*Object, string, error) {
	if metadataSuffices(q.Keep) {
		form = MetadataOnly
	}
	objects, resourceVersion, err := s.listPages(ctx, q, form, pageSize)
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return s.listPages(ctx, q, form, "")
	}
	return objects, resourceVersion, err
}

func (s apiServer) listPages(ctx context.Context, q Query, form Form, limit string) ([]*Object, string, error) {
	var objects []*Object
	var pages replyReader
	add := func(text string) {
		if obj := parseKept(text, q.Resource, q.Keep); q.Shard.Has(obj) {
			objects = append(objects, obj)
		}
	}
	for next := ""; ; {
		r := withParams(s.client.query(q), "limit", limit, "continue", next).SetHeader("Accept", string(form))
		body, failure := openStream(ctx, r)
		if failure != nil {
			return nil, "", failure
		}
		metadata, err := pages.page(body, add)
		_ = body.Close()
		if err != nil {
			return nil, "", Explain(err)
		}
		next = strings.Clone(metadata.Get("continue").Str)
		if next == "" {
			return objects, strings.Clone(metadata.Get("resourceVersion").Str), nil
		}
	}
}

// page calls item, which must not keep its text, for each object of one page, and returns the page's metadata.
func (r *replyReader) page(body io.Reader, item func(text string)) (metadata gjson.Result, _ error) {
	readItem := func() error {
		value, err := r.decoder.ReadValue()
		if value.Kind() == '{' {
			item(borrow(value))
		}
		return err
	}
	err := r.read(body, func(name string) error {
		if name == "items" && r.decoder.PeekKind() == '[' {
			return r.within('[', ']', readItem)
		}
		value, err := r.decoder.ReadValue()
		if name == "metadata" {
			metadata = gjson.ParseBytes(value)
		}
		return err
	})
	return metadata, err
}
