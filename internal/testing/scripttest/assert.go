package scripttest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/values/object"
	"kite/runtime"
)

func assertions(t testing.TB, printed, logged *output) *runtime.Module {
	assertion := func(name string, check func(*runtime.Call) error, params ...runtime.Param) *runtime.Builtin {
		return &runtime.Builtin{Name: name, Params: params, NoTry: true, Run: func(c *runtime.Call) (starlark.Value, error) {
			if err := check(c); err != nil {
				t.Errorf("%s: %v", c.Thread.CallFrame(1).Pos, err)
			}
			return nil, nil
		}}
	}
	reader := func(name string, from *output) *runtime.Builtin {
		return &runtime.Builtin{Name: name, NoTry: true, Run: func(*runtime.Call) (starlark.Value, error) {
			return starlark.String(from.take()), nil
		}}
	}
	got, want, pattern := runtime.Any.Arg("got"), runtime.Any.Arg("want"), runtime.String.Arg("pattern")
	return &runtime.Module{Name: "assert", Builtins: []*runtime.Builtin{
		assertion("eq", equality(true, "got %s, want %s"), got, want),
		assertion("ne", equality(false, "got %s, want anything but %s"), got, want),
		assertion("true", checkTrue, got),
		assertion("contains", checkContains, got, want),
		assertion("matches", func(c *runtime.Call) error { return match(c, c.String("text")) }, runtime.String.Arg("text"), pattern),
		assertion("fails", checkFails, runtime.Func("fn()", 0).Arg("fn"), pattern),
		reader("printed", printed),
		reader("logged", logged),
	}}
}

func equality(wanted bool, format string) func(*runtime.Call) error {
	return func(c *runtime.Call) error {
		equal, err := object.Equal(c.Value("got"), c.Value("want"))
		if err == nil && equal != wanted {
			return fmt.Errorf(format, c.Value("got"), c.Value("want"))
		}
		return err
	}
}

func checkTrue(c *runtime.Call) error {
	if !c.Value("got").Truth() {
		return fmt.Errorf("%s is not true", c.Value("got"))
	}
	return nil
}

func checkContains(c *runtime.Call) error {
	found, err := starlark.Binary(syntax.IN, c.Value("want"), c.Value("got"))
	if found == starlark.False {
		return fmt.Errorf("%s does not contain %s", c.Value("got"), c.Value("want"))
	}
	return err
}

func checkFails(c *runtime.Call) error {
	_, err := starlark.Call(c.Thread, c.Callable("fn"), nil, nil)
	if err == nil {
		return errors.New("the function did not fail")
	}
	return match(c, err.Error())
}

func match(c *runtime.Call, text string) error {
	matches, err := regexp.MatchString(c.String("pattern"), text)
	if err == nil && !matches {
		return fmt.Errorf("%q does not match `%s`", text, c.String("pattern"))
	}
	return err
}

// An output collects what any goroutine writes.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.text.Reset()
	return o.text.String()
}
