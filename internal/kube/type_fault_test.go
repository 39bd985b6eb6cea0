package kube

import (
	"strings"
	"testing"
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
