package listen

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"
)

const (
	// leastBudget is how many bytes of bodies one route may hold, unless two bodies can be more.
	leastBudget = 16 << 20
	// smallBody is about what a connection costs anyway.
	smallBody = 64 << 10
)

// The errors of reading a [Body], other than those of its connection.
var (
	ErrTooLarge = errors.New("the body is larger than the limit")
	ErrNoRoom   = errors.New("too many large requests at once")
)

// Bodies bounds the memory that the requests to one route hold.
type Bodies struct {
	limit  int64
	budget *semaphore.Weighted
}

// NewBodies returns the budget for bodies of up to limit bytes each.
func NewBodies(limit int64) *Bodies {
	return &Bodies{limit: limit, budget: semaphore.NewWeighted(max(leastBudget, 2*limit))}
}

// A Body is that of one request. It holds a part of the budget until it is released.
type Body struct {
	all    *Bodies
	source io.Reader
	// announced is the Content-Length, or negative.
	announced, held int64
}

// Open reads nothing yet.
func (all *Bodies) Open(w http.ResponseWriter, r *http.Request) *Body {
	return &Body{all: all, source: http.MaxBytesReader(w, r.Body, all.limit), announced: r.ContentLength}
}

// Release gives the body's room back.
func (b *Body) Release() { b.all.budget.Release(b.held) }

// ReadIfRoom fails as soon as the budget is used up. Bytes count as they arrive, so an idle
// connection costs none. That suits a port that strangers can reach.
func (b *Body) ReadIfRoom() ([]byte, error) {
	if b.announced > b.all.limit {
		return nil, ErrTooLarge
	}
	data, err := io.ReadAll(charging{b})
	return data, named(err)
}

type charging struct{ *Body }

func (c charging) Read(buffer []byte) (int, error) {
	n, err := c.source.Read(buffer)
	if !c.all.budget.TryAcquire(int64(n)) {
		return 0, ErrNoRoom
	}
	c.held += int64(n)
	return n, err
}

// ReadInTurn leaves a large body with its sender until there is room for all of it. A small one never
// waits. If ctx ends first, it returns the body's beginning and [ErrNoRoom].
//
// It needs a port with [Purpose.OnlyHTTP1]. Under HTTP/2, bodies that wait use up the
// window of their connection, and so keep those that have room from arriving.
func (b *Body) ReadInTurn(ctx context.Context) ([]byte, error) {
	size := b.all.limit
	if b.announced >= 0 {
		size = min(b.announced, size)
	}
	var data bytes.Buffer
	data.Grow(int(min(size, smallBody)) + bytes.MinRead)
	if n, err := data.ReadFrom(io.LimitReader(b.source, smallBody)); err != nil || n < smallBody {
		return data.Bytes(), named(err)
	}
	if b.announced > b.all.limit || b.all.budget.Acquire(ctx, size) != nil {
		// A client may not read the answer before it has sent everything.
		if _, err := io.Copy(io.Discard, b.source); err != nil {
			return nil, named(err)
		}
		return data.Bytes(), ErrNoRoom
	}
	b.held = size
	if b.announced >= 0 {
		data.Grow(int(size) - data.Len() + bytes.MinRead)
	}
	_, err := data.ReadFrom(b.source)
	b.all.budget.Release(b.held - int64(data.Len()))
	b.held = int64(data.Len())
	return data.Bytes(), named(err)
}

func named(err error) error {
	if _, overLimit := errors.AsType[*http.MaxBytesError](err); overLimit {
		return ErrTooLarge
	}
	return err
}
