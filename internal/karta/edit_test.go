package karta

import (
	"errors"
	"strings"
	"testing"
)

func fragments(paths string) string {
	return `specDefinition: {fragmentedPodSpecDefinition: {` + paths + `}}`
}

func TestAnEditChangesExactlyItsField(t *testing.T) {
	const (
		shared   = `specDefinition: {podSpecPath: .spec, metadataPath: .spec}`
		services = byInstance + `instanceIdPath: ".spec | to_entries[] | .key", `
	)
	label, image := []any{"metadata", "labels", "k"}, []any{"spec", "containers", 0, "image"}
	for name, c := range map[string]struct {
		root, fields string
		path         []any
		value, want  string // want is the changed fields, or the start of an error after "!"
	}{
		"template":          {`specDefinition: {podTemplateSpecPath: .spec}`, `spec: ` + pod, image, "v", `spec.spec.containers[0].image="v"`},
		"whole object":      {`specDefinition: {podTemplateSpecPath: .}`, `status: {a: 1}, spec: {x: 1}`, label, "v", `metadata.labels={"k":"v"}`},
		"spec and metadata": {`specDefinition: {podSpecPath: .spec, metadataPath: .meta}`, `spec: {x: 1}`, label, "v", `meta={"labels":{"k":"v"}}`},
		"shared, label":     {shared, `spec: {labels: {a: b}, containers: [{}]}`, label, "v", `spec.labels.k="v"`},
		"shared, spec":      {shared, `spec: {labels: {a: b}, containers: [{}]}`, []any{"spec"}, "{x: 1}", `spec.containers=null spec.x=1`},
		"shared, hidden":    {shared, `spec: {x: 1}`, []any{"spec", "labels"}, "{a: b}", `!spec.labels: the definition has no place`},
		"spec alone":        {`specDefinition: {podSpecPath: .spec}`, `spec: {x: 1}`, label, "v", `!template of root: metadata: the definition has no place`},
		"one of many":       {services + fragments(`labelsPath: ".spec[].labels"`), `spec: {a: {}, b: {}}`, label, "v", `spec.b.labels={"k":"v"}`},
		"cleared fragment":  {fragments(`schedulerNamePath: .spec.s`), `spec: {s: x}`, []any{"spec", "schedulerName"}, "null", `spec.s=null`},
		"image in container": {
			fragments(`containerPath: .spec.c, imagePath: .spec.c.image`), `spec: {c: {image: a, storageUri: s}}`, image, "v", `spec.c.image="v"`,
		},
		"first container": {fragments(`imagePath: .spec.image`), `spec: {}`, image, "v", `spec.image="v"`},
		"selected container": {
			byInstance + `instanceIdPath: ".spec[].name", ` + fragments(`labelsPath: ".spec[].l", containerPath: '.spec[].c[] | select(.name == "main")'`),
			`spec: [{name: a}, {name: b, c: [{name: side}, {name: main}]}]`, image, "v", `spec[1].c[1].image="v"`,
		},
		"beside the model": {
			fragments(`containerPath: .spec.model, containersPath: .spec.more`), `spec: {model: {x: 1}, more: [{name: a}]}`,
			[]any{"spec", "containers", 1, "image"}, "v", `spec.more[0].image="v"`,
		},
		"second container":  {fragments(`containerPath: .spec.c`), `spec: {c: {name: a}}`, []any{"spec", "containers", 1}, "{name: b}", "!spec.containers[1]: the definition has no place"},
		"unset default":     {fragments(`labelsPath: ".spec.l // {a: \"b\"}"`), `spec: {}`, label, "v", `spec.l={"a":"b","k":"v"}`},
		"unset alternative": {fragments(`labelsPath: .spec.a // .spec.b`), `spec: {}`, label, "v", `spec.a={"k":"v"}`},
		"computed": {
			fragments(`resourcesPath: "{requests: .spec.r}"`), `spec: {r: {cpu: 1}}`,
			[]any{"spec", "containers", 0, "resources", "requests", "cpu"}, "2", "!requests.cpu: the value is computed",
		},
		"shared by instances": {services + fragments(`labelsPath: .common`), `common: {}, spec: {a: {}, b: {}}`, label, "v", "!template of root[a]: metadata"},
		"removed template":    {`specDefinition: {podTemplateSpecPath: .spec}`, `spec: ` + pod, []any{"spec"}, "null", "!would remove it"},
		"empty labels":        {`specDefinition: {podTemplateSpecPath: .spec}`, `spec: ` + pod, label[:2], "{}", ""},
		"empty volume source": {`specDefinition: {podSpecPath: .spec}`, `spec: {volumes: [{name: v}]}`, []any{"spec", "volumes", 0, "emptyDir"}, "{}", "spec.volumes[0].emptyDir={}"},
	} {
		t.Run(name, func(t *testing.T) {
			w := thing(c.root, c.fields)
			instances := must(w.Templates(t.Context()))
			err := w.Apply(t.Context(), editOf(instances[len(instances)-1], c.value, c.path...))
			if want, fails := strings.CutPrefix(c.want, "!"); fails {
				expectError(t, err, want)
				expect(t, w.Patch(), "[]")
				return
			}
			check(t, err)
			expect(t, changedFields(w), c.want)
		})
	}
}

