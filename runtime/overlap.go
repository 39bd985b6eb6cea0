package runtime

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/values/object"
)

// An overlapWish is a service's wish for more workers than the script has asked for.
type overlapWish struct {
	handlers []starlark.Callable
	more     int
	answer   func(obstacle error)
	// postponed says that answer has been told of the main script.
	postponed bool
}

// AddWorkersIfUnseen is [Call.AddWorkers] for workers that the script did not ask for. They are
// added once the main script has nothing left to do, and only if the script cannot tell. answer
// gets nil then. Before that, or instead, it may get what stands in the way.
// It must follow the [Call.Callback] of each handler.
func (c *Call) AddWorkersIfUnseen(n int, handlers []starlark.Callable, answer func(obstacle error)) {
	if host := c.Host(); host.options.CheckOverlap != nil {
		host.wishes = append(host.wishes, &overlapWish{handlers: handlers, more: n, answer: answer})
	}
}

var (
	errMainGoesOn = errors.New("the main script has more to do, and may change globals")
	errDeferred   = errors.New("a function given to defer or on_signal may change globals")
)

// answerWishes runs in the main script's turn. isIdle says that it will run no further statement.
func (h *Host) answerWishes(isIdle bool) {
	for _, wish := range h.wishes {
		if isIdle {
			wish.answer(h.grant(wish))
		} else if !wish.postponed {
			wish.postponed = true
			wish.answer(errMainGoesOn)
		}
	}
	if isIdle {
		h.wishes = nil
	}
}

func (h *Host) grant(wish *overlapWish) error {
	h.mu.Lock()
	defers := len(h.deferred) > 0
	h.mu.Unlock()
	// With several workers, the globals are frozen whatever happens here.
	if defers && h.gate.workers <= 1 {
		return errDeferred
	}
	if err := h.options.CheckOverlap(h.program, wish.handlers); err != nil && h.gate.workers > 1 {
		return fmt.Errorf("%w; the script has several workers in all, so its globals are frozen already, and a change of one fails", err)
	} else if err != nil {
		return err
	}
	if err := object.Freeze(h.gate.callbacks...); err != nil {
		return err
	}
	h.gate.workers += wish.more
	return nil
}

// endsMain reports whether the main script ends when the builtin that its thread is in returns.
func (h *Host) endsMain(thread *starlark.Thread) bool {
	script := h.program.Files[0].Syntax
	for depth := 1; depth < thread.CallStackDepth(); depth++ {
		frame := thread.DebugFrame(depth)
		fn, ok := frame.Callable().(*starlark.Function)
		if !ok {
			return false
		}
		body := h.program.bodyOf(fn)
		if fn.Name() == "<toplevel>" {
			// A loaded file returns to the script, and main may be called after the top level.
			if fn.Position().Filename() != script.Path || fn.Globals().Has("main") && !callsMain(script) {
				return false
			}
			body = script.Stmts
		}
		if !endsWithCall(body, frame.Position()) {
			return false
		}
	}
	return h.runsScript
}

// bodyOf returns the statements of a def, or nil.
func (p *Program) bodyOf(fn *starlark.Function) (body []syntax.Stmt) {
	for _, file := range p.Files {
		syntax.Walk(file.Syntax, func(n syntax.Node) bool {
			if def, ok := n.(*syntax.DefStmt); ok && file.Path == fn.Position().Filename() && comparePos(def.Def, fn.Position()) == 0 {
				body = def.Body
			}
			return body == nil
		})
	}
	return body
}

// endsWithCall reports whether nothing in a block runs after the call at a position.
func endsWithCall(block []syntax.Stmt, at syntax.Position) bool {
	if len(block) == 0 {
		return false
	}
	var last syntax.Expr
	switch statement := block[len(block)-1].(type) {
	case *syntax.ExprStmt:
		last = statement.X
	case *syntax.ReturnStmt:
		last = statement.Result
	case *syntax.IfStmt:
		return slices.ContainsFunc([][]syntax.Stmt{statement.True, statement.False}, func(branch []syntax.Stmt) bool { return endsWithCall(branch, at) })
	}
	call, ok := last.(*syntax.CallExpr)
	return ok && comparePos(call.Lparen, at) == 0
}
