package runtime

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A Problem is a mistake found without running the script.
type Problem struct {
	Pos     syntax.Position
	Message string
}

func (p Problem) String() string { return p.Pos.String() + ": " + p.Message }

// Problems is an error that lists one problem a line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// An Error is a failure of running script code, with its place.
type Error struct {
	// Stack holds the script's frames, outermost first.
	Stack   starlark.CallStack
	Message string
	cause   error
}

// Error returns "file:line:col: message".
func (e *Error) Error() string {
	if len(e.Stack) == 0 {
		return e.Message
	}
	return e.Stack.At(0).Pos.String() + ": " + e.Message
}

func (e *Error) Unwrap() error { return e.cause }

// Backtrace returns the calls that led to the error, one a line, outermost first.
func (e *Error) Backtrace() string {
	const ends = 10 // frames shown at each end of a deep stack
	var lines []string
	for i, frame := range e.Stack {
		if i < ends || i >= len(e.Stack)-ends {
			lines = append(lines, fmt.Sprintf("%s: in %s", frame.Pos, frame.Name))
		} else if i == ends {
			lines = append(lines, fmt.Sprintf("... %d more calls", len(e.Stack)-2*ends))
		}
	}
	return strings.Join(lines, "\n")
}

// frozenWrite matches the interpreter's message, which has no error type.
var frozenWrite = regexp.MustCompile(`cannot .* frozen (list|hash table|table|AttrDict)$`)

// Place gives an error of script code that a builtin has caught its place.
func Place(err error) error { return placed(err, nil) }

// Place is [Place], and also says where a None came from.
func (c *Call) Place(err error) error { return c.Host().program.placed(err, nil) }

func (p *Program) placed(err, interruption error) error {
	err = placed(err, interruption)
	if e, ok := err.(*Error); ok {
		p.explainNone(e)
	}
	return err
}

// placed turns the interpreter's error into an Error at the innermost script
// frame. An interruption, if there was one, is the real cause.
func placed(err, interruption error) error {
	eval, ok := errors.AsType[*starlark.EvalError](err)
	if !ok {
		return err
	}
	e := &Error{Message: eval.Msg, cause: err}
	for inner := eval; inner != nil; {
		// A load has a stack of its own; a callback's includes its caller's.
		if len(e.Stack) > 0 && inner.CallStack[0] == e.Stack[0] {
			e.Stack = nil
		}
		e.Stack = append(e.Stack, scriptFrames(inner.CallStack)...)
		e.Message = inner.Msg
		if !errors.As(inner.Unwrap(), &inner) {
			break
		}
	}
	switch {
	case interruption != nil:
		e.cause = errors.Join(interruption, err)
		e.Message = interruption.Error()
	case frozenWrite.MatchString(e.Message):
		e.Message += "; values that parallel handlers share are read-only, so keep changing state in a shared_dict() and update it with its modify()"
	}
	return e
}

// A Failure is the error that fail() raises.
type Failure struct {
	Message string
	// Retry is false when trying again with the same input is useless.
	Retry bool
	// Wait, unless it is zero, is the time until the next try.
	Wait time.Duration
}

func (f *Failure) Error() string { return f.Message }

// RetryAfter is how any error tells a controller or a schedule when to try again.
func (f *Failure) RetryAfter() time.Duration { return f.Wait }

// An Exit asks for the process to end with a code. A builtin returns it as its error.
type Exit struct{ Code int }

func (e *Exit) Error() string { return fmt.Sprintf("exit(%d)", e.Code) }

// A Signal is the cause with which a signal ends the context of [Host.Run].
type Signal struct{ Signal os.Signal }

func (s Signal) Error() string { return "stopped by signal: " + s.Signal.String() }
