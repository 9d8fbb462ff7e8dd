package disruption

import (
	"slices"

	"headroom/analyzer/internal/cluster"
)

// Quorum is the members of the control plane, and how many would be up without some nodes.
type Quorum struct {
	// Members and Up count etcd's members, or the control-plane nodes where the snapshot shows no etcd.
	Members, Up int
	// Servers and ServersUp count the nodes that run an API server.
	Servers, ServersUp int
}

// Lost reports whether nothing could be rescheduled. A managed control plane shows no members, and is never lost.
func (q Quorum) Lost() bool {
	return q.Members > 0 && q.Up*2 <= q.Members || q.Servers > 0 && q.ServersUp == 0
}

// ControlPlane lists the nodes that run etcd and API servers.
type ControlPlane struct{ members, servers []*cluster.Node }

// FindControlPlane costs a pass over the nodes.
func FindControlPlane(c *cluster.Cluster) ControlPlane {
	var plane ControlPlane
	for _, node := range c.Nodes {
		if !node.ControlPlane() {
			continue
		}
		etcdRole := node.HasRole("etcd")
		if etcdRole || slices.ContainsFunc(node.Pods, isEtcd) {
			plane.members = append(plane.members, node)
		}
		if !etcdRole || node.HasRole("control-plane") || node.HasRole("controlplane") || node.HasRole("master") {
			plane.servers = append(plane.servers, node)
		}
	}
	if plane.members == nil {
		plane.members = plane.servers
	}
	return plane
}

func isEtcd(pod *cluster.Pod) bool {
	podLabels := pod.Shape.Object.Labels
	return pod.Shape.Mirror() && (podLabels["component"] == "etcd" || podLabels["app"] == "etcd" || podLabels["k8s-app"] == "etcd-manager-main")
}

// Without returns the quorum if some nodes were down as well.
func (p ControlPlane) Without(down []*cluster.Node) Quorum {
	up := func(nodes []*cluster.Node) int {
		count := 0
		for _, node := range nodes {
			if !node.Dead() && !node.Deleted && !slices.Contains(down, node) {
				count++
			}
		}
		return count
	}
	return Quorum{Members: len(p.members), Up: up(p.members), Servers: len(p.servers), ServersUp: up(p.servers)}
}
