package kube

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// A replyReader parses large replies as they arrive, and holds one value at a time. The zero value is ready for use.
type replyReader struct{ decoder jsontext.Decoder }

var errPartialReply = errors.New("the reply is not a whole list or document")

// read has member consume the value of each top-level member. A proxy can end
// a reply early with no error, so only the closing brace ends it.
func (r *replyReader) read(body io.Reader, member func(name string) error) error {
	r.decoder.Reset(body, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := r.members(member)
	if _, malformed := errors.AsType[*jsontext.SyntacticError](err); malformed || errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: %v", errPartialReply, err)
	}
	if err == nil {
		// A body that is read to its end leaves the connection usable.
		_, _ = r.decoder.ReadToken()
	}
	return err
}

func (r *replyReader) members(member func(name string) error) error {
	return r.within('{', '}', func() error {
		name, err := r.decoder.ReadToken()
		if err != nil {
			return err
		}
		return member(name.String())
	})
}

// within calls next for each member or item between two brackets.
func (r *replyReader) within(opening, closing jsontext.Kind, next func() error) error {
	token, err := r.decoder.ReadToken()
	if err == nil && token.Kind() != opening {
		return errPartialReply
	}
	for err == nil && r.decoder.PeekKind() != closing {
		err = next()
	}
	if err == nil {
		_, err = r.decoder.ReadToken()
	}
	return err
}
