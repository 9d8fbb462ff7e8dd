package plan

import (
	"strconv"
	"strings"

	"headroom/analyzer/internal/cluster"
	"headroom/analyzer/internal/disruption"
)

// Batch is new nodes that are modelled on one node, and named Prefix-1, Prefix-2 and so on.
type Batch struct {
	Like   *cluster.Node
	Count  int
	Prefix string
}

// Prefix starts the names of a node's copies.
func Prefix(like *cluster.Node, purpose string) string {
	const longest = 230
	return strings.TrimRight(like.Name[:min(len(like.Name), longest)], "-.") + "-" + purpose
}

// Add adds a batch as "headroom add-node" does, and does not undo that.
func (s *Search) Add(batch Batch) *Step {
	step := &Step{}
	s.take(step, s.settled(func() {
		for number := 1; len(step.Nodes) < batch.Count; number++ {
			if name := batch.Prefix + "-" + strconv.Itoa(number); s.cluster.Node(name) == nil {
				step.Nodes = append(step.Nodes, s.plane.AddNode(batch.Like, name, nil))
			}
		}
	}), func(*disruption.Fate) Kind { return None })
	return step
}
