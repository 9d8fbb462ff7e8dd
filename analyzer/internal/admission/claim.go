package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
)

const (
	claimObjectCount = "count/persistentvolumeclaims"
	classQuotaInfix  = ".storageclass.storage.k8s.io/"
)

// ClaimCharge returns what a claim of a class adds to a quota's usage, under the names that the quota limits.
// A quota with scopes is taken to be about pods.
func ClaimCharge(claim *corev1.PersistentVolumeClaim, class string, quota *corev1.ResourceQuota) corev1.ResourceList {
	if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
		return nil
	}
	one, size := *resource.NewQuantity(1, resource.DecimalSI), *claim.Spec.Resources.Requests.Storage()
	usage := corev1.ResourceList{claimObjectCount: one, corev1.ResourcePersistentVolumeClaims: one, corev1.ResourceRequestsStorage: size}
	if class != "" {
		prefix := corev1.ResourceName(class + classQuotaInfix)
		usage[prefix+corev1.ResourcePersistentVolumeClaims], usage[prefix+corev1.ResourceRequestsStorage] = one, size
	}
	return only(usage, sortedNames(hardLimits(quota))...)
}

// CheckClaimSize gives every breach of the first LimitRange that a claim breaks, or "". Only its request counts.
func CheckClaimSize(claim *corev1.PersistentVolumeClaim, limitRanges []*corev1.LimitRange) (refusal string) {
	size := claim.Spec.Resources.Requests.Storage()
	for _, limitRange := range limitRanges {
		var breaches []error
		for i := range limitRange.Spec.Limits {
			item := &limitRange.Spec.Limits[i]
			if item.Type != corev1.LimitTypePersistentVolumeClaim {
				continue
			}
			if least := stated(item.Min, corev1.ResourceStorage); least != nil && size.Cmp(*least) < 0 {
				breaches = append(breaches, fmt.Errorf("minimum storage usage per %s is %s, but request is %s", item.Type, least, size))
			}
			if most := stated(item.Max, corev1.ResourceStorage); most != nil && size.Cmp(*most) > 0 {
				breaches = append(breaches, fmt.Errorf("maximum storage usage per %s is %s, but request is %s", item.Type, most, size))
			}
		}
		if len(breaches) > 0 {
			return utilerrors.NewAggregate(breaches).Error()
		}
	}
	return ""
}
