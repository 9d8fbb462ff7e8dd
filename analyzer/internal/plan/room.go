package plan

import (
	"slices"

	"headroom/analyzer/internal/cluster"
	"headroom/analyzer/internal/disruption"
)

// usable is a node's allocatable amounts, less what its DaemonSet and static pods take.
func usable(node *cluster.Node) cluster.Amounts {
	amounts := slices.Clone(node.Allocatable)
	for _, pod := range node.Pods {
		if staysPut(pod) {
			amounts.Add(pod.Shape.Requests, -1)
		}
	}
	return amounts
}

// weight makes one number of cpu and memory: a core weighs as much as 4 GiB.
func weight(a cluster.Amounts) float64 {
	return float64(a.Of(cluster.CPU)) + float64(a.Of(cluster.Memory))/(4<<20)
}

// spareRoom is what the schedulable nodes have free in sum.
type spareRoom struct{ free cluster.Amounts }

func (s *Search) spareRoom() *spareRoom {
	room := &spareRoom{}
	for _, node := range s.cluster.Nodes {
		if node.Schedulable() {
			room.free.Add(node.Allocatable, 1)
			room.free.Add(node.Requested, -1)
		}
	}
	return room
}

// take takes a node out of service, unless the rest could not then hold its pods even in sum.
func (r *spareRoom) take(node *cluster.Node) bool {
	if !node.Schedulable() {
		return true
	}
	amounts := usable(node)
	for _, resource := range []cluster.Resource{cluster.CPU, cluster.Memory, cluster.PodSlots} {
		if amounts.Of(resource) > r.free.Of(resource) {
			return false
		}
	}
	r.free.Add(amounts, -1)
	return true
}

// refusesNow reports whether the eviction API would refuse one of the node's pods, or the node cannot stop them.
func (s *Search) refusesNow(node *cluster.Node) bool {
	return node.Dead() || slices.ContainsFunc(node.Pods, func(pod *cluster.Pod) bool {
		if staysPut(pod) {
			return false
		}
		denial, _ := disruption.Deny(s.cluster, pod)
		return denial != nil
	})
}
