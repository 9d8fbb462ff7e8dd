package cluster

import "strings"

// operatorControl says what well-known operators do with the pods that they own, by "group/Kind".
// Any other operator is assumed to recreate its pods, and the answer says so.
var operatorControl = map[string]Control{
	"operators.coreos.com/CatalogSource": Recreated,
	"core.strimzi.io/StrimziPodSet":      Recreated,
	"longhorn.io/ShareManager":           Recreated,
	"longhorn.io/InstanceManager":        NodeBound,
	"longhorn.io/BackingImageManager":    NodeBound,
	"apps.kruise.io/CloneSet":            Replicated,
}

// ownerlessControl recognises the pods that have no controller reference and are managed all the same.
func ownerlessControl(shape *Shape, name string) Control {
	podLabels := shape.Object.Labels
	openShift := strings.HasPrefix(shape.Namespace, "openshift-")
	switch {
	case shape.Mirror():
		return Static
	case openShift && podLabels["app"] == "guard" && strings.Contains(name, "-guard-"):
		return NodeBound
	case openShift && (podLabels["app"] == "installer" || podLabels["app"] == "pruner"):
		return Transient
	case podLabels["olm.catalogSource"] != "":
		// Older OLM releases own these pods without marking the reference as the controller.
		return Recreated
	}
	return Unmanaged
}

// LonghornManager reports whether the pod is a Longhorn instance manager. Longhorn holds its budget at zero,
// and deletes that budget once the node is cordoned and its volumes have healthy replicas elsewhere.
func (s *Shape) LonghornManager() bool {
	return s.Object.Labels["longhorn.io/component"] == "instance-manager"
}
