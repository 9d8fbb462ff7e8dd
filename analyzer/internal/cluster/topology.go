package cluster

// NoDomain is the domain of a node that lacks a topology's label.
const NoDomain = -1

// Topology numbers the values of one node label.
type Topology struct {
	Key     string
	numbers map[string]int32
	// byLabelsID holds the domain plus two, so that zero means not yet looked up.
	byLabelsID []int32
}

// Topology returns the domains of a label key.
func (c *Cluster) Topology(key string) *Topology {
	topology := c.topologies[key]
	if topology == nil {
		topology = &Topology{Key: key, numbers: map[string]int32{}}
		c.topologies[key] = topology
	}
	return topology
}

// Domain returns the number of the node's value for the label, or NoDomain.
func (t *Topology) Domain(node *Node) int32 {
	if int(node.LabelsID) < len(t.byLabelsID) && t.byLabelsID[node.LabelsID] != 0 {
		return t.byLabelsID[node.LabelsID] - 2
	}
	return t.lookUp(node)
}

func (t *Topology) lookUp(node *Node) int32 {
	domain := int32(NoDomain)
	if value, found := node.Object.Labels[t.Key]; found {
		if domain, found = t.numbers[value]; !found {
			domain = int32(len(t.numbers))
			t.numbers[value] = domain
		}
	}
	for len(t.byLabelsID) <= int(node.LabelsID) {
		t.byLabelsID = append(t.byLabelsID, 0)
	}
	t.byLabelsID[node.LabelsID] = domain + 2
	return domain
}

// Memo remembers a small fact for each LabelsID or each TaintsID. Such a fact never goes stale.
type Memo struct {
	compute func(*Node) int32
	// values holds the fact plus one, so that zero means not yet computed.
	values []int32
}

// NewMemo returns a memo of a fact that is never negative.
func NewMemo(compute func(*Node) int32) *Memo { return &Memo{compute: compute} }

// At returns the fact for a node, given the ID that it depends on.
func (m *Memo) At(id int32, node *Node) int32 {
	if int(id) < len(m.values) && m.values[id] != 0 {
		return m.values[id] - 1
	}
	return m.fill(id, node)
}

func (m *Memo) fill(id int32, node *Node) int32 {
	if missing := int(id) + 1 - len(m.values); missing > 0 {
		m.values = append(m.values, make([]int32, missing)...)
	}
	value := m.compute(node)
	m.values[id] = value + 1
	return value
}
