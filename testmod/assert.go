package testmod

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/values/object"
	"kite/runtime"
)

const assertionsKey = "kite.assertions"

// assertionsMade counts the assertions of the thread that made the call.
func assertionsMade(c *runtime.Call) int {
	n, _ := c.Thread.Local(assertionsKey).(int)
	return n
}

func countAssertion(c *runtime.Call) { c.Thread.SetLocal(assertionsKey, assertionsMade(c)+1) }

// assertion turns a check into a builtin that puts the script's msg before its error.
func assertion(check func(*runtime.Call) error) func(*runtime.Call) (starlark.Value, error) {
	return func(c *runtime.Call) (starlark.Value, error) {
		countAssertion(c)
		failure := check(c)
		if failure == nil || !c.Has("msg") {
			return nil, failure
		}
		sprintf := c.Host().Program().Predeclared["sprintf"]
		message, err := starlark.Call(c.Thread, sprintf, append(starlark.Tuple{c.Value("msg")}, c.Rest...), nil)
		if err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%s: %w", runtime.Display(message), failure)
	}
}

func truthOf(param string, want starlark.Bool) func(*runtime.Call) error {
	return func(c *runtime.Call) error {
		if got := c.Value(param); got.Truth() != want {
			return fmt.Errorf("got %s, want a %t value", show(got), want)
		}
		return nil
	}
}

func equal(c *runtime.Call) error {
	got, want := c.Value("got"), c.Value("want")
	if same, err := object.Equal(got, want); same || err != nil {
		return err
	}
	return errors.New(difference(got, want))
}

func notEqual(c *runtime.Call) error {
	if same, err := object.Equal(c.Value("got"), c.Value("want")); !same {
		return err
	}
	return fmt.Errorf("got %s, want anything else", show(c.Value("got")))
}

func contains(c *runtime.Call) error {
	haystack, needle := c.Value("haystack"), c.Value("needle")
	if found, err := runtime.Contains(haystack, needle); found || err != nil {
		return err
	}
	return fmt.Errorf("%s does not contain %s", show(haystack), show(needle))
}

// endsTest reports whether err is one that no helper may catch.
func endsTest(c *runtime.Call, err error) bool {
	_, skips := errors.AsType[skipped](err)
	return skips || c.Fatal(err)
}

func fails(c *runtime.Call) (starlark.Value, error) {
	countAssertion(c)
	value, err := starlark.Call(c.Thread, c.Callable("fn"), nil, nil)
	switch {
	case err == nil:
		return nil, fmt.Errorf("the function returned %s, want an error", show(value))
	case endsTest(c, err):
		return nil, err
	}
	message := err.Error()
	// Only the placed error names an absent field.
	if placed, ok := errors.AsType[*runtime.Error](c.Place(err)); ok && strings.HasPrefix(placed.Message, message) {
		message = placed.Message
	}
	if !strings.Contains(message, c.String("text")) {
		return nil, fmt.Errorf("got the error %q, want one that contains %q", message, c.String("text"))
	}
	return starlark.String(message), nil
}

func eventually(c *runtime.Call) (starlark.Value, error) {
	timeout := c.Duration("timeout")
	deadline := time.Now().Add(timeout)
	for {
		before := assertionsMade(c)
		value, err := starlark.Call(c.Thread, c.Callable("fn"), nil, nil)
		switch {
		// With no assertion, None is an absent field or object, and no success.
		case err == nil && (bool(value.Truth()) || value == starlark.None && assertionsMade(c) > before):
			countAssertion(c)
			return value, nil
		case err != nil && endsTest(c, err):
			return nil, err
		case time.Now().After(deadline):
			return nil, fmt.Errorf("gave up after %s: %s", timeout, lastAttempt(c, value, err))
		}
		if err := c.Sleep(min(c.Duration("interval"), time.Until(deadline))); err != nil {
			return nil, err
		}
	}
}

func lastAttempt(c *runtime.Call, value starlark.Value, err error) string {
	if err == nil {
		return "the function returned " + show(value)
	}
	return c.Place(err).Error()
}
