package reads

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

func parse(t *testing.T, text string) labels.Selector {
	selector, err := labels.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return selector
}

func TestWatchesStayFew(t *testing.T) {
	for name, test := range map[string]struct {
		read    func(n string) extent
		watches int
		last    extent
	}{
		"names":                {func(n string) extent { return extent{"a", n, ""} }, FewWatches + 1, extent{namespace: "a"}},
		"values of a label":    {func(n string) extent { return extent{"a", "", "of=" + n + ",x!=y"} }, FewWatches + 1, extent{"a", "", "of"}},
		"keys of labels":       {func(n string) extent { return extent{"a", "", n} }, FewWatches + 1, extent{namespace: "a"}},
		"namespaces":           {func(n string) extent { return extent{n, "", ""} }, FewWatches + 1, extent{}},
		"a name everywhere":    {func(n string) extent { return extent{n, "token", ""} }, FewWatches + 1, extent{name: "token"}},
		"a label everywhere":   {func(n string) extent { return extent{n, "", "app=web"} }, FewWatches + 1, extent{labels: "app=web"}},
		"namespaces and names": {func(n string) extent { return extent{n, n, ""} }, manyWatches + 1, extent{}},
		"namespaces and labels": {
			func(n string) extent { return extent{n, "", "of=" + n} }, manyWatches + 1, extent{labels: "of"},
		},
	} {
		tracker := NewTracker(nil)
		var id feedID
		for i := range 1000 {
			read := test.read(fmt.Sprint("n", i))
			id = tracker.chooseLocked(feedID{kind: "k", extent: read}, parse(t, read.labels))
			if tracker.feeds[id] == nil {
				tracker.feeds[id] = &feed{id: id, covers: id.covers(parse(t, id.labels))}
				tracker.countLocked(tracker.feeds[id], 1)
			}
		}
		if len(tracker.feeds) != test.watches || id.extent != test.last {
			t.Errorf("%s: got %d watches and last %q, want %d and %q", name, len(tracker.feeds), id.extent, test.watches, test.last)
		}
	}
}

// The index has to find just the reads that looking at each would.
func TestAChangeConcernsTheReadsThatIncludeAVersion(t *testing.T) {
	f := &feed{watch: new(watches.Watch), subjects: map[*subject]struct{}{}, shelves: map[shelf][]*subject{}}
	var all []extent
	objects := []*kube.Object{nil}
	for _, namespace := range []string{"", "a", "b"} {
		for _, selector := range []string{"", "x", "!x", "x=1", "x=", "x!=1", "x=1,y=1", "x=1,y=2", "x in (1,2)", "x=1,x=2", "x>1"} {
			all = append(all, extent{namespace, "", selector})
		}
		all = append(all, extent{namespace, "one", ""}, extent{namespace, "two", ""})
		for _, set := range []string{``, `"x":""`, `"x":"1"`, `"x":"2"`, `"x":"1","y":"2"`} {
			objects = append(objects, kube.Parse(fmt.Sprintf(`{"metadata":{"namespace":%q,"name":"one","labels":{%s}}}`, namespace, set)))
		}
	}
	keyOf := func(read extent) kube.Key { return kube.Key{Name: fmt.Sprintf("%q", read)} }
	for _, read := range all {
		f.add(&subject{
			topic: topic{feedID{extent: read}, read.name}, selector: parse(t, read.labels), dependents: map[kube.Key]struct{}{keyOf(read): {}},
		})
	}
	for _, old := range objects {
		for _, obj := range objects {
			var want []kube.Key
			for _, read := range all {
				if slices.ContainsFunc([]*kube.Object{old, obj}, func(o *kube.Object) bool {
					return o != nil && slices.Contains([]string{"", o.Namespace}, read.namespace) && read.name != "two" && o.Matches(parse(t, read.labels))
				}) {
					want = append(want, keyOf(read))
				}
			}
			got := f.concerned(kube.Change{Old: old, New: obj})
			slices.SortFunc(got, kube.Key.Compare)
			slices.SortFunc(want, kube.Key.Compare)
			if !slices.Equal(got, want) {
				t.Fatalf("from %v to %v: got %v, want %v", old, obj, got, want)
			}
		}
	}
}
