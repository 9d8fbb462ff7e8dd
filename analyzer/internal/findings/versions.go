package findings

import (
	"fmt"
	"maps"
	"slices"

	"headroom/internal/english"

	"k8s.io/apimachinery/pkg/util/version"
)

// kubeletSkew has one finding for each minor version that differs from the control plane's.
func kubeletSkew(in *inspection) {
	controlPlane, err := version.ParseGeneric(in.cluster.Snapshot.Coverage().Kubernetes)
	if err != nil {
		return
	}
	current := int(controlPlane.Minor())
	byMinor := map[int][]string{}
	for _, node := range in.cluster.Nodes {
		if kubelet, err := version.ParseGeneric(node.Object.Status.NodeInfo.KubeletVersion); err == nil && kubelet.Major() == controlPlane.Major() {
			byMinor[int(kubelet.Minor())] = append(byMinor[int(kubelet.Minor())], node.Name)
		}
	}
	delete(byMinor, current)
	for _, minor := range slices.Sorted(maps.Keys(byMinor)) {
		nodes, behind := byMinor[minor], current-minor
		object := Object{Kind: "Kubelet", Name: fmt.Sprintf("v%d.%d", controlPlane.Major(), minor)}
		who := fmt.Sprintf("%s (%s) %s", english.Plural(len(nodes), "node"), english.Few(nodes), english.Agreeing(len(nodes), "is", "are"))
		if behind < 0 {
			in.report(object, 0, "%s ahead of the control plane's v%s, which Kubernetes does not support.", who, controlPlane).
				fix("Upgrade the control plane.")
			continue
		}
		// A kubelet may be three minor versions behind, or two if it is older than 1.25.
		allowed, consequence := 3, "which is supported"
		if minor < 25 {
			allowed = 2
		}
		if behind > allowed {
			consequence = "more than Kubernetes supports"
		} else if behind == allowed {
			consequence = "so the control plane cannot be upgraded again"
		}
		in.report(object, 0, "%s %s behind v%s, %s.", who, english.Plural(behind, "minor version"), controlPlane, consequence).
			fix("Upgrade or replace %s.", english.Agreeing(len(nodes), "the node", "those nodes")).lowerIf(behind < allowed, Info)
	}
}
