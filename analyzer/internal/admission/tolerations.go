package admission

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const (
	nodeFailureTolerationSeconds = 300

	defaultTolerationsAnnotation = "scheduler.alpha.kubernetes.io/defaultTolerations"
	allowedTolerationsAnnotation = "scheduler.alpha.kubernetes.io/tolerationsWhitelist"
)

// addNodeFailureTolerations lets a pod stay five minutes on a failed node, unless it says otherwise.
func addNodeFailureTolerations(r *request) string {
	own := r.pod.Spec.Tolerations
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if slices.ContainsFunc(own, func(t corev1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			continue
		}
		r.pod.Spec.Tolerations = append(r.pod.Spec.Tolerations, corev1.Toleration{
			Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute,
			TolerationSeconds: new(int64(nodeFailureTolerationSeconds)),
		})
	}
	return ""
}

// restrictTolerations is the PodTolerationRestriction plugin, which only OpenShift turns on.
func restrictTolerations(r *request) string {
	if !r.policy.OpenShift {
		return ""
	}
	defaults, err := annotatedTolerations(r.policy.Namespace, defaultTolerationsAnnotation)
	if err != nil {
		return err.Error()
	}
	allowed, err := annotatedTolerations(r.policy.Namespace, allowedTolerationsAnnotation)
	if err != nil {
		return err.Error()
	}
	if !isBestEffort(r.pod) {
		defaults = append(defaults, corev1.Toleration{
			Key: corev1.TaintNodeMemoryPressure, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule,
		})
	}
	addTolerations(r.pod, defaults)
	if len(allowed) > 0 && slices.ContainsFunc(r.pod.Spec.Tolerations, func(t corev1.Toleration) bool { return !coveredBy(allowed, t) }) {
		return "pod tolerations (possibly merged with namespace default tolerations) conflict with its namespace whitelist"
	}
	return ""
}

func annotatedTolerations(namespace *corev1.Namespace, key string) ([]corev1.Toleration, error) {
	if namespace == nil || namespace.Annotations[key] == "" {
		return nil, nil
	}
	var tolerations []corev1.Toleration
	if err := json.Unmarshal([]byte(namespace.Annotations[key]), &tolerations); err != nil {
		return nil, fmt.Errorf("annotation %s of namespace %s: %w", key, namespace.Name, err)
	}
	return tolerations, nil
}

// addTolerations merges tolerations, dropping each that a wider one makes redundant.
func addTolerations(pod *corev1.Pod, extra []corev1.Toleration) {
	for _, added := range extra {
		if coveredBy(pod.Spec.Tolerations, added) {
			continue
		}
		pod.Spec.Tolerations = slices.DeleteFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return covers(added, t) })
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, *added.DeepCopy())
	}
}

func coveredBy(tolerations []corev1.Toleration, narrow corev1.Toleration) bool {
	return slices.ContainsFunc(tolerations, func(wide corev1.Toleration) bool { return covers(wide, narrow) })
}

// covers reports whether wide tolerates all that narrow does, for at least as long.
func covers(wide, narrow corev1.Toleration) bool {
	anyValue := wide.Operator == corev1.TolerationOpExists
	switch {
	case wide.Key != narrow.Key && (wide.Key != "" || !anyValue):
		return false
	case wide.Effect != "" && wide.Effect != narrow.Effect:
		return false
	case wide.Effect == corev1.TaintEffectNoExecute && wide.TolerationSeconds != nil &&
		(narrow.TolerationSeconds == nil || *narrow.TolerationSeconds > *wide.TolerationSeconds):
		return false
	}
	return anyValue || narrow.Operator != corev1.TolerationOpExists && wide.Value == narrow.Value
}
