package runtime

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.starlark.net/starlark"
)

// traffic is a gate with a main script that wakes every second, on a fake clock.
type traffic struct {
	gate
	ctx      context.Context
	running  sync.WaitGroup
	callback *Callback

	turns int // a variable that the main script assigns, and calls read
}

func withTraffic(t *testing.T, workers int, test func(*testing.T, *traffic)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		g := &traffic{ctx: ctx, callback: &Callback{fn: starlark.NewBuiltin("reconcile", nil), timeout: time.Minute}}
		g.workers = workers
		g.running.Go(func() {
			for ctx.Err() == nil {
				time.Sleep(time.Second)
				g.enterMain()
				g.turns++
				g.leaveMain()
			}
		})
		test(t, g)
		stop()
		g.running.Wait()
	})
}

// call makes a call of some length, and returns how long it was held up and how many turns the main script had had.
func (g *traffic) call(t *testing.T, length time.Duration) (held time.Duration, turns int) {
	arrived := time.Now()
	_ = g.admit(g.ctx, g.callback, func() error {
		held, turns = time.Since(arrived), g.turns
		time.Sleep(length)
		if g.turns != turns {
			t.Error("the main script ran during a call")
		}
		return nil
	})
	return held, turns
}

func TestGateUnderLoad(t *testing.T) {
	for name, c := range map[string]struct {
		busy        []time.Duration // the length of each worker's calls
		longestHeld time.Duration
		leastTurns  int
	}{
		"one slow call holds up nobody":              {[]time.Duration{time.Hour}, 0, 0},
		"short calls without a gap let main go on":   {[]time.Duration{31 * time.Millisecond, 37 * time.Millisecond}, firstHold, 100},
		"longer calls without a gap let main go on":  {[]time.Duration{1301 * time.Millisecond, 1709 * time.Millisecond}, longestHold, 10},
		"slow calls without a gap hold up for a bit": {[]time.Duration{7 * time.Second, 11 * time.Second}, longestHold, 0},
	} {
		t.Run(name, func(t *testing.T) {
			withTraffic(t, 4, func(t *testing.T, g *traffic) {
				for _, length := range c.busy {
					g.running.Go(func() {
						for g.ctx.Err() == nil {
							g.call(t, length)
						}
					})
				}
				var held time.Duration
				var turns int
				for start := time.Now(); time.Since(start) < 2*time.Minute; time.Sleep(53 * time.Millisecond) {
					if held, turns = g.call(t, 0); held > c.longestHeld {
						t.Errorf("a call was held up for %s", held)
					}
				}
				if turns < c.leastTurns {
					t.Errorf("the main script had %d turns, want at least %d", turns, c.leastTurns)
				}
			})
		})
	}
}

func TestMainGoesOnBetweenTheCallsOfOneWorker(t *testing.T) {
	withTraffic(t, 1, func(t *testing.T, g *traffic) {
		for want := range 5 {
			if _, turns := g.call(t, time.Minute); turns != want {
				t.Errorf("the main script had %d turns, want %d", turns, want)
			}
		}
	})
}

func TestACallGivesUpAtAShutGate(t *testing.T) {
	var g gate
	g.enterMain()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := g.admit(ctx, nil, func() error { return errors.New("ran") }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestACallFarPastItsDeadlineIsOverdue(t *testing.T) {
	withTraffic(t, 2, func(t *testing.T, g *traffic) {
		g.running.Go(func() { g.call(t, 2*time.Minute) })
		time.Sleep(time.Minute + overdueAfter)
		if err := g.overdue(); err != nil {
			t.Errorf("too early: %v", err)
		}
		time.Sleep(time.Second)
		if err := g.overdue(); err == nil || !strings.Contains(err.Error(), "reconcile is 11s past its deadline") {
			t.Errorf("got %v", err)
		}
		time.Sleep(time.Minute)
		if err := g.overdue(); err != nil {
			t.Errorf("after the call's end: %v", err)
		}
	})
}
