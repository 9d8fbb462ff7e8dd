package admission

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// mergeLabelKeys writes the pod's own values for matchLabelKeys and mismatchLabelKeys into the selectors beside them.
func mergeLabelKeys(pod *corev1.Pod) {
	for term := range podAffinityTerms(pod) {
		requireOwnValues(term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn, pod.Labels)
		requireOwnValues(term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn, pod.Labels)
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		requireOwnValues(constraint.LabelSelector, constraint.MatchLabelKeys, metav1.LabelSelectorOpIn, pod.Labels)
	}
}

// requireOwnValues skips keys that the pod lacks. A nil selector matches nothing, and stays so.
// A pod copied from a stored one already has the requirement, perhaps with an older revision's value.
func requireOwnValues(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator, labels map[string]string) {
	if selector == nil {
		return
	}
	for _, key := range keys {
		value, labelled := labels[key]
		if !labelled {
			continue
		}
		own := metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}}
		if i := slices.IndexFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
			return r.Key == key && r.Operator == operator && len(r.Values) == 1
		}); i >= 0 {
			selector.MatchExpressions[i] = own
		} else {
			selector.MatchExpressions = append(selector.MatchExpressions, own)
		}
	}
}

// podAffinityTerms yields every affinity and anti-affinity term, required or preferred.
func podAffinityTerms(pod *corev1.Pod) iter.Seq[corev1.PodAffinityTerm] {
	var terms []corev1.PodAffinityTerm
	for _, group := range podAffinityGroups(pod) {
		terms = append(terms, group.required...)
		for _, weighted := range group.preferred {
			terms = append(terms, weighted.PodAffinityTerm)
		}
	}
	return slices.Values(terms)
}

// affinityGroup is a pod's affinity or its anti-affinity, under its field name.
type affinityGroup struct {
	field     string
	required  []corev1.PodAffinityTerm
	preferred []corev1.WeightedPodAffinityTerm
}

func podAffinityGroups(pod *corev1.Pod) []affinityGroup {
	if pod.Spec.Affinity == nil {
		return nil
	}
	var groups []affinityGroup
	if a := pod.Spec.Affinity.PodAffinity; a != nil {
		groups = append(groups, affinityGroup{"podAffinity", a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution})
	}
	if a := pod.Spec.Affinity.PodAntiAffinity; a != nil {
		groups = append(groups, affinityGroup{"podAntiAffinity", a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution})
	}
	return groups
}
