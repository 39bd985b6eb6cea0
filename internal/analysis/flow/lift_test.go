package flow

import (
	"testing"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// If they were two, each round would find something new.
func TestEqualIntegersAreOneValue(t *testing.T) {
	a := New(&runtime.Program{}, &starlark.Thread{}, Options{})
	lift := func(n int64) Value { return a.Lift(starlark.MakeInt64(n))[0] }
	for _, n := range []int64{1, 1 << 40} {
		if first, again := lift(n), lift(n); first != again || first == lift(n+1) {
			t.Errorf("%d is not told by its value", n)
		}
	}
}
