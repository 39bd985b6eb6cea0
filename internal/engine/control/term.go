package control

import (
	"context"
	"errors"
	"sync"
	"time"
)

// shutdownGrace fits well within a Pod's default termination period.
const shutdownGrace = 10 * time.Second

var (
	errShutdown = errors.New("cut off by shutdown after " + shutdownGrace.String())
	errHandover = errors.New("cut off by the handover of its range to another replica after " + shutdownGrace.String())
)

// serveTerm calls work, and then leaves the authority. work begins nothing once its ctx has ended,
// and what it has begun runs under calls. The loss of leadership ends both, and is the error then.
func serveTerm(ctx context.Context, a authority, work func(ctx, calls context.Context) error) error {
	leave := sync.OnceFunc(a.Leave)
	defer leave()
	term := a.Term()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(term, stop)()

	// Calls outlive ctx by a grace period, but never the term.
	calls, abort := context.WithCancelCause(term)
	defer abort(nil)
	cutOff := func() error {
		if errors.Is(context.Cause(ctx), errHandover) {
			return errHandover
		}
		return errShutdown
	}
	startGrace := func() { time.AfterFunc(shutdownGrace, func() { abort(cutOff()) }) }
	defer context.AfterFunc(ctx, startGrace)()
	// A handler that cannot be interrupted sends nothing once it is cut off, so the Lease need not wait for it.
	defer context.AfterFunc(calls, leave)()

	err := work(ctx, calls)
	switch {
	case errors.Is(context.Cause(calls), cutOff()):
		return nil // the term may have ended since, but only because it was left
	case term.Err() != nil:
		return context.Cause(term)
	case ctx.Err() != nil:
		return nil
	}
	return err
}
