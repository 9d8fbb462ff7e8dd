package cluster

// Opening is a node that may have become fit for a waiting pod.
type Opening struct {
	Node *Node
	// RunStart is the place of the first in a run of openings of this node. A drain makes one for each pod.
	RunStart int
}

func (c *Cluster) noteOpening(node *Node) {
	opening := Opening{Node: node, RunStart: len(c.Openings)}
	if last := len(c.Openings) - 1; last >= 0 && c.Openings[last].Node == node {
		opening = c.Openings[last]
	}
	Append(c, &c.Openings, opening)
}