func TestWritable(t *testing.T) {
	instance := must(thing(fragments(`labelsPath: .spec.l, imagePath: .spec.i, schedulerNamePath: '"fixed"'`), `spec: {}`).Templates(t.Context()))[0]
	for field, want := range map[string]string{
		"metadata.labels": "true", `metadata.labels["a.b/c"]`: "true", "spec.containers[0].image": "true",
		"metadata.annotations": "false", "spec.containers": "false", "spec.schedulerName": "false", "": "false",
	} {
		expect(t, instance.Writable(field), want)
	}
}

func TestAbsentTemplateIsNeverCreated(t *testing.T) {
	for _, root := range []string{`specDefinition: {podTemplateSpecPath: .spec.t}`, fragments(`labelsPath: .spec.part.labels`)} {
		w := thing(root+`, scaleDefinition: {replicasPath: .spec.size // 1}`, `spec: {}`)
		expect(t, must(w.Totals(t.Context())), "{0 0 map[] map[]}")
		expect(t, must(w.Component(t.Context(), "root")).Instances[0].Writable("metadata.labels"), "false")
		expectError(t, w.Apply(t.Context(), Edit{Component: "root", After: toJSON(pod)}), "root has no pod template")
	}
}

func TestEditsOfOlderCopiesCombine(t *testing.T) {
	w := builtIn(`{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: ` + pod + `}}`)
	object, instance := w.Object(), must(w.Templates(t.Context()))[0]
	check(t, w.Suspend(t.Context()))
	check(t, w.Apply(t.Context(), editOf(instance, "v", "metadata", "labels", "a"), Edit{Before: object, After: edited(object, "v", "spec", "template", "metadata", "labels", "b")}))
	const want = `spec.suspend=true spec.template.metadata={"labels":{"a":"v","b":"v"}}`
	expect(t, changedFields(w), want)

	good := Edit{After: edited(w.Object(), "1", "spec", "parallelism")}
	expectError(t, w.Apply(t.Context(), good, Edit{Component: "nope", After: "{}"}), `no component "nope"`)
	expectError(t, w.Apply(t.Context(), Edit{After: edited(good.After, "other", "metadata", "name")}), "metadata.name of a workload cannot be changed")
	expect(t, changedFields(w), want)
}

func TestSuspend(t *testing.T) {
	const root = `suspendDefinition: {resumeActions: [{path: ".spec.jobs[].paused", value: "false"}],
		suspendActions: [{path: ".spec.jobs[].paused // false", value: "true"}, {path: .spec.why.text, value: '"budget"'}]}`
	w := thing(root, `spec: {jobs: [{}, {}]}`)
	check(t, w.Resume(t.Context()))
	expect(t, w.Patch(), "[]")
	check(t, w.Suspend(t.Context()))
	expect(t, changedFields(w), `spec.jobs[0].paused=true spec.jobs[1].paused=true spec.why={"text":"budget"}`)

	w = thing(root, `spec: {jobs: [{}], why: 1}`)
	expectError(t, w.Suspend(t.Context()), "suspendActions[1].path")
	expect(t, w.Patch(), "[]")

	w = thing("", "spec: {}")
	expect(t, errors.Is(w.Resume(t.Context()), ErrNotSuspendable), "true")
	expect(t, must(w.Suspended(t.Context())), "false")
}
