package jq

import (
	"strings"
	"testing"

	"kite/internal/base/jsontree"
)

func TestUnknownFields(t *testing.T) {
	schema, err := jsontree.DecodeMap(`{"type":"object","properties":{"spec":{"type":"object","properties":{
		"replicas":{"type":"integer"},
		"free":{"type":"object","x-kubernetes-preserve-unknown-fields":true,"properties":{"a":{"type":"string"}}},
		"roles":{"type":"object","additionalProperties":{"type":"object","properties":{"size":{"type":"integer"}}}},
		"jobs":{"type":"array","items":{"type":"object","properties":{"name":{"type":"string"}}}}}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	const replica, nam = ".spec.replica (did you mean replicas?)", ".spec.jobs[].nam (did you mean name?)"
	for source, want := range map[string]string{
		`.spec.replicas // 1`:                              "",
		`.spec.replica // 1`:                               replica,
		`.spec | (.["replica"] // 1) * (.replica // 2)`:    replica,
		`.spec as $s | [$s.replica, 1] | max`:              replica,
		`(.spec // {}).replica`:                            replica,
		`"\(.spec.replica)"`:                               replica,
		`def n($of): $of.replica; n(.spec)`:                replica,
		`def in(f): .spec | f; in(.replica)`:               replica,
		`if .spec.replicas then 1 else -.spec.replica end`: replica,
		`.spec.jobs[]? | select(.nam == "a") | .name`:      nam,
		`any(.spec.jobs[1:][]; .nam)`:                      nam,
		`.spec.jobs | map({id: .nam})`:                     nam,
		`reduce .spec.jobs[] as $j (0; .x + $j.nam)`:       nam,
		`.spec.jobs[0].nam.deeper`:                         nam,
		`.spec.jobs.name`:                                  ".spec.jobs.name",
		`.spec.replicas.count`:                             ".spec.replicas.count",
		`.spec.roles.Worker.sise`:                          ".spec.roles.Worker.sise (did you mean size?)",
		`.spec.free.any.thing`:                             "",
		`(.spec, .spec.jobs[]) | .name // .replicas`:       "",
		`.spec.roles | to_entries[] | .value.size`:         "",
		`{own: .spec}.own`:                                 "",
		`.spec as $s | .spec as {jobs: [$s]} | $s.name`:    "",
		`def f: .spec | f; f`:                              "",
	} {
		if got := strings.Join(compile(t, source).UnknownFields(schema), "; "); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
