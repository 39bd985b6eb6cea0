package kube

import (
	"context"
	"errors"
	"io"
	"time"

	"k8s.io/client-go/rest"
)

var errSilence = errors.New("no answer for " + patience.String())

// openStream sends a request whose reply may take any time as a whole. It breaks
// the request off once the server has been silent for too long, before the reply or within it.
func openStream(ctx context.Context, r *rest.Request) (io.ReadCloser, *Error) {
	ctx, cancel := context.WithCancelCause(ctx)
	silence := time.AfterFunc(patience, func() { cancel(errSilence) })
	// A wait for the client's own rate limit is not the server's silence.
	silence.Stop()
	body, err := r.Stream(beforeEachAttempt(ctx, func() error {
		silence.Reset(patience)
		return nil
	}))
	silence.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, Explain(blameSilence(ctx, err))
	}
	return &guardedBody{ctx: ctx, cancel: cancel, body: body, silence: silence}, nil
}

// blameSilence names the cause of an error, where HTTP/2 would say only "context canceled".
func blameSilence(ctx context.Context, err error) error {
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), errSilence) {
		return errSilence
	}
	return err
}

// A guardedBody breaks off its request when one read takes too long.
type guardedBody struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	body    io.ReadCloser
	silence *time.Timer
}

func (b *guardedBody) Read(data []byte) (int, error) {
	b.silence.Reset(patience)
	n, err := b.body.Read(data)
	b.silence.Stop()
	return n, blameSilence(b.ctx, err)
}

func (b *guardedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}
