package children

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// fieldSet reads a set in FieldsV1 form, in which ' stands for an escaped quote.
func fieldSet(t *testing.T, text string) *fieldpath.Set {
	t.Helper()
	set := fieldpath.NewSet()
	if err := set.FromJSON(strings.NewReader(strings.ReplaceAll(text, "'", `\"`))); err != nil {
		t.Fatal(err)
	}
	return set
}

func spelled(paths []fieldpath.Path) string {
	var texts []string
	for _, path := range paths {
		texts = append(texts, path.String())
	}
	slices.Sort(texts)
	return strings.Join(texts, " ")
}

func TestMerge(t *testing.T) {
	for name, c := range map[string]struct{ manifest, live, owned, merged, extras string }{
		"the manifest wins": {`{"a":1}`, `{"a":2,"b":3}`, `{"f:a":{},"f:b":{}}`, `{"a":1,"b":3}`, ".b"},
		"a default is an extra": {
			`{"s":{"type":"R"}}`, `{"s":{"type":"U","u":{"max":1}}}`, `{}`, `{"s":{"type":"R","u":{"max":1}}}`, ".s.u",
		},
		"an atomic mapping":    {`{"s":{"a":1}}`, `{"s":{"b":2}}`, `{"f:s":{}}`, `{"s":{"a":1}}`, ""},
		"an atomic list":       {`{"l":[1]}`, `{"l":[2,3]}`, `{"f:l":{}}`, `{"l":[1]}`, ""},
		"an empty mapping":     {`{"d":{}}`, `{"d":{"x":1}}`, `{"f:d":{}}`, `{"d":{"x":1}}`, ".d.x"},
		"another type":         {`{"a":{"b":1}}`, `{"a":"text"}`, `{"f:a":{}}`, `{"a":{"b":1}}`, ""},
		"a key that has a dot": {`{"a.b":1}`, `{"a":{"b":2}}`, `{}`, `{"a.b":1,"a":{"b":2}}`, ".a"},
		"a set":                {`{"l":["a"]}`, `{"l":["b","a"]}`, `{"f:l":{"v:'b'":{}}}`, `{"l":["a","b"]}`, `.l[="b"]`},
		"a keyed list": {
			`{"l":[{"n":"a","v":1},{"n":"new"}]}`, `{"l":[{"n":"b"},{"n":"a","from":2}]}`, `{"f:l":{"k:{'n':'a'}":{".":{},"f:n":{}}}}`,
			`{"l":[{"n":"a","v":1,"from":2},{"n":"new"},{"n":"b"}]}`, `.l[n="a"].from .l[n="b"]`,
		},
		"a key that was defaulted": {
			`{"l":[{"n":1}]}`, `{"l":[{"n":1,"zone":"z"}]}`, `{"f:l":{"k:{'n':1,'zone':'z'}":{".":{},"f:n":{}}}}`,
			`{"l":[{"n":1,"zone":"z"}]}`, `.l[n=1,zone="z"].zone`,
		},
		"no protocol is TCP, whoever has set it": {
			`{"l":[{"port":53}]}`, `{"l":[{"port":53,"protocol":"UDP"},{"port":53,"protocol":"TCP"}]}`,
			`{"f:l":{"k:{'port':53,'protocol':'UDP'}":{"f:protocol":{}},"k:{'port':53,'protocol':'TCP'}":{"f:protocol":{}}}}`,
			`{"l":[{"port":53,"protocol":"TCP"},{"port":53,"protocol":"UDP"}]}`, `.l[port=53,protocol="TCP"].protocol .l[port=53,protocol="UDP"]`,
		},
	} {
		var extras []fieldpath.Path
		keepAll := merger{func(extra fieldpath.Path) bool { extras = append(extras, extra); return true }}
		merged := keepAll.merge(gjson.Parse(c.manifest), gjson.Parse(c.live), fieldSet(t, c.owned), nil)
		if merged != c.merged || spelled(extras) != c.extras {
			t.Errorf("%s: got %s with the extras %s, want %s with %s", name, merged, spelled(extras), c.merged, c.extras)
		}
		keepNone := merger{func(fieldpath.Path) bool { return false }}
		if bare := keepNone.merge(gjson.Parse(c.manifest), gjson.Parse(c.live), fieldSet(t, c.owned), nil); bare != c.manifest {
			t.Errorf("%s: without extras got %s, want the manifest", name, bare)
		}
	}
}
