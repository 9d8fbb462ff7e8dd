package conformance

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// storage makes the classes and some free volumes.
func (g *generator) storage() []object {
	class := func(name, provisioner string, mode storagev1.VolumeBindingMode) *storagev1.StorageClass {
		return named(&storagev1.StorageClass{Provisioner: provisioner, VolumeBindingMode: &mode}, "storage.k8s.io/v1", "StorageClass", "", name)
	}
	zonal := class(zonalClass, csiDriver, storagev1.VolumeBindingWaitForFirstConsumer)
	if g.oddly(40) {
		zonal.AllowedTopologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{
			{Key: corev1.LabelTopologyZone, Values: zones[:2]},
		}}}
	}
	objects := []object{
		zonal,
		class(localClass, "kubernetes.io/no-provisioner", storagev1.VolumeBindingWaitForFirstConsumer),
		class(immediateClass, "kubernetes.io/no-provisioner", storagev1.VolumeBindingImmediate),
	}
	for range g.between(2, 5) {
		volume := newVolume(g.name("local"), localClass, pick(g, "5Gi", "20Gi"))
		volume.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt/" + volume.Name}}
		volume.Spec.NodeAffinity = volumeAffinity(corev1.LabelHostname, pick(g, g.nodes...))
		objects = append(objects, volume)
	}
	labelled := newVolume(g.name("labelled"), immediateClass, "5Gi")
	labelled.Labels = map[string]string{corev1.LabelTopologyZone: pick(g, "a", "b__c")}
	return append(objects, labelled)
}

// spareClaims makes claims that no pod uses yet.
func (g *generator) spareClaims() (objects []object) {
	for _, class := range []string{zonalClass, zonalClass, localClass, localClass, immediateClass, immediateClass} {
		claim := named(g.claim(class), "v1", "PersistentVolumeClaim", plainNamespace, g.name("claim"))
		if class == zonalClass && g.chance(50) {
			claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOncePod}
		}
		g.claims[claim.Namespace] = append(g.claims[claim.Namespace], claim.Name)
		objects = append(objects, claim)
	}
	return objects
}

func (g *generator) claim(class string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: &class,
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:        corev1.VolumeResourceRequirements{Requests: amounts("storage", pick(g, "1Gi", "5Gi", "10Gi"))},
	}}
}

func newVolume(name, class, size string) *corev1.PersistentVolume {
	return named(&corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{
		StorageClassName:       class,
		Capacity:               amounts("storage", size),
		AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: csiDriver, VolumeHandle: name}},
	}}, "v1", "PersistentVolume", "", name)
}

func volumeAffinity(key, value string) *corev1.VolumeNodeAffinity {
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}},
	}}}}
}

func mountClaim(spec *corev1.PodSpec, claim string) {
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: claim, VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
	}})
}
