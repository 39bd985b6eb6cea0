package kube

import (
	"strings"
	"testing"

	"kite/internal/kube/rawjson"
)

func TestLongValuesAreLeftOut(t *testing.T) {
	long := `"` + strings.Repeat(`}\"`, 100) + `"`
	for value, want := range map[string]string{
		`{"a":{"b":` + long + `}}`:                                        "{...}",
		`core.PodSpec{Name:` + long + `, Volumes:[]core.Volume{}}`:        "{...}",
		`map[string]interface {}{"a":[]interface {}{}, "b":` + long + `}`: "{...}",
		`{"a":1}`:              `{"a":1}`,
		`[{"a":` + long + `}]`: `[{"a":` + long + `}]`,
		long:                   long,
	} {
		if got := withoutLongValues("spec: Invalid value: " + value + ": it {is} wrong"); got != "spec: Invalid value: "+want+": it {is} wrong" {
			t.Errorf("%.60s: got %s", value, got)
		}
	}
}

func FuzzRefusal(f *testing.F) {
	for _, seed := range []string{`a: Invalid value: {"b":"}"`, `Invalid value: core.A{`, `patch: Invalid value: "x": y`, ", got &{Value:[", `\`} {
		f.Add(seed)
	}
	w := &Write{Verb: MergePatch, Resource: &Resource{Kind: "Thing"}}
	f.Fuzz(func(t *testing.T, text string) {
		w.plainRefusal(text)
		value := `{"a":` + rawjson.Quote(text+strings.Repeat("x", 200)) + `}`
		if got := withoutLongValues("spec: Invalid value: " + value + ": why"); got != "spec: Invalid value: {...}: why" {
			t.Errorf("got %s", got)
		}
	})
}
