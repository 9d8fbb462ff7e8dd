package cluster

import (
	"encoding/binary"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// sizedByContainers reports whether a pod's size follows from its containers' specs alone.
func sizedByContainers(pod *corev1.Pod) bool {
	spec, status := &pod.Spec, &pod.Status
	return spec.Resources == nil && spec.Overhead == nil && status.Resources == nil && len(status.ContainerStatuses)+len(status.InitContainerStatuses) == 0
}

// copySize gives a shape the amounts of an earlier one with the same resources. Where there is none it reports
// false, and the shape will serve the next. The loader shares equal lists of resources, so their addresses tell.
func (c *Cluster) copySize(shape *Shape) bool {
	spec := &shape.Object.Spec
	if !sizedByContainers(shape.Object) {
		return false
	}
	key := binary.AppendUvarint(make([]byte, 0, 128), uint64(len(spec.InitContainers)))
	for container := range Containers(spec) {
		key = binary.LittleEndian.AppendUint64(key, uint64(reflect.ValueOf(container.Resources.Requests).Pointer()))
		key = binary.LittleEndian.AppendUint64(key, uint64(reflect.ValueOf(container.Resources.Limits).Pointer()))
		var isSidecar byte
		if policy := container.RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			isSidecar = 1
		}
		key = append(key, isSidecar)
	}
	earlier := c.shapeBySize[string(key)]
	if earlier == nil {
		c.shapeBySize[string(key)] = shape
		return false
	}
	shape.Requests, shape.Limits = slices.Clone(earlier.Requests), slices.Clone(earlier.Limits)
	shape.ScoredCPU, shape.ScoredMemory = earlier.ScoredCPU, earlier.ScoredMemory
	return true
}
