package demo

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	diskDriver = "disk.csi.example.com"
	diskClass  = "zonal-disk"
)

func storageClasses() []storagev1.StorageClass {
	class := storagev1.StorageClass{
		ObjectMeta: meta("", diskClass), Provisioner: diskDriver, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
	class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
	return []storagev1.StorageClass{class}
}

func csiNode(name string) storagev1.CSINode {
	return storagev1.CSINode{ObjectMeta: meta("", name), Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{
		Name: diskDriver, NodeID: name, TopologyKeys: []string{corev1.LabelTopologyZone},
		Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(16))},
	}}}}
}

func claimSpec() corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		StorageClassName: new(diskClass),
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("100Gi")}},
	}
}

// zonalVolume adds a pod's claim, bound to a volume in the zone of its node.
func (c *cluster) zonalVolume(namespace, name, pod, node string) corev1.Volume {
	claim := corev1.PersistentVolumeClaim{ObjectMeta: meta(namespace, name+"-"+pod), Spec: claimSpec()}
	claim.Annotations = map[string]string{"pv.kubernetes.io/bind-completed": "yes"}
	claim.Spec.VolumeName, claim.Status.Phase = "pv-"+claim.Name, corev1.ClaimBound
	c.claims = append(c.claims, claim)

	host := c.nodes[slices.IndexFunc(c.nodes, func(n corev1.Node) bool { return n.Name == node })]
	inZone := corev1.NodeSelectorRequirement{
		Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{host.Labels[corev1.LabelTopologyZone]},
	}
	c.volumes = append(c.volumes, corev1.PersistentVolume{
		ObjectMeta: meta("", claim.Spec.VolumeName),
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: diskClass,
			ClaimRef:               &corev1.ObjectReference{Kind: "PersistentVolumeClaim", Namespace: namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: diskDriver, VolumeHandle: claim.Name}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}}},
			}},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
	})
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
	}}
}
