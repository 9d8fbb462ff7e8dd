package scheduler

import (
	"math/bits"

	"headroom/analyzer/internal/cluster"
)

// Contest is a number of pods that look for nodes at about the same time, in no fixed order.
type Contest struct {
	Pods int
	// Demand is their requests together.
	Demand cluster.Amounts
	// Close is set once a pod gets a node that the others, had they gone first, might have left it no room on.
	Close bool
}

// observe asks whether the other pods could fill every node that fits this one. To fill a node they must spend
// some share of their demand for one resource, and they have one whole to spend of each.
func (c *Contest) observe(p *candidate, feasible []*cluster.Node) {
	if c == nil || c.Close || len(feasible) >= c.Pods {
		return
	}
	var scarce uint64
	spent := 0.0
	for _, node := range feasible {
		cheapest := 1.0
		for i, need := range p.needs {
			spare, others := node.Free(need.resource)-need.amount, c.Demand.Of(need.resource)-need.amount
			if spare < others {
				cheapest, scarce = min(cheapest, float64(spare)/float64(others)), scarce|1<<min(i, 63)
			}
		}
		if cheapest == 1 {
			return
		}
		spent += cheapest
	}
	c.Close = spent < float64(bits.OnesCount64(scarce))
}
