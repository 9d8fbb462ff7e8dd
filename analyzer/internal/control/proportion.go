package control

import (
	"cmp"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"headroom/analyzer/internal/cluster"
)

// scaleInProportion shares a new size among the revisions of a Deployment that is in the middle of a rolling update.
// The largest revision goes first, and takes what rounding leaves over.
func (p *Plane) scaleInProportion(w *cluster.Workload, replicas int) {
	deployment, seen := w.Object.(*appsv1.Deployment)
	if !seen || replicas == w.Replicas || w.Unseen > 0 || deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return
	}
	active := slices.DeleteFunc(slices.Clone(w.Revisions), func(revision *cluster.Revision) bool { return revision.Want == 0 })
	if len(active) < 2 {
		return
	}
	surge := cmp.Or(cmp.Or(deployment.Spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{}).MaxSurge, new(intstr.FromString("25%")))
	before, after := w.Replicas+scaled(surge, w.Replicas, true), 0
	if replicas > 0 {
		after = replicas + scaled(surge, replicas, true)
	}
	left := after
	for _, revision := range active {
		left -= revision.Want
	}
	// Among equals the newer grows first, and the older shrinks first.
	limit := func(share, rest int) int { return max(share, rest) }
	if left > 0 {
		slices.Reverse(active)
		limit = func(share, rest int) int { return min(share, rest) }
	}
	slices.SortStableFunc(active, func(a, b *cluster.Revision) int { return b.Want - a.Want })
	for _, revision := range active {
		if left != 0 {
			share := limit(int(math.Round(float64(revision.Want*after)/float64(max(1, before))))-revision.Want, left)
			p.setWant(revision, revision.Want+share)
			left -= share
		}
	}
	p.setWant(active[0], max(0, active[0].Want+left))
}
