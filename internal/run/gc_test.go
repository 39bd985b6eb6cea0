package run

import "testing"

func TestGCPercent(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		heap            string
		live, scannable uint64
		want            int
	}{
		{"not collected yet", 0, mib, 100},
		{"small", 3 * mib, mib, 100},
		{"a small cache", 8 * mib, 2 * mib, 50},
		{"a large cache", 400 * mib, 40 * mib, 25},
		{"a script's own values", 400 * mib, 360 * mib, 90},
	} {
		if got := gcPercent(c.live, c.scannable); got != c.want {
			t.Errorf("%s: got %d, want %d", c.heap, got, c.want)
		}
	}
}
