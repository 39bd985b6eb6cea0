package karta

import (
	"strconv"

	"kite/internal/base/jsontree"
)

// With these annotations a pod asks the KAI and Run:ai schedulers for a share of a GPU. It requests no resource.
var shareAnnotations = []string{"gpu-fraction", "gpu-memory"}

// shareDevicesAnnotation says on how many GPUs the pod wants that share.
const shareDevicesAnnotation = "gpu-fraction-num-devices"

// askedShare returns the annotation by which a pod asks for a share, or "".
func (n DeviceNames) askedShare(annotations jsontree.Value) string {
	for _, name := range shareAnnotations {
		if jsontree.Get(annotations, name) != nil && n.sortOf(name) != ignoredDevice {
			return name
		}
	}
	return ""
}

// addShare counts a share only if the user has named its annotation as a device. The scheduler
// holds each shared GPU with a pod of its own, so a cluster's total would otherwise have it twice.
func (c *deviceCounter) addShare(pod jsontree.Value, pods int64) {
	annotations := jsontree.Get(pod, "metadata", "annotations")
	name := c.names.askedShare(annotations)
	if name == "" || pods == 0 {
		return
	}
	sort := c.names.sortOf(name)
	if sort == unknownDevice {
		c.addGap("the annotation %s asks for a share of a GPU, which is not counted", name)
		return
	}
	devices, err := strconv.ParseInt(jsontree.Text(annotations, shareDevicesAnnotation), 10, 64)
	if err != nil || devices < 1 {
		devices = 1
	}
	c.addExclusive([]deviceCount{{name, sort == gpuDevice, devices}}, pods)
}
