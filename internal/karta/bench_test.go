package karta

import "testing"

// BenchmarkInspectAndLabel does a labelling controller's whole work on a
// LeaderWorkerSet, from JSON to the patch.
func BenchmarkInspectAndLabel(b *testing.B) {
	const template = `{spec: {containers: [{name: main, image: "busybox:1.37", command: [sh, -c, "echo up && sleep infinity"],
		resources: {requests: {cpu: 100m, memory: 64Mi}}}]}}`
	object := toJSON(`{apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet, metadata: {name: demo, uid: u},
		spec: {replicas: 1, leaderWorkerTemplate: {size: 2, leaderTemplate: ` + template + `, workerTemplate: ` + template + `}},
		status: {conditions: [{type: Progressing, status: "False"}, {type: Available, status: "True"}]}}`)
	compiled := builtIn(object).definition
	run := func(definition func() *Definition) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				w := must(NewWorkload(definition(), object))
				status, totals := must(w.Status(b.Context())), must(w.Totals(b.Context()))
				labelAll(b, w)
				if status.Canonical != Running || totals.Replicas != 4 || w.guardedPatch() == "" {
					b.Fatal(status, totals)
				}
			}
		}
	}
	b.Run("compiled once", run(func() *Definition { return compiled }))
	b.Run("compiled each time", run(func() *Definition { return must(Parse(compiled.JSON)) }))
}
