package karta

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// DeviceNames says which names stand for accelerators. A name is that of an
// extended resource, or of a DRA device class or driver; * in it matches any
// text. These are asked before the built-in names, and Ignored first.
type DeviceNames struct {
	// GPUs count as GPUs and as accelerators.
	GPUs []string
	// Accelerators count as accelerators only.
	Accelerators []string
	// Ignored are neither counted nor reported as a gap.
	Ignored []string
}

var builtInDeviceNames = DeviceNames{
	GPUs: []string{
		"*/gpu", "*/gpu.shared", "*/vgpu", "nvidia.com/pgpu", "nvidia.com/mig-*",
		"amd.com/?px_nps*", "gpu.intel.com/i915", "gpu.intel.com/xe",
		"volcano.sh/gpu-number", "volcano.sh/vgpu-number", "aliyun.com/gpu-count",
		"gpu.*.com", "mig.nvidia.com", "vfio.gpu.nvidia.com",
	},
	Accelerators: []string{
		"google.com/tpu", "cloud-tpus.google.com/*", "tpu.google.com",
		"aws.amazon.com/neuron", "aws.amazon.com/neuroncore", "aws.amazon.com/neurondevice", "neuron.aws.com",
		"habana.ai/gaudi", "gaudi.intel.com", "huawei.com/Ascend*", "*/npu", "graphcore.ai/ipu",
		"cambricon.com/mlu", "hygon.com/dcu", "ibm.com/spyre_*",
	},
	Ignored: []string{
		// Amounts that qualify a device which another name counts.
		"nvidia.com/gpumem*", "nvidia.com/gpucores", "nvidia.com/priority", "volcano.sh/vgpu-memory*", "volcano.sh/vgpu-cores",
		"gpu.intel.com/millicores", "gpu.intel.com/memory.max", "gpu.intel.com/tiles", "huawei.com/Ascend*-memory",
		// Interconnects.
		"compute-domain*.nvidia.com", "nvidia.com/hostdev*", "nvidia.com/mlnx*", "nvidia.com/*rdma*", "dra.net", "dranet*",
	},
}

// notDeviceCounts fit a built-in pattern, but their amounts are percentages.
var notDeviceCounts = []string{"koordinator.sh/gpu"}

// suggestsAccelerator matches the resources that are worth a gap if no name covers them.
var suggestsAccelerator = regexp.MustCompile(`(?i)gpu|vcuda|fpga|\b[ntx]pu|neuron|ascend|` +
	`\b(nvidia|amd|habana|graphcore|cambricon|hygon|tenstorrent|enflame|mthreads|iluvatar|furiosa|rebellions)\.(com|ai)/`)

type deviceSort int

const (
	unknownDevice deviceSort = iota
	ignoredDevice
	gpuDevice
	otherAccelerator
)

func (n DeviceNames) sortOf(name string) deviceSort {
	if sort := n.listed(name); sort != unknownDevice || slices.Contains(notDeviceCounts, name) {
		return sort
	}
	return builtInDeviceNames.listed(name)
}

func (n DeviceNames) listed(name string) deviceSort {
	fits := func(pattern string) bool { return matchesPattern(pattern, name) }
	switch {
	case slices.ContainsFunc(n.Ignored, fits):
		return ignoredDevice
	case slices.ContainsFunc(n.GPUs, fits):
		return gpuDevice
	case slices.ContainsFunc(n.Accelerators, fits):
		return otherAccelerator
	}
	return unknownDevice
}

// matchesPattern is path.Match, but * also matches a slash.
func matchesPattern(pattern, name string) bool {
	matches, _ := path.Match(strings.ReplaceAll(pattern, "/", " "), strings.ReplaceAll(name, "/", " ")) // a malformed pattern matches nothing
	return matches
}
