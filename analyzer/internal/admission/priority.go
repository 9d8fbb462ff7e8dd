package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
)

// systemPriorities are the classes that every API server creates for itself.
var systemPriorities = map[string]int32{
	"system-cluster-critical": 2_000_000_000,
	"system-node-critical":    2_000_001_000,
}

// resolvePriority sets the priority and preemption policy of the named class, else of the default one.
// Where the snapshot cannot show the class, a priority that the pod already has stands.
func resolvePriority(r *request) string {
	spec := &r.pod.Spec
	class := priorityClass(r.policy, spec.PriorityClassName)
	if class == nil {
		switch {
		case r.policy.AllPriorityClasses && spec.PriorityClassName != "":
			return fmt.Sprintf("no PriorityClass with name %s was found", spec.PriorityClassName)
		case !r.policy.AllPriorityClasses && spec.Priority != nil:
			return ""
		case spec.PriorityClassName != "":
			r.lacks("PriorityClass", spec.PriorityClassName)
			return ""
		}
		class = &schedulingv1.PriorityClass{}
	}
	if spec.Priority != nil && *spec.Priority != class.Value {
		return fmt.Sprintf("the integer value of priority (%d) must not be provided in pod spec; "+
			"priority admission controller computed %d from the given PriorityClass name", *spec.Priority, class.Value)
	}
	preemption := corev1.PreemptLowerPriority
	if class.PreemptionPolicy != nil {
		preemption = *class.PreemptionPolicy
	}
	if spec.PreemptionPolicy != nil && *spec.PreemptionPolicy != preemption {
		return fmt.Sprintf("the string value of PreemptionPolicy (%s) must not be provided in pod spec; "+
			"priority admission controller computed %s from the given PriorityClass name", *spec.PreemptionPolicy, preemption)
	}
	spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = class.Name, new(class.Value), &preemption
	return ""
}

// priorityClass finds a class by name. The name "" finds the lowest of those marked globalDefault.
func priorityClass(policy *Policy, name string) *schedulingv1.PriorityClass {
	var found *schedulingv1.PriorityClass
	for _, class := range policy.PriorityClasses {
		if class.Name == name || name == "" && class.GlobalDefault && (found == nil || class.Value < found.Value) {
			found = class
		}
	}
	if value, builtIn := systemPriorities[name]; builtIn && found == nil {
		found = &schedulingv1.PriorityClass{Value: value}
		found.Name = name
	}
	return found
}
