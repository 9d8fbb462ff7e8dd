package kubectl

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"headroom/analyzer/internal/cluster"
)

// store puts a changed copy in an object's place. A workload's controller is not told.
func (r *run) store(o *object, changed metav1.Object) {
	switch changed := changed.(type) {
	case *corev1.Node:
		r.editNode(o.node, func(node *corev1.Node) {
			node.Labels, node.Annotations, node.Spec = changed.Labels, changed.Annotations, changed.Spec
		})
	case *corev1.PersistentVolume:
		r.cluster.Volumes.Put(changed)
	case *corev1.PersistentVolumeClaim:
		r.cluster.Claims.Put(changed)
	default:
		if o.workload != nil {
			cluster.Set(r.cluster, &o.workload.Object, changed)
		} else {
			r.plane.ApplyObject(changed)
		}
	}
}
