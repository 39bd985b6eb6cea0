package runtime

import (
	"context"
	"testing"
	"time"

	"go.starlark.net/starlark"
)

func TestForesee(t *testing.T) {
	for name, c := range map[string]struct {
		sizes      []uint64
		lines      []int32
		stepsApart uint64
		want       uint64
	}{
		"doubling":                        {[]uint64{4, 8, 16}, []int32{1, 1, 1}, 8, 32},
		"doubling beside another burst":   {[]uint64{4, 1, 8, 1, 16}, []int32{1, 2, 1, 2, 1}, 8, 32},
		"tenfold":                         {[]uint64{1, 10, 100}, []int32{1, 1, 1}, 8, 1000},
		"two turns seen as one":           {[]uint64{2, 4, 24}, []int32{1, 1, 1}, 8, 48},
		"too few":                         {[]uint64{8, 16}, []int32{1, 1}, 8, 0},
		"steady":                          {[]uint64{8, 8, 8}, []int32{1, 1, 1}, 8, 0},
		"no loop":                         {[]uint64{4, 8, 16}, []int32{1, 2, 3}, 8, 0},
		"a table that grows now and then": {[]uint64{4, 8, 16}, []int32{1, 1, 1}, 100_000, 0},
	} {
		var m heapMeter
		var next uint64
		for i, size := range c.sizes {
			next = m.foresee(uint64(i+1)*c.stepsApart, codePlace{line: c.lines[i]}, size)
		}
		if next != c.want {
			t.Errorf("%s: foresaw %d, want %d", name, next, c.want)
		}
	}
}

// BenchmarkCallback shows the cost of the gate and of the checks between steps.
func BenchmarkCallback(b *testing.B) {
	for name, body := range map[string]string{"empty": "pass", "1000 turns": "for i in range(1000): d = {'a': i + 1}"} {
		b.Run(name, func(b *testing.B) {
			program, err := Compile("x.star", "def f():\n    "+body, nil)
			if err != nil {
				b.Fatal(err)
			}
			host := NewHost(program, Options{})
			var callback *Callback
			err = host.RunWith(context.Background(), func(thread *starlark.Thread) error {
				globals, err := host.Exec(thread)
				callback = &Callback{host: host, fn: globals["f"].(starlark.Callable), timeout: time.Minute}
				return err
			})
			for err == nil && b.Loop() {
				err = callback.Call(context.Background(), nil, nil)
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

// CollectGarbage is for the tests outside the package.
func CollectGarbage() { heap.collect() }
