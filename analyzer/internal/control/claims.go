package control

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"headroom/analyzer/internal/cluster"
)

// createClaims makes the claims that a StatefulSet's template or an ephemeral volume calls for.
func (p *Plane) createClaims(pod *cluster.Pod) {
	c, namespace := p.Cluster, pod.Shape.Namespace
	add := func(name string, meta *metav1.ObjectMeta, spec *corev1.PersistentVolumeClaimSpec) {
		if c.Claims.Get(namespace, name) == nil {
			p.Scheduler.AddClaim(&corev1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: meta.Annotations}, Spec: *spec,
			})
		}
	}
	// A replacement's claims exist already, whether or not the snapshot shows them.
	if pod.Birth.Replaces == nil || c.Claims.Held(namespace) {
		for _, template := range statefulSpec(pod.Workload()).VolumeClaimTemplates {
			add(template.Name+"-"+pod.Name, &template.ObjectMeta, &template.Spec)
		}
	}
	volumes := pod.Shape.Object.Spec.Volumes
	for i := range volumes {
		if source := volumes[i].Ephemeral; source != nil && source.VolumeClaimTemplate != nil {
			add(pod.ClaimName(&volumes[i]), &source.VolumeClaimTemplate.ObjectMeta, &source.VolumeClaimTemplate.Spec)
		}
	}
}

func (p *Plane) releaseClaims(pod *cluster.Pod) {
	for _, claim := range take(p.Cluster, &p.doomedClaims) {
		p.DeleteClaim(claim.Namespace, claim.Name)
	}
	if claimsGoWith(pod) {
		for _, template := range statefulSpec(pod.Workload()).VolumeClaimTemplates {
			p.DeleteClaim(pod.Shape.Namespace, template.Name+"-"+pod.Name)
		}
	}
	volumes := pod.Shape.Object.Spec.Volumes
	for i := range volumes {
		if volumes[i].Ephemeral != nil {
			p.DeleteClaim(pod.Shape.Namespace, pod.ClaimName(&volumes[i]))
		}
	}
}

// claimsGoWith reports whether a StatefulSet's retention policy deletes the claims of a pod that has gone.
func claimsGoWith(pod *cluster.Pod) bool {
	w := pod.Workload()
	if w.Control != cluster.Stateful {
		return false
	}
	policy := statefulSpec(w).PersistentVolumeClaimRetentionPolicy
	switch {
	case policy == nil:
		return false
	case w.Deleted:
		return policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	}
	return policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType && pod.Ordinal() >= firstOrdinal(w)+w.Replicas
}

// DeleteClaim deletes a claim and releases its volume. One that a pod still mounts is only marked.
func (p *Plane) DeleteClaim(namespace, name string) {
	c := p.Cluster
	claim := c.Claims.Get(namespace, name)
	switch {
	case claim == nil:
	case len(c.ClaimUsers(namespace, name)) > 0:
		claim = claim.DeepCopy()
		claim.DeletionTimestamp = &metav1.Time{}
		c.Claims.Put(claim)
		cluster.Append(c, &p.doomedClaims, claim)
	default:
		c.Claims.Delete(namespace, name)
		if volume := c.Volumes.Get("", claim.Spec.VolumeName); volume != nil {
			volume = volume.DeepCopy()
			volume.Status.Phase = corev1.VolumeReleased
			c.Volumes.Put(volume)
		}
	}
}
