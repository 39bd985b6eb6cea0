package karta

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func objects(documents ...string) (all Objects) {
	for _, document := range documents {
		all = append(all, toJSON(document))
	}
	return all
}

func claimTemplate(name, requests string) string {
	return `{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: ` + name + `}, spec: {spec: {devices: {requests: [` + requests + `]}}}}`
}

var claims = objects(
	claimTemplate("two", `{name: g, exactly: {deviceClassName: gpu.nvidia.com, count: 2}}`),
	claimTemplate("beta", `{name: g, deviceClassName: gpu.amd.com}`),
	claimTemplate("all", `{name: g, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All}}`),
	claimTemplate("admin", `{name: g, exactly: {deviceClassName: gpu.nvidia.com, allocationMode: All, adminAccess: true}}`),
	claimTemplate("channel", `{name: g, exactly: {deviceClassName: compute-domain-default-channel.nvidia.com}}`),
	claimTemplate("custom", `{name: g, exactly: {deviceClassName: big}}`),
	claimTemplate("either", `{name: g, firstAvailable: [{name: a, deviceClassName: gpu.nvidia.com}, {name: b, deviceClassName: mig.nvidia.com, count: 2}]}`),
	`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: shared},
		spec: {devices: {requests: [{name: g, exactly: {deviceClassName: gpu.nvidia.com, count: 4}}]}}}`,
	`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: elsewhere, namespace: other}}`,
	`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: made},
		spec: {devices: {requests: [{name: g, firstAvailable: [{name: a, deviceClassName: gpu.nvidia.com}, {name: b, deviceClassName: small, count: 2}]}]}},
		status: {allocation: {devices: {results: [{request: g/b, driver: gpu.nvidia.com}, {request: g/b, driver: gpu.nvidia.com}]}}}}`,
)

