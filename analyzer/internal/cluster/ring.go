package cluster

import corev1 "k8s.io/api/core/v1"

// acrossZones takes one node from each zone in turn, as the scheduler lists them,
// so that the share of a large cluster that it searches spans every zone.
func acrossZones(nodes []*Node) []*Node {
	type zone struct{ region, name string }
	places := map[zone]int{}
	var zones [][]*Node
	for _, node := range nodes {
		key := zone{node.Object.Labels[corev1.LabelTopologyRegion], node.Object.Labels[corev1.LabelTopologyZone]}
		if _, known := places[key]; !known {
			places[key], zones = len(zones), append(zones, nil)
		}
		zones[places[key]] = append(zones[places[key]], node)
	}
	ring := make([]*Node, 0, len(nodes))
	for len(zones) > 0 {
		left := zones[:0]
		for _, inZone := range zones {
			if ring = append(ring, inZone[0]); len(inZone) > 1 {
				left = append(left, inZone[1:])
			}
		}
		zones = left
	}
	return ring
}
