package kubectl

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"headroom/analyzer/internal/cluster"
)

// cannotTell leaves the step unverified, and says why.
func (r *run) cannotTell(o *object, format string, args ...any) {
	r.doubt(cluster.UnknownEffect, o.kind.singular()+"/"+o.name)
	r.notef(format, args...)
}

// checkCountQuotas doubts a new object that a quota counts: only pods and claims are charged to quotas here.
func (r *run) checkCountQuotas(o *object) {
	if o.namespace == "" || o.kind == claims {
		return
	}
	for _, quota := range r.cluster.Quotas.In(o.namespace) {
		for name := range quota.Spec.Hard {
			if strings.TrimPrefix(string(name), "count/") == o.kind.plural() {
				r.cannotTell(o, "The quota %s limits %s, and only pods and claims are checked against quotas.", quota.Name, o.kind.plural())
			}
		}
	}
}

const (
	enforcedSecurity   = "pod-security.kubernetes.io/enforce"
	pluginNodeSelector = "scheduler.alpha.kubernetes.io/node-selector"
)

// checkNamespacePolicy speaks of the admission settings that a snapshot cannot confirm.
func (r *run) checkNamespacePolicy(old metav1.Object, changed *corev1.Namespace) {
	if level := changed.Labels[enforcedSecurity]; level != old.GetLabels()[enforcedSecurity] && level != "" && level != "privileged" {
		r.cannotTell(&object{kind: namespaces, name: changed.Name},
			"Snapshots keep no security contexts, so they cannot show which pods the %s level would refuse.", level)
	}
	if selector := changed.Annotations[pluginNodeSelector]; selector != "" && selector != old.GetAnnotations()[pluginNodeSelector] {
		r.notef("This takes the API server to run the PodNodeSelector admission plugin, which is off by default.")
	}
}

func (r *run) checkNodeChange(old, changed *corev1.Node) {
	if !maps.Equal(old.Labels, changed.Labels) && !daemonSets.shelf.complete(r.cluster, "") {
		r.doubt(cluster.MissingObjects, daemonSets.plural())
		r.notef("The snapshot lacks DaemonSets, which may start or stop pods when a node's labels change.")
	}
	const desiredConfig = "machineconfiguration.openshift.io/desiredConfig"
	if old.Annotations[desiredConfig] != changed.Annotations[desiredConfig] {
		r.cannotTell(&object{kind: nodes, name: old.Name}, "A new desiredConfig may have the machine config operator drain and reboot the node.")
	}
}
