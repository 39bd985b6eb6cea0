package runtime

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
)

const (
	// The first and the longest time for which new calls are held back so that
	// the main script can go on.
	firstHold   = 125 * time.Millisecond
	longestHold = 2 * time.Second
	// overdueAfter is how long past its deadline a call must be to count as stuck.
	overdueAfter = 10 * time.Second
)

// A gate keeps the main script and callbacks from racing: calls come in while it
// is open, and the main script runs while it is shut and no call is inside.
type gate struct {
	mainTurn sync.Mutex // held from enterMain to leaveMain
	serial   sync.Mutex // held by the running callback while globals are writable

	// Only the main script writes these, during its turn.
	callbacks []starlark.Value
	workers   int
	closed    bool // the main script failed, so no callback may run

	mu       sync.Mutex
	visits   map[*visit]struct{}
	reopened chan struct{} // nil while the gate is open
}

// A visit is one call of a callback, from its arrival at the gate to its end.
type visit struct {
	callback *Callback
	ended    chan struct{}

	// gate.mu guards these.
	inside  bool
	started time.Time // zero until the call runs
}

// enterMain waits until no call runs, and keeps it so until leaveMain.
//
// To shut the gate and wait would let one slow call stall all others. So:
//  1. With the gate open, wait for the calls that run now, which may be slow.
//  2. Shut it, and wait a short time for those that came in meanwhile.
//  3. If one of them is slow too, open it and start again with more patience.
func (g *gate) enterMain() {
	g.mainTurn.Lock()
	if g.workers <= 1 {
		// Calls take turns anyway, so none is held up by this wait.
		g.shut()
		g.awaitCalls(nil)
		return
	}
	for hold := firstHold; ; hold = min(2*hold, longestHold) {
		g.awaitCalls(nil)
		g.shut()
		if g.awaitCalls(time.After(hold)) {
			return
		}
		g.open()
	}
}

func (g *gate) leaveMain() {
	g.open()
	g.mainTurn.Unlock()
}

func (g *gate) close() { g.closed = true }

func (g *gate) shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.reopened = make(chan struct{})
}

// open lets in every call that waits, so a main script that is back at once cannot starve them.
func (g *gate) open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for v := range g.visits {
		v.inside = true
	}
	close(g.reopened)
	g.reopened = nil
}

// awaitCalls reports whether the calls that are inside now end before the timeout.
func (g *gate) awaitCalls(timeout <-chan time.Time) bool {
	var inside []*visit
	g.mu.Lock()
	for v := range g.visits {
		if v.inside {
			inside = append(inside, v)
		}
	}
	g.mu.Unlock()
	for _, v := range inside {
		select {
		case <-v.ended:
		case <-timeout:
			return false
		}
	}
	return true
}

// share freezes what callbacks can reach if they are to run in parallel. The
// main script calls it each time it steps aside, as it may have made new values.
func (g *gate) share() error {
	if g.workers > 1 {
		return object.Freeze(g.callbacks...)
	}
	return nil
}

var errScriptFailed = errors.New("the script has failed")

// admit runs call once it may, unless ctx ends first.
func (g *gate) admit(ctx context.Context, callback *Callback, call func() error) error {
	v := &visit{callback: callback, ended: make(chan struct{})}
	reopened := g.arrive(v)
	defer g.depart(v)
	if reopened != nil {
		select {
		case <-reopened:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if g.closed {
		return errScriptFailed
	}
	if g.workers <= 1 {
		g.serial.Lock()
		defer g.serial.Unlock()
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	g.mu.Lock()
	v.started = time.Now()
	g.mu.Unlock()
	return call()
}

// arrive returns what the visit must wait for, or nil if the gate is open.
func (g *gate) arrive(v *visit) (reopened <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.visits == nil {
		g.visits = map[*visit]struct{}{}
	}
	g.visits[v] = struct{}{}
	v.inside = g.reopened == nil
	return g.reopened
}

func (g *gate) depart(v *visit) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.visits, v)
	close(v.ended)
}

// overdue names a call that its deadline has failed to end, or returns nil.
func (g *gate) overdue() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for v := range g.visits {
		if v.started.IsZero() {
			continue
		}
		if late := time.Since(v.started) - v.callback.timeout; late > overdueAfter {
			return fmt.Errorf("a call of %s is %s past its deadline", v.callback.fn.Name(), late.Round(time.Second))
		}
	}
	return nil
}
