package runtime

import (
	"context"
	"fmt"
	"runtime/debug"

	"kite/internal/values/object"

	"go.starlark.net/starlark"
)

const (
	// maxCallDepth keeps a runaway recursion to some megabytes of stack.
	maxCallDepth = 10_000
	// checkEvery is the number of interpreter steps between two looks at the limits.
	checkEvery = 8

	taskKey = "kite.task"
)

var errCallDepth = fmt.Errorf("calls are nested deeper than the limit of %d", maxCallDepth)

// A task is one run of script code on one goroutine: the main script or a callback.
type task struct {
	host *Host
	ctx  context.Context
	main bool

	thread   starlark.Thread
	meter    heapMeter // not used by the main script
	exceeded error     // the limit that ended the task
}

func taskOf(thread *starlark.Thread) *task { return thread.Local(taskKey).(*task) }

func printLine(thread *starlark.Thread, line string) { taskOf(thread).host.Print(line + "\n") }

// run gives body a thread that is cancelled with the task's context, or at a
// limit. A panic in a builtin becomes an error.
func (t *task) run(body func(*starlark.Thread) error) (err error) {
	if !t.main {
		t.meter = newHeapMeter(t.host.heapCeiling())
	}
	t.thread.Print, t.thread.OnMaxSteps = printLine, t.check
	t.thread.SetMaxExecutionSteps(1) // a task that starts beyond a limit takes no step
	t.thread.SetLocal(taskKey, t)
	defer func() {
		r := recover()
		if notKept, ok := r.(object.NotKept); ok {
			err = notKept
		} else if r != nil {
			t.host.options.Log.Error("internal error", "panic", r, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", r)
		}
	}()
	if err = body(&t.thread); err == nil {
		return nil
	}
	if _, ok := t.exceeded.(heapError); ok {
		// Free what the call held, so that the next one does not start from a
		// raised ceiling, and learn whether the globals hold it instead.
		heap.collect()
		t.host.heapCeiling()
	}
	return t.host.program.placed(err, t.interruption())
}

// check runs on the task's own goroutine, so a task that only waits is never
// blamed for the memory that another one takes.
func (t *task) check(thread *starlark.Thread) {
	if thread.CallStackDepth() > maxCallDepth {
		t.exceeded = errCallDepth
	} else if !t.main && t.exceeded == nil {
		t.exceeded = t.meter.check(thread)
	}
	if t.exceeded != nil || t.ctx.Err() != nil {
		thread.Cancel("interrupted")
	}
	stride := uint64(checkEvery)
	if t.meter.alert(thread.Steps) {
		stride = 1
	}
	thread.SetMaxExecutionSteps(thread.Steps + stride)
}

// interruption returns why the task may not go on, or nil.
func (t *task) interruption() error {
	if t.exceeded != nil || t.ctx.Err() == nil {
		return t.exceeded
	}
	return context.Cause(t.ctx)
}
