package control

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"headroom/analyzer/internal/cluster"
)

// keepInjected gives a new pod whatever a running one has beyond its own template, since the webhook
// that put it there will do so again. The two pods share those parts.
func (a *admitter) keepInjected(pod *corev1.Pod, revision *cluster.Revision, model *cluster.Pod) {
	origin := templateOf(model.Revision)
	if origin == nil {
		return
	}
	running, written, spec := &model.Shape.Object.Spec, &origin.Spec, &pod.Spec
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
		for container := range cluster.Containers(spec) {
			if ran := cluster.ContainerNamed(running, container.Name); ran != nil {
				keepRaised(&container.Resources, &ran.Resources)
			}
		}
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
	for container := range cluster.Containers(spec) {
		if ran := cluster.ContainerNamed(running, container.Name); ran != nil {
			var written corev1.ResourceRequirements
			if own := cluster.ContainerNamed(&origin.Spec, container.Name); own != nil {
				written = own.Resources
			}
			wanted := &container.Resources
			wanted.Requests = withMissing(wanted.Requests, ran.Resources.Requests, written.Requests, written.Limits)
			wanted.Limits = withMissing(wanted.Limits, ran.Resources.Limits, written.Limits)
		}
	}
}

// withMissing adds the entries that neither the list nor any of the written ones names.
func withMissing(list, from corev1.ResourceList, written ...corev1.ResourceList) corev1.ResourceList {
	for name, quantity := range from {
		states := func(other corev1.ResourceList) bool { _, stated := other[name]; return stated }
		if !states(list) && !slices.ContainsFunc(written, states) {
			if list == nil {
				list = corev1.ResourceList{}
			}
			list[name] = quantity
		}
	}
	return list
}
