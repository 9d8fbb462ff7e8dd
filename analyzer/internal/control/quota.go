package control

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"headroom/analyzer/internal/admission"
	"headroom/analyzer/internal/cluster"
)

type chargeKey struct {
	quota *corev1.ResourceQuota
	shape *cluster.Shape
}

func (a *admitter) charge(quota *corev1.ResourceQuota, shape *cluster.Shape) corev1.ResourceList {
	key := chargeKey{quota, shape}
	charge, known := a.charges[key]
	if !known {
		if a.charges == nil {
			a.charges = map[chargeKey]corev1.ResourceList{}
		}
		charge = admission.Charge(shape.Object, quota)
		a.charges[key] = charge
	}
	return charge
}

// checkQuotas returns why one more pod of a shape would be refused, or "".
func (a *admitter) checkQuotas(shape *cluster.Shape) string {
	for _, quota := range a.cluster.Quotas.In(shape.Namespace) {
		if refusal := admission.CheckQuota(shape.Object, quota, a.used(quota)); refusal != "" {
			return refusal
		}
	}
	return ""
}

// QuotaUsed returns what a quota is charged now.
func (p *Plane) QuotaUsed(quota *corev1.ResourceQuota) corev1.ResourceList {
	return p.admitter.used(quota)
}

// used adds up the pods that a quota covers now, and whatever its recorded status has beyond the snapshot's pods.
// A terminating pod is charged only until its grace period ends.
func (a *admitter) used(quota *corev1.ResourceQuota) corev1.ResourceList {
	used, unseen := corev1.ResourceList{}, quota.Status.Used.DeepCopy()
	for _, shape := range a.cluster.ShapesIn(quota.Namespace) {
		for name, each := range a.charge(quota, shape) {
			addTimes(used, name, each, shape.Live-shape.Tainted)
			if _, recorded := unseen[name]; recorded {
				addTimes(unseen, name, each, -shape.Recorded)
			}
		}
	}
	for name, amount := range unseen {
		if amount.Sign() > 0 {
			addTimes(used, name, amount, 1)
		}
	}
	return used
}

func addTimes(list corev1.ResourceList, name corev1.ResourceName, each resource.Quantity, times int) {
	if times == 0 {
		return
	}
	sum := each.DeepCopy()
	sum.Mul(int64(times))
	sum.Add(list[name])
	list[name] = sum
}
