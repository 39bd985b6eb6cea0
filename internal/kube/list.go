package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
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
	pages := pageReader{item: func(text string) { objects = append(objects, parseKept(text, q.Resource, q.Keep)) }}
	for next := ""; ; {
		r := withParams(s.client.query(q), "limit", limit, "continue", next).SetHeader("Accept", string(form))
		body, failure := openStream(ctx, r)
		if failure != nil {
			return nil, "", failure
		}
		metadata, err := pages.read(body)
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

// A pageReader parses the pages of a list as they arrive, and holds one item at a time.
type pageReader struct {
	// item must not keep its text.
	item    func(text string)
	decoder jsontext.Decoder
}

var errPartialList = errors.New("the reply is not a whole list")

// read returns the page's metadata. A proxy can end a reply early with no error, so only the closing brace ends a page.
func (p *pageReader) read(body io.Reader) (metadata gjson.Result, err error) {
	p.decoder.Reset(body, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err = p.within('{', '}', func() error {
		token, err := p.decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if name == "items" && p.decoder.PeekKind() == '[' {
			return p.within('[', ']', p.readItem)
		}
		value, err := p.decoder.ReadValue()
		if name == "metadata" {
			metadata = gjson.ParseBytes(value)
		}
		return err
	})
	if _, malformed := errors.AsType[*jsontext.SyntacticError](err); malformed || errors.Is(err, io.EOF) {
		return metadata, fmt.Errorf("%w: %v", errPartialList, err)
	}
	// A body that is read to its end leaves the connection usable.
	_, _ = p.decoder.ReadToken()
	return metadata, err
}

func (p *pageReader) readItem() error {
	value, err := p.decoder.ReadValue()
	if value.Kind() == '{' {
		p.item(borrow(value))
	}
	return err
}

// within calls next for each member or item between two brackets.
func (p *pageReader) within(opening, closing jsontext.Kind, next func() error) error {
	token, err := p.decoder.ReadToken()
	if err == nil && token.Kind() != opening {
		return errPartialList
	}
	for err == nil && p.decoder.PeekKind() != closing {
		err = next()
	}
	if err == nil {
		_, err = p.decoder.ReadToken()
	}
	return err
}
