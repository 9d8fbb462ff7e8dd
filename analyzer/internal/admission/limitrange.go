package admission

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	podresource "k8s.io/component-helpers/resource"
)

// applyLimitRangeDefaults fills each container's missing requests and limits. The first LimitRange to
// name a resource wins; within one, the last item does.
func applyLimitRangeDefaults(r *request) string {
	for _, limitRange := range r.policy.LimitRanges {
		requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
		for _, item := range limitRange.Spec.Limits {
			if item.Type != corev1.LimitTypeContainer {
				continue
			}
			// A LimitRange read from a manifest has not had its own defaults yet.
			limit, request := item.Default.DeepCopy(), item.DefaultRequest.DeepCopy()
			fillMissing(&limit, item.Max)
			fillMissing(&request, limit)
			fillMissing(&request, item.Min)
			maps.Copy(limits, limit)
			maps.Copy(requests, request)
		}
		for container := range containers(r.pod) {
			fillMissing(&container.Resources.Limits, limits)
			fillMissing(&container.Resources.Requests, requests)
		}
	}
	return ""
}

// enforceLimitRanges gives every breach of the first LimitRange that the pod breaks.
func enforceLimitRanges(r *request) string {
	for _, limitRange := range r.policy.LimitRanges {
		var breaches []error
		for i := range limitRange.Spec.Limits {
			item := &limitRange.Spec.Limits[i]
			if item.Type == corev1.LimitTypeContainer {
				for container := range containers(r.pod) {
					breaches = append(breaches, breachesOf(item, container.Resources)...)
				}
			}
			if item.Type == corev1.LimitTypePod {
				withoutOverhead := podresource.PodResourcesOptions{ExcludeOverhead: true}
				breaches = append(breaches, breachesOf(item, corev1.ResourceRequirements{
					Requests: podresource.PodRequests(r.pod, withoutOverhead),
					Limits:   podresource.PodLimits(r.pod, withoutOverhead),
				})...)
			}
		}
		if len(breaches) > 0 {
			return utilerrors.NewAggregate(breaches).Error()
		}
	}
	return ""
}

func breachesOf(item *corev1.LimitRangeItem, resources corev1.ResourceRequirements) []error {
	var breaches []error
	for _, rule := range []struct {
		bounds corev1.ResourceList
		words  string
		breach func(bound quantity, request, limit *quantity) string
	}{
		{item.Min, "minimum %s usage per %s is %s%s", belowMinimum},
		{item.Max, "maximum %s usage per %s is %s%s", aboveMaximum},
		{item.MaxLimitRequestRatio, "%s max limit to request ratio per %s is %s%s", aboveRatio},
	} {
		for _, name := range sortedNames(rule.bounds) {
			bound := rule.bounds[name]
			if breach := rule.breach(bound, stated(resources.Requests, name), stated(resources.Limits, name)); breach != "" {
				breaches = append(breaches, fmt.Errorf(rule.words, name, item.Type, bound.String(), breach))
			}
		}
	}
	return breaches
}

// stated returns nil for an amount that the list lacks.
func stated(list corev1.ResourceList, name corev1.ResourceName) *quantity {
	if amount, ok := list[name]; ok {
		return &amount
	}
	return nil
}

func belowMinimum(minimum quantity, request, limit *quantity) string {
	switch {
	case request == nil:
		return ".  No request is specified"
	case request.Cmp(minimum) < 0:
		return ", but request is " + request.String()
	case limit != nil && limit.Cmp(minimum) < 0:
		return ", but limit is " + limit.String()
	}
	return ""
}

func aboveMaximum(maximum quantity, request, limit *quantity) string {
	switch {
	case limit == nil:
		return ".  No limit is specified"
	case limit.Cmp(maximum) > 0:
		return ", but limit is " + limit.String()
	case request != nil && request.Cmp(maximum) > 0:
		return ", but request is " + request.String()
	}
	return ""
}

func aboveRatio(maximum quantity, request, limit *quantity) string {
	switch {
	case request == nil || request.IsZero():
		return ", but no request is specified or request is 0"
	case limit == nil || limit.IsZero():
		return ", but no limit is specified or limit is 0"
	}
	if ratio := float64(limit.MilliValue()) / float64(request.MilliValue()); ratio*1000 > float64(maximum.MilliValue()) {
		return fmt.Sprintf(", but provided ratio is %f", ratio)
	}
	return ""
}