func threePods(podSpec string) *Workload {
	w := builtIn(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, namespace: ml}, spec: {replicas: 3, template: {spec: {` + podSpec + `}}}}`)
	w.SetOptions(Options{Resolver: claims})
	return w
}

func limits(amounts string) string { return `containers: [{resources: {limits: {` + amounts + `}}}]` }

func TestDevices(t *testing.T) {
	from := func(template string) string {
		return `resourceClaims: [{name: g, resourceClaimTemplateName: ` + template + `}]`
	}
	for _, c := range []struct{ spec, want, gap string }{
		{limits(`nvidia.com/gpu: 1, amd.com/gpu: 2, rdma/hca: 1`), "9 map[amd.com/gpu:6 nvidia.com/gpu:3]", ""},
		{limits(`nvidia.com/mig-7g.80gb: 8, nvidia.com/gpu.shared: 1`), "27 map[nvidia.com/gpu.shared:3 nvidia.com/mig-7g.80gb:24]", ""},
		{limits(`google.com/tpu: 4, nvidia.com/gpu: 0`), "0 map[google.com/tpu:12]", ""},
		{limits(`nvidia.com/gpu: 1, nvidia.com/gpumem: 3000`), "3 map[nvidia.com/gpu:3]", ""},
		{limits(`deviceclass.resource.kubernetes.io/gpu.nvidia.com: 1`), "3 map[gpu.nvidia.com:3]", ""},
		{limits(`nvidia.com/gpu: 9e18`), "9223372036854775807 map[nvidia.com/gpu:9223372036854775807]", ""},
		{limits(`koordinator.sh/gpu: 50`), "0 map[]", "koordinator.sh/gpu is requested"},
		{limits(`nvidia.com/A100: 1`), "0 map[]", "nvidia.com/A100 is requested"},
		{limits(`hygon.com/dcunum: 1`), "0 map[]", "hygon.com/dcunum is requested"},
		{limits(`tenstorrent.com/n150: 1`), "0 map[]", "tenstorrent.com/n150 is requested"},
		{from("two"), "6 map[gpu.nvidia.com:6]", ""},
		{from("beta"), "3 map[gpu.amd.com:3]", ""},
		{from("admin"), "0 map[]", ""},
		{from("channel"), "0 map[]", ""},
		{from("all"), "3 map[gpu.nvidia.com:3]", "all devices of a node"},
		{from("either"), "3 map[gpu.nvidia.com:3]", "the first is counted"},
		{from("custom"), "0 map[]", `device class "big"`},
		{from("absent"), "0 map[]", `ResourceClaimTemplate "absent" was not found`},
		{`resourceClaims: [{name: a, resourceClaimName: shared}, {name: b, resourceClaimName: shared}]`, "4 map[gpu.nvidia.com:4]", ""},
		{`resourceClaims: [{name: a, resourceClaimName: elsewhere}]`, "0 map[]", `ResourceClaim "elsewhere" was not found`},
	} {
		t.Run(c.spec, func(t *testing.T) {
			w := threePods(c.spec)
			devices := must(w.Devices(t.Context()))
			expect(t, fmt.Sprint(devices.GPUs, devices.Accelerators), c.want)
			expectGap(t, w, c.gap)
		})
	}
}

// expectGap wants one gap that contains text, or none for "".
func expectGap(t *testing.T, w *Workload, text string) {
	t.Helper()
	if gaps := must(w.Gaps(t.Context())); len(gaps) != min(len(text), 1) || !strings.Contains(strings.Join(gaps, ""), text) {
		t.Errorf("got gaps %q, want %q", gaps, text)
	}
}

func TestUsersAddDeviceNames(t *testing.T) {
	w := threePods(limits(`example.com/a: 1, example.com/b: 1, amd.com/gpu: 1`) + `, resourceClaims: [{name: g, resourceClaimTemplateName: custom}]`)
	w.SetOptions(Options{Resolver: claims, DeviceNames: DeviceNames{
		GPUs: []string{"big", "example.com/a"}, Accelerators: []string{"example*"}, Ignored: []string{"amd.com/gpu"},
	}})
	devices := must(w.Devices(t.Context()))
	expect(t, fmt.Sprint(devices.GPUs, devices.Accelerators, devices.Gaps), "6 map[big:3 example.com/a:3 example.com/b:3] []")
}

func TestDevicesOfLivePods(t *testing.T) {
	pod := func(status string) string {
		return toJSON(`{spec: {` + limits(`nvidia.com/gpu: 1`) + `,
			resourceClaims: [{name: s, resourceClaimName: shared}, {name: g, resourceClaimTemplateName: two}]}, status: {` + status + `}}`)
	}
	allocated, pending := pod(`resourceClaimStatuses: [{name: g, resourceClaimName: made}]`), pod("")
	const want = "10 map[gpu.nvidia.com:6 nvidia.com/gpu:2 small:2] []"
	both := must(PodDevices(t.Context(), Options{Resolver: claims}, allocated, pending))
	expect(t, fmt.Sprint(both.GPUs, both.Accelerators, both.Gaps), want)

	var sum Devices
	sum.Add(must(PodDevices(t.Context(), Options{Resolver: claims}, allocated)))
	sum.Add(must(PodDevices(t.Context(), Options{Resolver: claims}, pending)))
	expect(t, fmt.Sprint(sum.GPUs, sum.Accelerators, sum.Gaps), want)
	expect(t, must(PodRequests(allocated, pending)).Strings(), "map[nvidia.com/gpu:2]")
}

type refusingResolver struct{ Objects }

func (refusingResolver) Get(context.Context, schema.GroupVersionKind, string, string) (string, error) {
	return "", errors.New("forbidden")
}

func TestRefusedLookupIsAGap(t *testing.T) {
	w := threePods(`resourceClaims: [{name: g, resourceClaimTemplateName: two}]`)
	w.SetOptions(Options{Resolver: refusingResolver{}})
	expectGap(t, w, `"two" could not be read, so its devices are not counted: forbidden`)
}

func TestSharesAskedByAnnotation(t *testing.T) {
	const pod = `{metadata: {annotations: {gpu-fraction: "0.5", gpu-fraction-num-devices: "2"}}, spec: {containers: [{name: c}]}}`
	for _, object := range []string{
		`{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 3, template: ` + pod + `}}`,
		`{apiVersion: kubeflow.org/v1, kind: PyTorchJob, spec: {pytorchReplicaSpecs: {Worker: {replicas: 3, template: ` + pod + `}}}}`,
		`{apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment, spec: {services: {a: {replicas: 3,
			annotations: {gpu-fraction: "0.5", gpu-fraction-num-devices: "2"}}}}}`,
	} {
		w := builtIn(object)
		expectGap(t, w, "gpu-fraction asks for a share of a GPU")
		w.SetOptions(Options{DeviceNames: DeviceNames{Ignored: []string{"gpu-*"}}})
		expectGap(t, w, "")
		w.SetOptions(Options{DeviceNames: DeviceNames{GPUs: []string{"gpu-fraction"}}})
		expectGap(t, w, "")
		expect(t, must(w.Devices(t.Context())).Accelerators, "map[gpu-fraction:6]")
	}
	expectGap(t, builtIn(`{apiVersion: nvidia.com/v1alpha1, kind: DynamoGraphDeployment,
		spec: {services: {a: {extraPodMetadata: {annotations: {gpu-memory: "4096"}}}}}}`), "extraPodMetadata.annotations asks for gpu-memory")
	expect(t, must(PodDevices(t.Context(), Options{}, toJSON(pod))).Gaps, "[the annotation gpu-fraction asks for a share of a GPU, which is not counted]")
}
