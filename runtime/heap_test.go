package runtime

import (
	"context"
	"testing"
	"time"

	"go.starlark.net/starlark"
)

func TestForesee(t *testing.T) {
	for name, c := range map[string]struct {
		mebibytes  []uint64
		stepsApart uint64
		want       uint64
	}{
		"doubling":                {[]uint64{4, 8, 16}, 8, 32},
		"small ones between":      {[]uint64{4, 0, 8, 0, 16}, 8, 32},
		"tenfold":                 {[]uint64{1, 10, 100}, 8, 1000},
		"two turns seen as one":   {[]uint64{2, 4, 24}, 8, 48},
		"too few":                 {[]uint64{8, 16}, 8, 0},
		"steady":                  {[]uint64{8, 8, 8}, 8, 0},
		"a table that grows late": {[]uint64{4, 8, 16}, 100_000, 0},
	} {
		var m heapMeter
		var next uint64
		for i, size := range c.mebibytes {
			next = m.foresee(uint64(i+1)*c.stepsApart, size<<20)
		}
		if next>>20 != c.want {
			t.Errorf("%s: foresaw %d MiB, want %d", name, next>>20, c.want)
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
