package listen

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

// Workers limit how many requests a handler gets at a time.
type Workers struct {
	// busy holds a token for each request at work, and for each worker that is held back.
	busy     chan struct{}
	heldBack atomic.Int64
	running  sync.WaitGroup
}

// NewWorkers returns n workers.
func NewWorkers(n int) *Workers { return &Workers{busy: make(chan struct{}, n)} }

// NewWorkersUpTo returns n workers, which [Workers.Grow] makes most.
func NewWorkersUpTo(n, most int) *Workers {
	w := NewWorkers(max(n, most))
	for range most - n {
		w.busy <- struct{}{}
		w.heldBack.Add(1)
	}
	return w
}

// Grow puts the workers that were held back to work.
func (w *Workers) Grow() {
	for range w.heldBack.Swap(0) {
		<-w.busy
	}
}

// Wait returns when all work has ended, also that which was given up on. No request may begin meanwhile.
func (w *Workers) Wait() { w.running.Wait() }

// WithLimit returns the context for a request that has the given time.
func WithLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, overrun(limit))
}

// InWorker does the work of a request before ctx ends, which includes the wait for a worker.
// It returns on time even if the work is slow to notice its deadline.
func InWorker[T any](ctx context.Context, w *Workers, work func(context.Context) (T, error)) (none T, _ error) {
	select {
	case w.busy <- struct{}{}:
	case <-ctx.Done():
		return none, fmt.Errorf("all %d workers stayed busy (workers=): %w", cap(w.busy)-int(w.heldBack.Load()), context.Cause(ctx))
	}
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	w.running.Go(func() {
		defer func() { <-w.busy }()
		result, err := work(ctx)
		done <- outcome{result, err}
	})
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

type overrun time.Duration

func (o overrun) Error() string {
	return fmt.Sprintf("the handler was cut off at its deadline of %s", time.Duration(o))
}

func (o overrun) Unwrap() error { return context.DeadlineExceeded }

// LogFailure logs a handler's error, with its backtrace if it has one.
func LogFailure(log *slog.Logger, message string, err error, attrs ...slog.Attr) {
	attrs = append(attrs, slog.Any("error", err))
	var traced interface{ Backtrace() string }
	if errors.As(err, &traced) {
		attrs = append(attrs, slog.String("backtrace", traced.Backtrace()))
	}
	log.LogAttrs(context.Background(), slog.LevelError, message, attrs...)
}
