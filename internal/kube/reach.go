package kube

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"
)

// An UnreachableError says that a cluster gives no answer at all.
// It does not wrap its cause, or client-go would retry the request for ten seconds.
type UnreachableError struct{ cluster, cause string }

func (e *UnreachableError) Error() string {
	return "cannot reach the cluster at " + e.cluster + ": " + e.cause
}

// IsUnreachable reports whether err has an [*UnreachableError].
func IsUnreachable(err error) bool {
	_, unreachable := errors.AsType[*UnreachableError](err)
	return unreachable
}

const (
	// suspiciouslySlow is the wait for a reply after which the server is probed.
	suspiciouslySlow = 2 * time.Second
	probeTimeout     = 5 * time.Second
	// probeGrace is how long after a probe's start the requests to a lost server wait for it.
	probeGrace = 250 * time.Millisecond
)

var errProbeTimeout = errors.New("no answer within " + probeTimeout.String())

// A reach is the transport to a cluster that may be lost for long. Each request to such a cluster would
// hold a worker until it timed out. So one that fails or is slow starts a probe, and for as long as
// probes get no answer, requests fail at once.
type reach struct {
	next    http.RoundTripper
	cluster string

	// mu guards the rest.
	mu sync.Mutex
	// lost is the result of the last probe.
	lost error
	// running is nil unless a probe is under way.
	running *probe
}

type probe struct {
	began time.Time
	done  chan struct{}
}

func (r *reach) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.problem() != nil {
		r.await(request.Context(), probeGrace)
		if lost := r.problem(); lost != nil {
			return nil, lost
		}
	}
	ctx, breakOff := context.WithCancelCause(request.Context())
	slow := time.AfterFunc(suspiciouslySlow, func() {
		<-r.startProbe().done
		if lost := r.problem(); lost != nil {
			breakOff(lost)
		}
	})
	reply, err := r.next.RoundTrip(request.WithContext(ctx))
	slow.Stop()
	if err == nil || request.Context().Err() != nil {
		return reply, err
	}
	if ctx.Err() == nil {
		r.await(ctx, 2*probeTimeout)
	}
	if lost := r.problem(); lost != nil {
		return nil, lost
	}
	return nil, err
}

// WrappedRoundTripper lets client-go reach the connections.
func (r *reach) WrappedRoundTripper() http.RoundTripper { return r.next }

func (r *reach) problem() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lost
}

// await waits for a probe until it has run for the given time.
func (r *reach) await(ctx context.Context, patience time.Duration) {
	p := r.startProbe()
	select {
	case <-p.done:
	case <-time.After(patience - time.Since(p.began)):
	case <-ctx.Done():
	}
}

// startProbe returns the probe that is under way, or a new one.
func (r *reach) startProbe() *probe {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running == nil {
		r.running = &probe{began: time.Now(), done: make(chan struct{})}
		go r.finishProbe()
	}
	return r.running
}

func (r *reach) finishProbe() {
	var lost error
	if err := r.sendProbe(); err != nil {
		lost = &UnreachableError{r.cluster, err.Error()}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.running.done)
	r.lost, r.running = lost, nil
}

// sendProbe takes any reply for a sign of life. A busy server does not queue this path.
func (r *reach) sendProbe() error {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.cluster+"/livez", nil)
	if err != nil {
		return err
	}
	reply, err := r.next.RoundTrip(request)
	switch {
	case err == nil:
		return reply.Body.Close()
	case ctx.Err() != nil:
		return errProbeTimeout
	}
	return err
}

// Unreachable returns why a client of a [Pool] gets no answer from its cluster, or nil.
// It never waits. Calling it now and then is enough to learn that the cluster is back.
func (c *Client) Unreachable() error {
	if c.reach == nil {
		return nil
	}
	lost := c.reach.problem()
	if lost != nil {
		c.reach.startProbe()
	}
	return lost
}
