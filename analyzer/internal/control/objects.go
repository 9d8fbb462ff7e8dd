package control

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"headroom/analyzer/internal/cluster"
	"headroom/loader"
)

// namespaced reports whether objects of a kind that ApplyObject takes belong to a namespace.
func namespaced(object metav1.Object) bool {
	switch object.(type) {
	case *corev1.Namespace, *corev1.Node, *corev1.PersistentVolume, *schedulingv1.PriorityClass, *nodev1.RuntimeClass,
		*storagev1.StorageClass, *storagev1.CSIDriver, *storagev1.CSINode:
		return false
	}
	return true
}

// InNamespace returns a copy of a manifest's object that has a namespace if, and only if, its kind takes one.
func InNamespace(object metav1.Object, fallback string) metav1.Object {
	if copyable, ok := object.(runtime.Object); ok {
		object = copyable.DeepCopyObject().(metav1.Object)
	}
	if !namespaced(object) {
		object.SetNamespace("")
	} else if object.GetNamespace() == "" {
		object.SetNamespace(fallback)
	}
	return object
}

// NamespaceAbsent reports whether the snapshot shows that there is no such namespace.
func (p *Plane) NamespaceAbsent(name string) bool {
	c := p.Cluster
	return name != metav1.NamespaceDefault && c.Namespaces.Held("") && c.Namespaces.Get("", name) == nil && len(c.ShapesIn(name)) == 0
}

// ApplyObject creates or replaces an object that is neither a pod nor a workload, and may change it.
// It reports whether the kind bears on scheduling at all, and whether the object was there.
func (p *Plane) ApplyObject(object metav1.Object) (matters, existed bool) {
	c := p.Cluster
	switch o := object.(type) {
	case *corev1.Namespace:
		metav1.SetMetaDataLabel(&o.ObjectMeta, corev1.LabelMetadataName, o.Name)
		existed = put(c.Namespaces, o, o)
	case *corev1.Service:
		existed = put(c.Services, o, o)
	case *corev1.LimitRange:
		existed = put(c.LimitRanges, o, o)
	case *corev1.ResourceQuota:
		if old := c.Quotas.Get(o.Namespace, o.Name); old != nil {
			o.Status.Used = old.Status.Used
		}
		o.Status.Hard = o.Spec.Hard
		existed = put(c.Quotas, o, o)
	case *policyv1.PodDisruptionBudget:
		existed = put(c.BudgetObjects, o, o)
	case *schedulingv1.PriorityClass:
		existed = put(c.PriorityClasses, o, o)
	case *nodev1.RuntimeClass:
		existed = put(c.RuntimeClasses, o, o)
	case *storagev1.StorageClass:
		existed = put(c.StorageClasses, o, o)
	case *storagev1.CSIDriver:
		existed = put(c.CSIDrivers, o, o)
	case *storagev1.CSINode:
		existed = put(c.CSINodes, o, o)
	case *corev1.PersistentVolume:
		if existed = c.Volumes.Get("", o.Name) != nil; !existed {
			c.Volumes.Put(o)
			p.rebindClaims()
		}
	case *corev1.PersistentVolumeClaim:
		if existed = c.Claims.Get(o.Namespace, o.Name) != nil; !existed {
			p.Scheduler.AddClaim(o)
		}
	default:
		return false, false
	}
	p.PolicyChanged()
	return true, existed
}

// PolicyChanged has the controllers try again the pods that were refused.
func (p *Plane) PolicyChanged() { p.releaseHeld() }

func put[K loader.Kind](store *cluster.Store[K], object *K, meta metav1.Object) (existed bool) {
	existed = store.Get(meta.GetNamespace(), meta.GetName()) != nil
	store.Put(object)
	return existed
}

// rebindClaims offers a new volume to the claims that have none.
func (p *Plane) rebindClaims() {
	for claim := range p.Cluster.Claims.All() {
		if claim.Status.Phase != corev1.ClaimBound && claim.Status.Phase != corev1.ClaimLost {
			p.Scheduler.BindToFreeVolume(claim)
		}
	}
}
