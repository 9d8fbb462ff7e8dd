package analyzer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"headroom/analyzer/internal/cluster"
)

// chosenNodes returns the nodes given by name, in that order, or else by label selector.
func chosenNodes(c *cluster.Cluster, names []string, selector string) ([]*cluster.Node, error) {
	switch {
	case len(names) > 0 && selector != "":
		return nil, errors.New("give nodes by --node or by -l, not both")
	case len(names) == 0 && selector == "":
		return nil, errors.New("no node is chosen: pass --node NAME or -l SELECTOR, or --each node to try every one")
	case len(names) == 0:
		nodes, err := nodesMatching(c, selector)
		return slices.Clone(nodes), err
	}
	var nodes []*cluster.Node
	for _, name := range names {
		node, err := nodeNamed(c, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	return nodes, nil
}

// nodeNamed accepts "NAME" and "node/NAME".
func nodeNamed(c *cluster.Cluster, name string) (*cluster.Node, error) {
	name = strings.TrimSpace(name[strings.IndexByte(name, '/')+1:])
	if node := c.Node(name); node != nil {
		return node, nil
	}
	return nil, fmt.Errorf("the snapshot has no node %q%s", name, suggestion(name, nodeNames(c.Nodes)))
}

func nodeNames(nodes []*cluster.Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	return names
}

// kindsBySpelling has the singular and short names that kubectl accepts for pods and workloads.
var kindsBySpelling = map[string]string{
	"pod": "Pod", "po": "Pod", "deployment": "Deployment", "deploy": "Deployment", "replicaset": "ReplicaSet", "rs": "ReplicaSet",
	"statefulset": "StatefulSet", "sts": "StatefulSet", "daemonset": "DaemonSet", "ds": "DaemonSet", "job": "Job",
	"cronjob": "CronJob", "cj": "CronJob", "replicationcontroller": "ReplicationController", "rc": "ReplicationController",
}

// workloadNamed finds "NAMESPACE/KIND/NAME", or "KIND/NAME" in a namespace. A pod or a ReplicaSet stands for its workload.
func workloadNamed(c *cluster.Cluster, reference, namespace string) (*cluster.Workload, error) {
	parts := strings.Split(reference, "/")
	if len(parts) == 2 {
		for _, w := range c.Workloads {
			if w.Namespace == parts[0] && w.Name == parts[1] && kindsBySpelling[parts[0]] == "" {
				return nil, fmt.Errorf("%q lacks a kind: did you mean %q?", reference, strings.ToLower(w.Key()))
			}
		}
		parts = append([]string{namespace}, parts...)
	}
	if len(parts) != 3 {
		return nil, fmt.Errorf("%q is not NAMESPACE/KIND/NAME, such as shop/deployment/web", reference)
	}
	spelling, _, _ := strings.Cut(strings.ToLower(parts[1]), ".")
	kind := kindsBySpelling[spelling]
	if kind == "" {
		kind = kindsBySpelling[strings.TrimSuffix(spelling, "s")]
	}
	if pod := c.Pod(parts[0], parts[2]); pod != nil && kind == "Pod" {
		return pod.Workload(), nil
	}
	var known []string
	for _, w := range c.Workloads {
		if w.Deleted {
			continue
		}
		named := w.Name == parts[2] && (w.Kind == kind || strings.EqualFold(w.Kind, spelling)) ||
			kind == "ReplicaSet" && slices.ContainsFunc(w.Revisions, func(r *cluster.Revision) bool { return r.Name == parts[2] })
		if named && w.Namespace == parts[0] {
			return w, nil
		}
		known = append(known, strings.ToLower(w.Key()))
	}
	wanted := strings.Join(parts, "/")
	return nil, fmt.Errorf("the snapshot has no %s%s", wanted, suggestion(wanted, known))
}
