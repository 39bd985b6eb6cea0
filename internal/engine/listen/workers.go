package listen

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// Workers limit how many requests a handler gets at a time.
type Workers struct {
	busy    chan struct{}
	running sync.WaitGroup
}

// NewWorkers returns n workers.
func NewWorkers(n int) *Workers { return &Workers{busy: make(chan struct{}, n)} }

// Wait returns when all work has ended, also that which was given up on. No request may begin meanwhile.
func (w *Workers) Wait() { w.running.Wait() }

// InWorker does the work of a request within a limit, which includes the wait for a worker.
// It returns on time even if the work is slow to notice its deadline.
func InWorker[T any](ctx context.Context, w *Workers, limit time.Duration, work func(context.Context) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, overrun(limit))
	defer cancel()
	select {
	case w.busy <- struct{}{}:
	case <-ctx.Done():
		return none, fmt.Errorf("all %d workers stayed busy (workers=): %w", cap(w.busy), context.Cause(ctx))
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
