package runtime

import (
	"context"
	"fmt"
	"runtime/debug"

	"go.starlark.net/starlark"
)

// A task is one run of script code on one goroutine: the main script or a callback.
type task struct {
	host *Host
	ctx  context.Context
	main bool
}

const taskKey = "kite.task"

func taskOf(thread *starlark.Thread) *task { return thread.Local(taskKey).(*task) }

func (t *task) newThread() *starlark.Thread {
	thread := &starlark.Thread{Print: printLine}
	thread.SetLocal(taskKey, t)
	return thread
}

func printLine(thread *starlark.Thread, line string) { taskOf(thread).host.Print(line + "\n") }

// run gives body a new thread that is cancelled with the task's context.
// A panic in a builtin becomes an error.
func (t *task) run(body func(*starlark.Thread) error) (err error) {
	thread := t.newThread()
	defer context.AfterFunc(t.ctx, func() { thread.Cancel("stopped") })()
	defer func() {
		if r := recover(); r != nil {
			t.host.options.Log.Error("internal error", "panic", r, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", r)
		}
	}()
	return placed(t.ctx, body(thread))
}
