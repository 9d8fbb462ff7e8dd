// Package admission turns a pod as submitted into the pod that the API server would store, or its refusal.
package admission

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
)

// Policy is all that admission consults for one namespace. Lists are in name order.
type Policy struct {
	// Namespace is nil where the snapshot lacks it.
	Namespace       *corev1.Namespace
	LimitRanges     []*corev1.LimitRange
	PriorityClasses []*schedulingv1.PriorityClass
	RuntimeClasses  []*nodev1.RuntimeClass
	// AllPriorityClasses and AllRuntimeClasses are true where a class that is not listed does not exist.
	AllPriorityClasses, AllRuntimeClasses bool

	OpenShift bool
	// DefaultNodeSelector is OpenShift's cluster-wide selector.
	DefaultNodeSelector string
}

// Result is the API server's answer.
type Result struct {
	// Pod is the stored pod. It is nil where Refusal is set.
	Pod *corev1.Pod
	// Refusal is the API server's reason, less its `pods "name" is forbidden: ` prefix.
	Refusal string
	// Invalid is true where validation refused the pod: the prefix is then `Pod "name" is invalid: `.
	Invalid bool
	// Unknown names each object that the pod needs and the snapshot lacks, such as `PriorityClass "high"`.
	Unknown []string
}
