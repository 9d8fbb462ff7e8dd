package analyzer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"headroom/analyzer/internal/cluster"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// noGroup names the group of the nodes that lack a label, as kubectl does.
const noGroup = "<none>"

const (
	rolePrefix       = "node-role.kubernetes.io/"
	controlPlaneRole = "control-plane"
)

// poolLabels name a node's pool, most specific first.
var poolLabels = []string{
	"karpenter.sh/nodepool",
	"karpenter.sh/provisioner-name",
	"eks.amazonaws.com/nodegroup",
	"alpha.eksctl.io/nodegroup-name",
	"cloud.google.com/gke-nodepool",
	"kubernetes.azure.com/agentpool",
	"agentpool",
	"hypershift.openshift.io/nodePool",
	"kops.k8s.io/instancegroup",
	"doks.digitalocean.com/node-pool",
	"worker.gardener.cloud/pool",
}

// poolOf is a node's pool by its provider's label, else its OpenShift machine config pool, else its role.
func poolOf(node *corev1.Node) string {
	for _, key := range poolLabels {
		if pool := node.Labels[key]; pool != "" {
			return pool
		}
	}
	return cmp.Or(configPoolOf(node), roleOf(node))
}

// configPoolOf is the machine config pool that a node's annotation names, as "rendered-POOL-HASH", or "".
func configPoolOf(node *corev1.Node) string {
	if config, ok := strings.CutPrefix(node.Annotations["machineconfiguration.openshift.io/currentConfig"], "rendered-"); ok {
		if end := strings.LastIndexByte(config, '-'); end > 0 {
			return config[:end]
		}
	}
	return ""
}

func zoneOf(node *corev1.Node) string {
	return cmp.Or(cluster.Zone(node), noGroup)
}

// roleOf joins a node's roles with commas, as kubectl does, but gives the control plane one name.
func roleOf(node *corev1.Node) string { return cmp.Or(strings.Join(rolesOf(node), ","), noGroup) }

func rolesOf(node *corev1.Node) []string {
	var roles []string
	for key, value := range node.Labels {
		role, ok := strings.CutPrefix(key, rolePrefix)
		if key == "kubernetes.io/role" {
			role, ok = value, true
		}
		if role == "master" || role == "controlplane" {
			role = controlPlaneRole
		}
		if ok && role != "" {
			roles = append(roles, role)
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}

// nodeGrouping returns what names a node's group, for "node", "pool", "zone", "role" or "label=KEY".
func nodeGrouping(by string) (func(*corev1.Node) string, error) {
	switch by {
	case "node":
		return func(node *corev1.Node) string { return node.Name }, nil
	case "pool":
		return poolOf, nil
	case "zone":
		return zoneOf, nil
	case "role":
		return roleOf, nil
	}
	key, ok := strings.CutPrefix(by, "label=")
	if !ok {
		return nil, fmt.Errorf("cannot group nodes by %q: choose node, pool, zone, role or label=KEY", by)
	}
	if len(validation.IsQualifiedName(key)) > 0 {
		return nil, fmt.Errorf("%q is not a label's key: write, for example, label=%s", key, corev1.LabelInstanceTypeStable)
	}
	return func(node *corev1.Node) string {
		if value, ok := node.Labels[key]; ok {
			return cmp.Or(value, `""`)
		}
		return noGroup
	}, nil
}
