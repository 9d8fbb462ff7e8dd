package control

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"headroom/analyzer/internal/cluster"
)

// keepInjected gives a new pod whatever a running one has beyond its own template, since the webhook
// that put it there will do so again.
func (a *admitter) keepInjected(pod *corev1.Pod, revision *cluster.Revision, model *cluster.Pod) {
	origin := templateOf(model.Revision)
	if origin == nil {
		return
	}
	running, written, spec := model.Shape.Object.Spec.DeepCopy(), &origin.Spec, &pod.Spec
	containerName := func(container corev1.Container) string { return container.Name }
	spec.Containers = withInjected(spec.Containers, running.Containers, written.Containers, containerName)
	spec.InitContainers = withInjected(spec.InitContainers, running.InitContainers, written.InitContainers, containerName)
	spec.Volumes = withInjected(spec.Volumes, running.Volumes, written.Volumes, func(volume corev1.Volume) string { return volume.Name })
	spec.Tolerations = withInjected(spec.Tolerations, running.Tolerations, written.Tolerations, func(t corev1.Toleration) string {
		return t.Key + "=" + t.Value + ":" + string(t.Effect)
	})
	pod.Labels = withInjectedKeys(pod.Labels, model.Shape.Object.Labels, origin.Labels)
	spec.NodeSelector = withInjectedKeys(spec.NodeSelector, a.ownSelector(model), written.NodeSelector)
	if written.Affinity == nil {
		spec.Affinity = cmp.Or(spec.Affinity, running.Affinity)
	}
	if len(written.TopologySpreadConstraints)+len(spec.TopologySpreadConstraints) == 0 {
		spec.TopologySpreadConstraints = running.TopologySpreadConstraints
	}
	if spec.SchedulerName == written.SchedulerName {
		spec.SchedulerName = running.SchedulerName
	}
	if written.RuntimeClassName == nil {
		spec.RuntimeClassName = cmp.Or(spec.RuntimeClassName, running.RuntimeClassName)
	}
	if model.Revision == revision && !model.Record.Edited && !predatesTemplate(model) {
		eachNamesake(spec, running, keepRaised)
	}
}

// withInjected adds the running entries that were never written, each as near its running place as may be.
func withInjected[T any](wanted, running, written []T, name func(T) string) []T {
	for at, entry := range running {
		same := func(other T) bool { return name(other) == name(entry) }
		if !slices.ContainsFunc(written, same) && !slices.ContainsFunc(wanted, same) {
			wanted = slices.Insert(wanted, min(at, len(wanted)), entry)
		}
	}
	return wanted
}

func withInjectedKeys(wanted, running, written map[string]string) map[string]string {
	for key, value := range running {
		_, wasWritten := written[key]
		if _, isWanted := wanted[key]; !wasWritten && !isWanted {
			if wanted == nil {
				wanted = map[string]string{}
			}
			wanted[key] = value
		}
	}
	return wanted
}

// predatesTemplate reports whether a StatefulSet's or DaemonSet's pod may come from an older template than the one shown.
func predatesTemplate(pod *cluster.Pod) bool {
	switch owner := pod.Workload().Object.(type) {
	case *appsv1.StatefulSet:
		hash := pod.Shape.Object.Labels[appsv1.StatefulSetRevisionLabel]
		return hash != "" && owner.Status.UpdateRevision != "" && hash != owner.Status.UpdateRevision
	case *appsv1.DaemonSet:
		return owner.Status.UpdatedNumberScheduled < owner.Status.CurrentNumberScheduled
	}
	return false
}

func eachNamesake(spec, running *corev1.PodSpec, visit func(wanted, running *corev1.ResourceRequirements)) {
	for container := range cluster.Containers(spec) {
		for other := range cluster.Containers(running) {
			if other.Name == container.Name {
				visit(&container.Resources, &other.Resources)
			}
		}
	}
}

// keepRaised keeps a request that a webhook, such as a vertical autoscaler's, set above the template's.
func keepRaised(wanted, running *corev1.ResourceRequirements) {
	for name, written := range wanted.Requests {
		if raised := running.Requests[name]; raised.Cmp(written) > 0 {
			wanted.Requests[name] = raised
			if limit, limited := running.Limits[name]; limited && wanted.Limits != nil {
				wanted.Limits[name] = limit
			} else {
				delete(wanted.Limits, name)
			}
		}
	}
}

// fillUnstated takes from a running pod what admission gave it, where the snapshot cannot show admission doing so again.
func (a *admitter) fillUnstated(spec *corev1.PodSpec, model *cluster.Pod) {
	c, running := a.cluster, &model.Shape.Object.Spec
	sameClass := spec.PriorityClassName == running.PriorityClassName || spec.PriorityClassName == ""
	if sameClass && !c.PriorityClasses.Held("") && c.PriorityClasses.Get("", spec.PriorityClassName) == nil {
		spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = running.PriorityClassName, running.Priority, running.PreemptionPolicy
	}
	if spec.RuntimeClassName != nil && spec.Overhead == nil && !c.RuntimeClasses.Held("") {
		spec.Overhead = running.Overhead
	}
	if c.LimitRanges.Edits > 0 || model.Record.Edited && c.LimitRanges.Held(model.Shape.Namespace) || predatesTemplate(model) {
		return
	}
	origin := templateOf(model.Revision)
	if origin == nil {
		return
	}
	// Only what the running pod's own template left out was filled in for it.
	filled := running.DeepCopy()
	eachNamesake(filled, &origin.Spec, func(filled, written *corev1.ResourceRequirements) {
		for name := range written.Requests {
			delete(filled.Requests, name)
		}
		for name := range written.Limits {
			delete(filled.Requests, name)
			delete(filled.Limits, name)
		}
	})
	eachNamesake(spec, filled, func(wanted, filled *corev1.ResourceRequirements) {
		wanted.Requests, wanted.Limits = withMissing(wanted.Requests, filled.Requests), withMissing(wanted.Limits, filled.Limits)
	})
}

func withMissing(list, from corev1.ResourceList) corev1.ResourceList {
	for name, quantity := range from {
		if _, stated := list[name]; !stated {
			if list == nil {
				list = corev1.ResourceList{}
			}
			list[name] = quantity
		}
	}
	return list
}
