package receiver

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"
)

// leastBudget is how many bytes of bodies one receiver may hold, unless two bodies can be more.
const leastBudget = 16 << 20

// bodies bounds the memory of one receiver. A signature can be checked only once the whole
// body is there, so anyone can make it read. Bytes count as they arrive, so an idle connection costs none.
type bodies struct {
	limit  int64
	budget *semaphore.Weighted
}

func newBodies(limit int64) *bodies {
	return &bodies{limit: limit, budget: semaphore.NewWeighted(max(leastBudget, 2*limit))}
}

// A body is that of one request. It holds a part of the budget until it is released.
type body struct {
	*bodies
	source io.Reader
	// announced is the Content-Length, or negative.
	announced, held int64
}

func (all *bodies) open(w http.ResponseWriter, r *http.Request) *body {
	return &body{bodies: all, source: http.MaxBytesReader(w, r.Body, all.limit), announced: r.ContentLength}
}

var errBudget = errors.New("too many large requests at once")

func (b *body) Read(buffer []byte) (int, error) {
	n, err := b.source.Read(buffer)
	if !b.budget.TryAcquire(int64(n)) {
		return 0, errBudget
	}
	b.held += int64(n)
	return n, err
}

func (b *body) read() ([]byte, *refusal) {
	tooLarge := &refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than the limit of %d bytes", b.limit)}
	if b.announced > b.limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(b)
	switch _, overLimit := errors.AsType[*http.MaxBytesError](err); {
	case overLimit:
		return nil, tooLarge
	case errors.Is(err, errBudget):
		return nil, &refusal{http.StatusServiceUnavailable, err.Error()}
	case err != nil:
		return nil, &refusal{http.StatusBadRequest, "the body did not arrive in full"}
	}
	return data, nil
}

func (b *body) release() { b.budget.Release(b.held) }
