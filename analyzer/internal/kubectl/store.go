package kubectl

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"headroom/analyzer/internal/cluster"
)

// store puts a changed copy in an object's place. A workload's controller is not told.
func (r *run) store(o *object, changed metav1.Object) {
	switch changed := changed.(type) {
	case *corev1.Node:
		r.checkNodeChange(o.node.Object, changed)
		r.editNode(o.node, func(node *corev1.Node) {
			node.Labels, node.Annotations, node.Spec = changed.Labels, changed.Annotations, changed.Spec
		})
	case *corev1.PersistentVolume:
		r.cluster.Volumes.Put(changed)
	case *corev1.PersistentVolumeClaim:
		r.cluster.Claims.Put(changed)
	case *corev1.Namespace:
		r.checkNamespacePolicy(o.stored, changed)
		r.plane.ApplyObject(changed)
	default:
		if o.workload != nil {
			cluster.Set(r.cluster, &o.workload.Object, changed)
		} else {
			r.plane.ApplyObject(changed)
		}
	}
}

// update is the API server's answer to a new version of an object that is not a pod, and the controllers' to that.
// A workload with newTemplate set rolls it out.
func (r *run) update(o *object, changed metav1.Object, newTemplate bool) error {
	setDefaults(changed)
	if errs := slices.Concat(validateObject(changed, o.stored), validateUpdate(changed, o.stored, newTemplate)); len(errs) > 0 {
		return invalidFields(o, errs)
	}
	switch changed := changed.(type) {
	case *policyv1.PodDisruptionBudget:
		if !same(changed.Spec.Selector, o.stored.(*policyv1.PodDisruptionBudget).Spec.Selector) {
			changed.Status = policyv1.PodDisruptionBudgetStatus{}
		}
	case *corev1.PersistentVolume:
		if !same(changed.Spec, o.stored.(*corev1.PersistentVolume).Spec) {
			r.cannotTell(o, "Whether a volume accepts such a change depends on its driver and its state.")
		}
	case *corev1.PersistentVolumeClaim:
		if !same(changed.Spec, o.stored.(*corev1.PersistentVolumeClaim).Spec) {
			r.cannotTell(o, "Whether a claim accepts such a change depends on its class and its driver.")
		}
	}
	if o.workload == nil {
		r.store(o, changed)
		return nil
	}
	r.updateWorkload(o, changed, newTemplate)
	return nil
}

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

// add is the API server's answer to a new object, whose namespace is set. Its errors lack kubectl's wording: see serverError.
func (r *run) add(k *kind, created metav1.Object) error {
	if created.GetName() == "" {
		r.generated++
		created.SetName(fmt.Sprintf("%s%05d", created.GetGenerateName(), r.generated))
	}
	o := &object{kind: k, namespace: created.GetNamespace(), name: created.GetName()}
	if err := r.requireNamespace(o); err != nil {
		return err
	}
	setDefaults(created)
	if errs := validateObject(created, nil); len(errs) > 0 {
		return invalidFields(o, errs)
	}
	if r.lookUp(k, o.namespace, o.name) != nil {
		return alreadyExists(o)
	}
	if pod, isPod := created.(*corev1.Pod); isPod {
		return r.addPod(o, pod)
	}
	if _, isWorkload := cluster.ControllerOf(created); isWorkload {
		return r.addWorkload(o, created)
	}
	if namespace, isNamespace := created.(*corev1.Namespace); isNamespace {
		delete(r.deletedNamespaces, o.name)
		r.checkNamespacePolicy(&corev1.Namespace{}, namespace)
	}
	if claim, isClaim := created.(*corev1.PersistentVolumeClaim); isClaim {
		if refusal := r.plane.ClaimRefusal(claim); refusal != nil {
			return &serverError{"Forbidden", refusal.Error()}
		}
	}
	r.checkCountQuotas(o)
	r.plane.ApplyObject(created)
	return nil
}

func (r *run) requireNamespace(o *object) error {
	if o.kind.clusterWide {
		return nil
	}
	found := r.named(namespaces, "", o.namespace)
	if found == nil {
		return &serverError{"NotFound", fmt.Sprintf("namespaces %q not found", o.namespace)}
	}
	if found.stored.(*corev1.Namespace).Status.Phase == corev1.NamespaceTerminating {
		return &serverError{"Forbidden", fmt.Sprintf("%s %q is forbidden: unable to create new content in namespace %s because it is being terminated",
			o.kind.plural(), o.name, o.namespace)}
	}
	return nil
}

func (r *run) addPod(o *object, pod *corev1.Pod) error {
	_, refusal := r.plane.CreatePod(pod)
	switch {
	case refusal == nil:
		r.checkAdoptionOf(o, pod)
		return nil
	case refusal.Invalid:
		return invalid(o, refusal.Reason)
	}
	return &serverError{"Forbidden", refusal.Error()}
}

// setDefaults fills in the defaults that a later patch can clash with.
func setDefaults(changed metav1.Object) {
	if deployment, ok := changed.(*appsv1.Deployment); ok {
		strategy := &deployment.Spec.Strategy
		if strategy.Type == "" {
			strategy.Type = appsv1.RollingUpdateDeploymentStrategyType
		}
		if strategy.Type == appsv1.RollingUpdateDeploymentStrategyType && strategy.RollingUpdate == nil {
			strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{}
		}
	}
}
