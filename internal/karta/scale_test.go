package karta

import (
	"errors"
	"testing"
)

const onePod = `{spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}`

func zeroable(yaml string) *Workload {
	w := builtIn(yaml)
	w.SetOptions(Options{ScaleToZero: true})
	return w
}

func deployment(metadata, spec string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, ` + metadata + `}, spec: {template: ` + onePod + `, ` + spec + `}}`
}

const leaderWorkerSet = `{apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet,
	spec: {replicas: 2, leaderWorkerTemplate: {size: 3, workerTemplate: ` + onePod + `}}}`

func TestScaleToZeroIsOptIn(t *testing.T) {
	w := builtIn(deployment("", "replicas: 3"))
	suspendable, reason, err := w.Suspendable(t.Context())
	check(t, err)
	expect(t, suspendable, "false")
	expect(t, reason, "it suspends only by scaling to zero, which scale_to_zero turns on")
	expect(t, errors.Is(w.Suspend(t.Context()), ErrNotSuspendable), "true")
}

func TestScaleToZeroAndBack(t *testing.T) {
	ctx := t.Context()
	for object, want := range map[string]string{
		deployment("", "replicas: 3"): `metadata.annotations={"kite/resume-replicas":"{\"deployment\":3}"} spec.replicas=0`,
		deployment("", ""):            `metadata.annotations={"kite/resume-replicas":"{\"deployment\":null}"} spec.replicas=0`,
		deployment("", "replicas: 0"): `metadata.annotations={"kite/resume-replicas":"{\"deployment\":0}"}`,
		leaderWorkerSet:               `metadata={"annotations":{"kite/resume-replicas":"{\"group\":2}"}} spec.replicas=0`,
	} {
		w := zeroable(object)
		pods := podCounts(t, w)
		expect(t, must(w.Suspended(ctx)), "false")
		check(t, w.Suspend(ctx))
		check(t, w.Suspend(ctx))
		expect(t, changedFields(w), want)

		w = zeroable(w.Object())
		expect(t, must(w.Suspended(ctx)), "true")
		expect(t, must(w.Status(ctx)).Canonical, "Suspended")
		expect(t, must(zeroable(edited(w.Object(), "1", "status", "replicas")).Status(ctx)).Canonical, "Suspending")
		expect(t, podCounts(t, w), pods)
		check(t, w.Resume(ctx))
		expect(t, must(w.Suspended(ctx)), "false")
		expect(t, podCounts(t, builtIn(w.Object())), pods)
	}
}

func TestScaledUpWhileSuspended(t *testing.T) {
	ctx := t.Context()
	const stored = `annotations: {kite/resume-replicas: '{"deployment":3}'}`
	w := zeroable(deployment(stored, "replicas: 5"))
	expect(t, must(w.Suspended(ctx)), "false")
	check(t, w.Resume(ctx))
	expect(t, changedFields(w), `metadata.annotations["kite/resume-replicas"]=null`)

	w = zeroable(deployment(stored, "replicas: 0"))
	check(t, w.Scale(ctx, 7))
	expect(t, changedFields(w), `metadata.annotations["kite/resume-replicas"]="{\"deployment\":7}"`)
}

func TestScaleToZeroRefusals(t *testing.T) {
	w := zeroable(deployment(`ownerReferences: [{kind: Site, name: s, controller: true}]`, ""))
	expectError(t, w.Suspend(t.Context()), `Site "s" controls it`)

	w = zeroable(deployment(`annotations: {kite/resume-replicas: "three"}`, "replicas: 0"))
	expectError(t, w.Resume(t.Context()), "annotation kite/resume-replicas: expected counts")
	expectGap(t, w, "annotation kite/resume-replicas")
}

func TestScale(t *testing.T) {
	job := `{apiVersion: batch/v1, kind: Job, spec: {completions: 4, template: ` + onePod + `}}`
	for _, c := range []struct {
		object      string
		n           int32
		want, fault string
	}{
		{deployment("", ""), 4, "spec.replicas=4", ""},
		{deployment("", ""), -1, "", "cannot be negative"},
		{leaderWorkerSet, 4, "spec.replicas=4", ""},
		{job, 3, "spec.parallelism=3", ""},
		{job, 5, "", "its other fields make it 4"},
		{`{apiVersion: apps/v1, kind: DaemonSet, spec: {template: ` + onePod + `}}`, 2, "", "no count that can be written"},
	} {
		w := builtIn(c.object)
		if err := w.Scale(t.Context(), c.n); c.fault != "" {
			expectError(t, err, c.fault)
			expect(t, errors.Is(err, ErrNotScalable), "true")
		} else {
			check(t, err)
		}
		expect(t, changedFields(w), c.want)
	}
}
