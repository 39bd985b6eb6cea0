package starlib

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/base/retryafter"
	"kite/internal/base/secrets"
	"kite/internal/values/object"
	"kite/runtime"
)

var (
	attempted   = runtime.Shape{Form: runtime.OutcomeOf, Param: "func"}
	retryResult = runtime.Shape{Form: runtime.InstanceOf, Fields: map[string]runtime.Shape{"value": attempted}}
	retryPasses = map[string][]runtime.Shape{"func": {}, "retry_on": {attempted}, "on_retry": {runtime.Plain, runtime.Plain}}
)

var retryModule = &runtime.Module{
	Name: "retry",
	Doc: "Calling a function again after it raises, or returns `False`, a failed Result or a value for which `retry_on` is true. " +
		"No attempt starts after `timeout`, or before an error's `retry_after`. The Result also has `attempts`, `elapsed` and `errors`.",
	Builtins: []*runtime.Builtin{
		{
			Name: "do", Doc: "Tries `func` with a fixed delay, and returns a Result.",
			Effect: runtime.Local, Returns: retryResult, Passes: retryPasses,
			Params: append(retryParams(3, "1s"), runtime.Bool.Opt("jitter")), Keywords: retryKeywords,
			Run: func(c *runtime.Call) (starlark.Value, error) { return retry(c, c.Duration("delay")) },
		},
		{
			Name: "with_backoff", Doc: "Tries `func` with a delay that doubles up to `max_delay`, and returns a Result.",
			Effect: runtime.Local, Returns: retryResult, Passes: retryPasses,
			Params:   append(retryParams(5, "500ms"), runtime.Duration.Default("max_delay", starlark.String("30s")), runtime.Bool.Default("jitter", starlark.True)),
			Keywords: retryKeywords,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return retry(c, cmp.Or(c.Duration("max_delay"), math.MaxInt64))
			},
		},
	},
}

var retryKeywords = []runtime.Param{
	runtime.Duration.Opt("timeout"), runtime.Func("fn(attempt, error)", 2).Opt("on_retry"), runtime.Func("fn(value)", 1).Opt("retry_on"),
}

func retryParams(attempts int, delay starlark.String) []runtime.Param {
	return []runtime.Param{
		runtime.Func("fn()", 0).Arg("func"),
		runtime.IntRange(1, math.MaxInt32).Default("max_attempts", starlark.MakeInt(attempts)),
		runtime.Duration.Default("delay", delay),
	}
}

// An outcome is how one attempt ended.
type outcome struct {
	value           starlark.Value
	failed, final   bool
	message, reason string
	// wait is the least pause that the error asks for.
	wait time.Duration
}

func retry(c *runtime.Call, maxDelay time.Duration) (starlark.Value, error) {
	start, delay := c.Now(), min(c.Duration("delay"), maxDelay)
	var messages []string
	for n := 1; ; n++ {
		last, err := attempt(c)
		if err != nil {
			return nil, err
		}
		if last.failed {
			messages = append(messages, last.message)
		}
		wait := delay
		if c.Bool("jitter") {
			wait -= rand.N(delay/2 + 1)
		}
		wait = max(wait, last.wait)
		if deadline, has := c.Context().Deadline(); has && last.wait > 0 && last.wait >= time.Until(deadline) {
			last.final = true
		}
		timeout := c.Duration("timeout")
		if !last.failed || last.final || n == c.Int("max_attempts") || timeout > 0 && wait > timeout-c.Now().Sub(start) {
			return object.NewRecord("Result", starlark.StringDict{
				"ok": starlark.Bool(!last.failed), "value": last.value, "error": starlark.String(last.message), "reason": starlark.String(last.reason),
				"attempts": starlark.MakeInt(n), "elapsed": durationValue(c.Now().Sub(start)), "errors": runtime.StringList(messages),
			}).WithTruth(!last.failed), nil
		}
		if notify := c.Callable("on_retry"); notify != nil {
			if _, err := starlark.Call(c.Thread, notify, starlark.Tuple{starlark.MakeInt(n), starlark.String(last.message)}, nil); err != nil {
				return nil, err
			}
		}
		if err := c.Pause(wait); err != nil {
			return nil, err
		}
		delay += min(delay, maxDelay-delay)
	}
}

// attempt returns an error only for what no retry may swallow.
func attempt(c *runtime.Call) (outcome, error) {
	failed := func(message, reason string) outcome {
		return outcome{value: starlark.None, failed: true, message: message, reason: reason}
	}
	value, err := starlark.Call(c.Thread, c.Callable("func"), nil, nil)
	if err != nil {
		if c.Fatal(err) {
			return outcome{}, err
		}
		raised := failed(secrets.Hide(err.Error()), runtime.ReasonOf(err))
		failure, ok := errors.AsType[*runtime.Failure](err)
		raised.final, raised.wait = ok && !failure.Retry, retryafter.Of(err)
		return raised, nil
	}
	if result, ok := value.(*object.Record); ok && result.Type() == "Result" {
		field := func(name string) starlark.Value { v, _ := result.Attr(name); return v }
		if value = field("value"); !result.Truth() {
			return failed(runtime.Display(field("error")), runtime.Display(field("reason"))), nil
		}
	} else if value == starlark.False {
		return failed("the function returned False", ""), nil
	}
	if rejects := c.Callable("retry_on"); rejects != nil {
		verdict, err := starlark.Call(c.Thread, rejects, starlark.Tuple{value}, nil)
		if err != nil || verdict.Truth() {
			return failed("retry_on rejected the value", ""), err
		}
	}
	return outcome{value: value}, nil
}
