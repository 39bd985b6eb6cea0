package children

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// liveChild returns an object and the fields that its apply owns, in which ' stands for an escaped quote.
func liveChild(text, applied string) *kube.Object {
	return &kube.Object{JSON: text, Applied: strings.ReplaceAll(applied, "'", `\"`)}
}

func TestIgnoredFields(t *testing.T) {
	const secret = `{"apiVersion":"v1","kind":"Secret",`
	// enforced is the manifest without the field, and update what is applied to the live child.
	for name, c := range map[string]struct{ path, manifest, live, applied, enforced, update string }{
		"still the apply's": {"s.n", `{"s":{"n":1,"a":1}}`, `{"s":{"n":5}}`, `{"f:s":{"f:n":{}}}`, `{"s":{"a":1}}`, `{"s":{"n":5,"a":1}}`},
		"no longer given":   {"s.n", `{}`, `{"s":{"n":5}}`, `{"f:s":{"f:n":{}}}`, `{}`, `{"s":{"n":5}}`},
		"taken by another":  {"s.n", `{"s":{"n":1,"a":1}}`, `{"s":{"n":5}}`, `{"f:s":{"f:a":{}}}`, `{"s":{"a":1}}`, `{"s":{"a":1}}`},
		"removed":           {"s.n", `{"s":{"n":1,"a":1}}`, `{"s":{"a":1}}`, `{"f:s":{"f:a":{}}}`, `{"s":{"a":1}}`, `{"s":{"a":1}}`},
		"below another's":   {"s.n", `{"a":1}`, `{"s":{"n":5}}`, `{"f:a":{}}`, `{"a":1}`, `{"a":1}`},
		"in an atomic value that another has taken": {
			"s.n", `{"s":{"n":1,"a":1}}`, `{"s":{"n":5,"a":1}}`, `{"f:other":{}}`, `{"s":{"a":1}}`, `{"s":{"n":5,"a":1}}`,
		},
		"a mapping that others add to": {
			"data", `{"data":{"a":"1"}}`, `{"data":{"a":"0","theirs":"x"}}`, `{"f:data":{"f:a":{}}}`, `{}`, `{"data":{"a":"0"}}`,
		},
		"a list that others add to": {
			"l", `{"l":[]}`, `{"l":[{"n":"theirs"},{"n":"a","v":1,"defaulted":1}]}`, `{"f:l":{"k:{'n':'a'}":{".":{},"f:n":{},"f:v":{}}}}`,
			`{}`, `{"l":[{"n":"a","v":1}]}`,
		},
		"an item by its key": {
			"l[name=a].v", `{"l":[{"name":"a","v":1},{"name":"b","v":1}]}`, `{"l":[{"name":"b","v":2},{"name":"a","v":3}]}`, `{"f:l":{}}`,
			`{"l":[{"name":"a"},{"name":"b","v":1}]}`, `{"l":[{"name":"a","v":3},{"name":"b","v":1}]}`,
		},
		"a new item gets the given value": {
			"l[*].v", `{"l":[{"name":"new","v":1},{"name":"a","v":1}]}`, `{"l":[{"name":"a","v":2}]}`, `{"f:l":{}}`,
			`{"l":[{"name":"new"},{"name":"a"}]}`, `{"l":[{"name":"new","v":1},{"name":"a","v":2}]}`,
		},
		"items with no name, by index": {"l[*].v", `{"l":[{"v":1},{"v":1}]}`, `{"l":[{"v":2}]}`, `{"f:l":{}}`, `{"l":[{},{}]}`, `{"l":[{"v":2},{"v":1}]}`},
		"items that share a name, by their key": {
			"l[*].v", `{"l":[{"name":"n","path":"b","v":1}]}`, `{"l":[{"name":"n","path":"a","v":2},{"name":"n","path":"b","v":3}]}`,
			`{"f:l":{"k:{'path':'b'}":{"f:v":{}}}}`, `{"l":[{"name":"n","path":"b"}]}`, `{"l":[{"name":"n","path":"b","v":3}]}`,
		},
		"a Secret's stringData": {
			"stringData.p", secret + `"data":{"p":"bmV3"}}`, `{"data":{"p":"b2xk"}}`, `{"f:data":{"f:p":{}}}`,
			secret + `"data":{}}`, secret + `"data":{"p":"b2xk"}}`,
		},
		"a path through a scalar": {"a.b", `{"a":1}`, `{"a":{"b":1}}`, `{"f:a":{}}`, `{"a":1}`, `{"a":1}`},
	} {
		path, err := ParseFieldPath(c.path)
		if err != nil {
			t.Fatal(err)
		}
		check := func(what, got, want string) {
			if !rawjson.Same(gjson.Parse(got), gjson.Parse(want)) {
				t.Errorf("%s: %s is %s, want %s", name, what, got, want)
			}
		}
		check("what is enforced", withoutFields(c.manifest, []FieldPath{path}), c.enforced)
		check("the update", withLiveFields(c.manifest, []FieldPath{path}, liveChild(c.live, c.applied)), c.update)
	}
}
