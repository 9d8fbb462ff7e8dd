package admission

import (
	"fmt"
	"maps"
	"slices"

	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

const overheadWithoutClass = "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead"

// applyRuntimeClass gives the pod its class's overhead, node selector and tolerations.
// Where the snapshot cannot show the class, an overhead that the pod already has stands.
func applyRuntimeClass(r *request) string {
	spec := &r.pod.Spec
	if spec.RuntimeClassName == nil || *spec.RuntimeClassName == "" {
		if len(spec.Overhead) > 0 {
			return overheadWithoutClass
		}
		return ""
	}
	name := *spec.RuntimeClassName
	i := slices.IndexFunc(r.policy.RuntimeClasses, func(class *nodev1.RuntimeClass) bool { return class.Name == name })
	if i < 0 {
		if r.policy.AllRuntimeClasses {
			return fmt.Sprintf("pod rejected: RuntimeClass %q not found", name)
		}
		r.lacks("RuntimeClass", name)
		return ""
	}
	class := r.policy.RuntimeClasses[i]
	switch {
	case class.Overhead == nil && len(spec.Overhead) > 0:
		return overheadWithoutClass
	case class.Overhead == nil:
	case len(spec.Overhead) > 0 && !equality.Semantic.DeepEqual(spec.Overhead, class.Overhead.PodFixed):
		return "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead"
	default:
		spec.Overhead = class.Overhead.PodFixed.DeepCopy()
	}
	if class.Scheduling == nil {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(class.Scheduling.NodeSelector)) {
		wanted := class.Scheduling.NodeSelector[key]
		if own, ok := spec.NodeSelector[key]; ok && own != wanted {
			return fmt.Sprintf("conflict: runtimeClass.scheduling.nodeSelector[%s] = %s; pod.spec.nodeSelector[%s] = %s", key, wanted, key, own)
		}
	}
	addToNodeSelector(r, class.Scheduling.NodeSelector)
	addTolerations(r.pod, class.Scheduling.Tolerations)
	return ""
}
