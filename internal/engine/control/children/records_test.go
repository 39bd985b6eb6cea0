package children

import (
	"slices"
	"testing"
)

// Anyone can edit a parent's annotations. A damaged entry must not cost the sound ones beside it.
func FuzzRecords(f *testing.F) {
	for _, seed := range []string{"secrets.,jobs.batch@https://a:1#b", "0a1b=made,2c3d=ready", "", ",,@#", "=", "a=b=c"} {
		f.Add(seed)
	}
	kind, once := whereabouts{"pods.", place{"https://edge", "shop"}}, onceRecord{"4e5f", failed}
	f.Fuzz(func(t *testing.T, text string) {
		around := func(entry string) string { return text + "," + entry + "," + text }
		if stored := formatRecord(parseRecord(around(kind.String()))); !slices.Contains(parseRecord(stored), kind) {
			t.Errorf("beside %q the record of kinds becomes %q", text, stored)
		}
		if stored := parseOnce(around(onceRecords{once}.String())).String(); !slices.Contains(parseOnce(stored), once) {
			t.Errorf("beside %q the record of children made once becomes %q", text, stored)
		}
	})
}
