package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"headroom/analyzer/internal/cluster"
)

// disk is an inline volume that one node can mount for writing only once.
type disk struct {
	kind, id string
	// monitors tells Ceph clusters apart: two disks are the same only if they share one.
	monitors []string
	readOnly bool
}

func exclusiveDisk(volume *corev1.Volume) (disk, bool) {
	switch {
	case volume.AWSElasticBlockStore != nil:
		return disk{kind: "ebs", id: volume.AWSElasticBlockStore.VolumeID}, true
	case volume.GCEPersistentDisk != nil:
		return disk{kind: "gce", id: volume.GCEPersistentDisk.PDName, readOnly: volume.GCEPersistentDisk.ReadOnly}, true
	case volume.ISCSI != nil:
		return disk{kind: "iscsi", id: volume.ISCSI.IQN, readOnly: volume.ISCSI.ReadOnly}, true
	case volume.RBD != nil:
		return disk{"rbd", volume.RBD.RBDPool + "/" + volume.RBD.RBDImage, volume.RBD.CephMonitors, volume.RBD.ReadOnly}, true
	}
	return disk{}, false
}

func (a disk) conflicts(b disk) bool {
	sameCluster := a.kind != "rbd" || slices.ContainsFunc(a.monitors, func(m string) bool { return slices.Contains(b.monitors, m) })
	return a.kind == b.kind && a.id == b.id && sameCluster && (!a.readOnly || !b.readOnly)
}

// volumesUnshared rejects a node that already mounts one of the pod's inline disks,
// and every node while another pod holds one of its ReadWriteOncePod claims.
func volumesUnshared(p *candidate, node *cluster.Node) rejection {
	if len(p.volumes.disks) > 0 {
		for _, resident := range node.Pods {
			volumes := resident.Shape.Object.Spec.Volumes
			for i := range volumes {
				if held, found := exclusiveDisk(&volumes[i]); found && slices.ContainsFunc(p.volumes.disks, held.conflicts) {
					return reasonDiskInUse
				}
			}
		}
	}
	if p.volumes.rivalsLeft > 0 {
		return reasonClaimInUse
	}
	return 0
}
