package karta

import (
	"fmt"
	"strings"
	"testing"

	"kite/internal/base/input"
)

// cases returns the workloads of testdata/cases.yaml by name, resolved against that file.
func cases() map[string]*Workload {
	var all Objects
	for _, object := range must(input.Objects("cases", must(input.ReadFile("testdata/cases.yaml")))) {
		all = append(all, object.JSON)
	}
	workloads := map[string]*Workload{}
	for _, object := range all {
		if definition, err := new(Registry).Lookup(must(KindOf(object))); err == nil {
			w := must(NewWorkload(definition, object))
			w.SetOptions(Options{Resolver: all})
			workloads[w.Name()] = w
		}
	}
	return workloads
}

func TestCases(t *testing.T) {
	ctx, workloads := t.Context(), cases()
	for name, want := range map[string]string{
		"keeps-its-cluster": "2 pods, 2 GPUs, map[cpu:500m memory:200Mi nvidia.com/gpu:2]",
		"autoscaled":        "1 pods, 0 GPUs, map[cpu:3]",
		"sliced":            "1 pods, 8 GPUs, map[nvidia.com/mig-7g.80gb:8]",
		"claimed":           "1 pods, 8 GPUs, map[]",
		"multinode":         "4 pods, 32 GPUs, map[nvidia.com/gpu:32]",
	} {
		totals, devices := must(workloads[name].Totals(ctx)), must(workloads[name].Devices(ctx))
		expect(t, fmt.Sprintf("%d pods, %d GPUs, %v", totals.Pods, devices.GPUs, totals.TotalRequests.Strings()), want)
	}
	expectError(t, workloads["keeps-its-cluster"].Suspend(ctx), "shutdownAfterJobFinishes")
	expect(t, must(workloads["finishing"].Status(ctx)).Matched, "[Running]")
	expectGap(t, workloads["claimed"], "")
	expectGap(t, builtIn(workloads["claimed"].Object()), `ResourceClaimTemplate "eight"`)
	expectGap(t, builtIn(edited(workloads["nightly"].Object(), "[{name: a}, {name: b}]", "status", "active")), "several of its runs")
}

func TestEveryPodOfAnInferenceServiceIsPlaceable(t *testing.T) {
	w := cases()["multinode"]
	var edits []Edit
	for _, instance := range must(w.Templates(t.Context())) {
		edits = append(edits, editOf(instance, "{pool: a}", "spec", "nodeSelector"), editOf(instance, "[{key: gpu}]", "spec", "tolerations"))
	}
	check(t, w.Apply(t.Context(), edits...))
	expect(t, changedFields(w), `spec.predictor.nodeSelector={"pool":"a"} spec.predictor.tolerations=[{"key":"gpu"}] `+
		`spec.predictor.workerSpec.nodeSelector={"pool":"a"} spec.predictor.workerSpec.tolerations=[{"key":"gpu"}]`)
}

// Scripts that never ask for scaling to zero must not start stopping servers.
func TestKindsThatServeSuspendOnlyOnRequest(t *testing.T) {
	var kinds []string
	for _, definition := range Catalog() {
		if definition.Suspendable() {
			kinds = append(kinds, definition.Kind.Kind)
		}
	}
	expect(t, kinds, "[CronJob Job JobSet JAXJob MPIJob MPIJob PyTorchJob TFJob XGBoostJob RayCluster RayJob SparkApplication TrainJob]")
	expectError(t, cases()["multinode"].Suspend(t.Context()), "scale_to_zero")
}

func TestCopyOfABuiltInDefinitionWithoutItsAnnotationsIsFlagged(t *testing.T) {
	object := cases()["autoscaled"]
	bare := edited(object.definition.JSON, "null", "metadata", "annotations")
	for definition, flagged := range map[string]bool{
		object.definition.JSON:                   false,
		bare:                                     true,
		edited(bare, "ours", "metadata", "name"): false,
	} {
		var registry Registry
		registry.SetCluster([]string{definition})
		w := must(NewWorkload(must(registry.Lookup(object.definition.Kind)), object.Object()))
		expect(t, strings.Contains(fmt.Sprint(must(w.Gaps(t.Context()))), "install --force"), fmt.Sprint(flagged))
	}
}

func TestDevicesOutsideEveryTemplateAreFlagged(t *testing.T) {
	for extra, gap := range map[string]string{
		`{resources: {limits: {nvidia.com/gpu: 1}}}`: "spec.extra.resources asks for nvidia.com/gpu",
		`{resources: {nvidia.com/gpu: "1"}}`:         "spec.extra asks for nvidia.com/gpu",
		`{resourceClaims: [{name: g}]}`:              `spec.extra asks for the claim "g"`,
		`{nodeSelector: {nvidia.com/gpu: "1"}}`:      "",
	} {
		expectGap(t, builtIn(edited(cases()["sliced"].Object(), extra, "spec", "extra")), gap)
	}
}

func TestPartOfAnInferenceServiceWithoutContainersIsFlagged(t *testing.T) {
	w := builtIn(edited(cases()["multinode"].Object(), "{custom: {container: {image: app}}}", "spec", "transformer"))
	expect(t, strings.Contains(fmt.Sprint(must(w.Gaps(t.Context()))), "neither containers nor a model"), "true")
}
