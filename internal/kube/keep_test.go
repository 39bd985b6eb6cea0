package kube

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/iotest"

	"kite/internal/base/trim"
)

func TestAWriteAccountsForCutFieldsOnlyIfItReachesThem(t *testing.T) {
	res := &Resource{Version: "v1", Kind: "Thing", Verbs: []string{"list", "watch"}}
	version := func(number, annotations, size string) string {
		return `{"metadata":{"name":"a","resourceVersion":"` + number + `","annotations":{` + annotations + `}},"spec":{"read":1,"size":` + size + `}}`
	}
	before := version("1", `"x":"1"`, "1")
	resized, annotated := version("2", `"x":"1"`, "2"), version("2", `"x":"2"`, "1")
	const resize, annotate = `{"spec":{"size":2}}`, `{"metadata":{"annotations":{"x":"2"}}}`
	for _, reads := range []*trim.Fields{nil, new(trim.Fields), trim.At(&trim.Fields{Asked: true}, "spec", "read")} {
		keep := new(Client).keeping(Query{Resource: res, Keep: reads})
		for _, c := range []struct {
			write Write
			after string
			want  bool
		}{
			{Write{Verb: MergePatch, Body: resize}, resized, true},
			{Write{Verb: MergePatch, Body: annotate}, annotated, true},
			{Write{Verb: MergePatch, Body: annotate}, resized, false},
			{Write{Verb: MergePatch, Body: resize}, annotated, false},
			{Write{Verb: JSONPatch, Body: `[{"op":"replace","path":"/spec/size","value":2}]`}, resized, true},
			{Write{Verb: JSONPatch, Body: `[{"op":"add","path":"/metadata/annotations/x","value":"1"}]`}, resized, false},
		} {
			// A reply is whole, and the watch's version is not.
			for _, after := range []*Object{parse(c.after, res), parseKept(c.after, res, keep)} {
				if got := c.write.AccountsFor(parseKept(before, res, keep), after); got != c.want {
					t.Errorf("reading %v, %s for %s: got %t", reads.Paths(), c.write.Body, c.after, got)
				}
			}
		}
	}
}

func FuzzListPage(f *testing.F) {
	f.Add(`{"kind":"List","items":[{"a":"}]"},null,{"items":[{}]}],"metadata":{"continue":"x"}}`)
	f.Add(`{"metadata":{},"items":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		read := func(text string) (items int, err error) {
			_, err = new(replyReader).page(iotest.OneByteReader(strings.NewReader(text)), func(item string) {
				items++
				parseKept(item, &Resource{Kind: "Thing"}, alwaysKept)
			})
			return items, err
		}
		_, _ = read(text)
		var page map[string]any
		if json.Unmarshal([]byte(text), &page) != nil || page == nil {
			return
		}
		want := 0
		items, _ := page["items"].([]any)
		for _, item := range items {
			if _, isObject := item.(map[string]any); isObject {
				want++
			}
		}
		encoded, _ := json.Marshal(page)
		if got, err := read(string(encoded)); got != want || err != nil {
			t.Errorf("got %d items and %v, want %d", got, err, want)
		}
		if _, err := read(string(encoded[:len(encoded)-1])); !errors.Is(err, errPartialReply) {
			t.Errorf("a page that ends early gave %v", err)
		}
	})
}
