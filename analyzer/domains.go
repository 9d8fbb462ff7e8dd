package analyzer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"headroom/analyzer/internal/cluster"
)

// domain is nodes that go together in one scenario. It holds names, so that any session of a sweep can look them up.
type domain struct {
	// by is "node", "zone", "pool", "role" or "label=KEY".
	by, name string
	nodes    []string
}

// domainsOf groups nodes, in name order. Nodes without the zone or label have nothing in common, and are left out.
func domainsOf(nodes []*cluster.Node, by string) ([]domain, error) {
	groupOf, err := nodeGrouping(by)
	if err != nil {
		return nil, err
	}
	members := map[string][]string{}
	for _, node := range nodes {
		if name := groupOf(node.Object); name != noGroup || by == "pool" || by == "role" {
			members[name] = append(members[name], node.Name)
		}
	}
	if len(members) == 0 && len(nodes) > 0 {
		return nil, fmt.Errorf("no node has a %s label: choose node, or a label that the nodes have", strings.TrimPrefix(by, "label="))
	}
	var domains []domain
	for _, name := range slices.Sorted(maps.Keys(members)) {
		domains = append(domains, domain{by, name, members[name]})
	}
	return domains, nil
}

func (d *domain) in(c *cluster.Cluster) []*cluster.Node {
	nodes := make([]*cluster.Node, len(d.nodes))
	for i, name := range d.nodes {
		nodes[i] = c.Node(name)
	}
	return nodes
}
