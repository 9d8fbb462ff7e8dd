package conformance

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var tiers = []string{"front", "back", "data"}

func (g *generator) namespace() string {
	return pick(g, plainNamespace, plainNamespace, plainNamespace, plainNamespace, limitedNamespace, meteredNamespace, pinnedNamespace)
}

// template makes a valid pod template labelled app=name.
func (g *generator) template(app string) corev1.PodTemplateSpec {
	spec := corev1.PodSpec{Containers: []corev1.Container{g.container("app")}}
	if g.chance(20) {
		spec.Containers = append(spec.Containers, g.container("helper"))
	}
	for i := 0; i < 3 && g.oddly(25); i++ {
		container := g.container(fmt.Sprint("init", i))
		if g.chance(50) {
			container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = append(spec.InitContainers, container)
	}
	if g.minor >= 34 && g.oddly(6) {
		spec.Resources = pick(g,
			&corev1.ResourceRequirements{Requests: amounts("cpu", "1500m")},
			&corev1.ResourceRequirements{Limits: amounts("cpu", "3", "memory", "5Gi")})
	}
	if g.oddly(5) {
		spec.HostNetwork = true
		spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: pick[int32](g, 8080, 9100)}}
	}
	if g.oddly(5) {
		spec.RuntimeClassName = new("sandbox")
	}
	if g.oddly(20) {
		spec.PriorityClassName = pick(g, "medium", "high", "patient")
	}
	if g.chance(15) {
		spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}
	g.constrainNodes(&spec)
	g.constrainNeighbours(&spec, app)
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app, "tier": pick(g, tiers...)}}, Spec: spec}
}

func (g *generator) container(name string) corev1.Container {
	container := corev1.Container{Name: name, Image: pick(g, images...)}
	size := amounts("cpu", pick(g, "50m", "100m", "250m", "0.3", "500m"), "memory", pick(g, "128Mi", "200M", "512Mi", "1e9"))
	switch asksNothing := g.oddly(10); {
	case asksNothing:
	case g.oddly(10):
		container.Resources.Requests = pick(g, amounts("cpu", "0"), amounts("memory", "700Mi"), amounts("cpu", "608u", "ephemeral-storage", "8Gi"))
	case g.chance(25):
		container.Resources.Limits = size
	default:
		container.Resources.Requests = size
	}
	if g.oddly(4) {
		container.Resources.Limits = amounts(gpu, "1")
	}
	if g.oddly(7) {
		container.Ports = []corev1.ContainerPort{{
			ContainerPort: 80, HostPort: pick[int32](g, 8080, 9100),
			Protocol: pick(g, "", "", corev1.ProtocolUDP), HostIP: pick(g, "", "", "192.0.2.1", "192.0.2.2"),
		}}
	}
	return container
}

func (g *generator) constrainNodes(spec *corev1.PodSpec) {
	if g.oddly(15) {
		spec.NodeSelector = pick(g, map[string]string{"disk": "ssd"}, map[string]string{"pool": pick(g, pools...)})
	}
	for _, taint := range taints {
		if g.oddly(25) {
			spec.Tolerations = append(spec.Tolerations, pick(g,
				corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists},
				corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect},
				corev1.Toleration{Key: taint.Key, Value: "other"}))
		}
	}
	affinity := &corev1.NodeAffinity{}
	if g.oddly(18) {
		terms := []corev1.NodeSelectorTerm{g.nodeTerm()}
		if g.chance(30) {
			terms = append(terms, g.nodeTerm())
		}
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: terms}
	}
	for i := 0; i < 2 && g.chance(20); i++ {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = append(affinity.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.PreferredSchedulingTerm{Weight: g.weight(), Preference: g.nodeTerm()})
	}
	if affinity.Size() > 0 {
		spec.Affinity = &corev1.Affinity{NodeAffinity: affinity}
	}
}

func (g *generator) weight() int32 { return 1 + g.Int32N(100) }

func (g *generator) nodeTerm() corev1.NodeSelectorTerm {
	if g.chance(12) {
		return corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
			{Key: "metadata.name", Operator: pick(g, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: []string{pick(g, g.nodes...)}},
		}}
	}
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{pick(g,
		corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: zones[g.IntN(2):][:2]},
		corev1.NodeSelectorRequirement{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpNotIn, Values: []string{pick(g, zones...)}},
		corev1.NodeSelectorRequirement{Key: "disk", Operator: pick(g, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)},
		corev1.NodeSelectorRequirement{Key: "generation", Operator: pick(g, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt), Values: []string{"3"}},
	)}}
}

func (g *generator) constrainNeighbours(spec *corev1.PodSpec, app string) {
	var near corev1.PodAffinity
	var apart corev1.PodAntiAffinity
	if g.oddly(8) {
		near.RequiredDuringSchedulingIgnoredDuringExecution = []corev1.PodAffinityTerm{g.podTerm(app)}
	}
	if g.oddly(18) {
		apart.RequiredDuringSchedulingIgnoredDuringExecution = []corev1.PodAffinityTerm{g.podTerm(app)}
	}
	if g.chance(12) {
		near.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.WeightedPodAffinityTerm{{Weight: g.weight(), PodAffinityTerm: g.podTerm(app)}}
	}
	if g.chance(20) {
		apart.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.WeightedPodAffinityTerm{{Weight: g.weight(), PodAffinityTerm: g.podTerm(app)}}
	}
	if near.Size()+apart.Size() > 0 {
		if spec.Affinity == nil {
			spec.Affinity = &corev1.Affinity{}
		}
		spec.Affinity.PodAffinity, spec.Affinity.PodAntiAffinity = &near, &apart
	}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelHostname} {
		if g.chance(18) {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, g.spread(app, key))
		}
	}
}

// neighbours selects the pod's own replicas, or now and then a whole tier.
func (g *generator) neighbours(app string) *metav1.LabelSelector {
	if g.oddly(30) {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "tier", Operator: metav1.LabelSelectorOpIn, Values: []string{pick(g, tiers...)}},
		}}
	}
	return selectApp(app)
}

func selectApp(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func (g *generator) podTerm(app string) corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{LabelSelector: g.neighbours(app), TopologyKey: pick(g, corev1.LabelHostname, corev1.LabelHostname, corev1.LabelTopologyZone)}
	switch {
	case g.oddly(10):
		term.Namespaces = []string{plainNamespace, limitedNamespace}
	case g.oddly(15):
		term.NamespaceSelector = pick(g, &metav1.LabelSelector{}, &metav1.LabelSelector{MatchLabels: map[string]string{"team": "red"}})
	case g.minor >= 31 && term.LabelSelector.MatchLabels != nil && g.oddly(15):
		term.MatchLabelKeys = []string{pick(g, "tier", "pod-template-hash")}
	}
	return term
}

func (g *generator) spread(app, key string) corev1.TopologySpreadConstraint {
	constraint := corev1.TopologySpreadConstraint{
		TopologyKey: key, MaxSkew: pick[int32](g, 1, 1, 2), LabelSelector: g.neighbours(app), WhenUnsatisfiable: corev1.ScheduleAnyway,
	}
	if g.oddly(60) {
		constraint.WhenUnsatisfiable = corev1.DoNotSchedule
		if g.chance(15) {
			constraint.MinDomains = new(pick[int32](g, 2, 4))
		}
	}
	if g.chance(30) {
		constraint.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
	}
	if g.chance(15) {
		constraint.NodeAffinityPolicy = new(corev1.NodeInclusionPolicyIgnore)
	}
	if constraint.LabelSelector.MatchLabels != nil && g.chance(20) {
		constraint.MatchLabelKeys = []string{pick(g, "tier", "pod-template-hash")}
	}
	return constraint
}

// probePod makes a pod that often shares an existing workload's labels, and is sometimes too large or invalid.
func (g *generator) probePod() *corev1.Pod {
	name, namespace := g.name("probe"), g.namespace()
	app := name
	if g.chance(50) {
		sibling := pick(g, g.workloads...)
		app, namespace = sibling.name, sibling.namespace
	}
	template := g.template(app)
	spec, resources := &template.Spec, &template.Spec.Containers[0].Resources
	if g.chance(20) {
		*resources = corev1.ResourceRequirements{Requests: amounts("cpu", pick(g, "1", "2", "3500m", "9"), "memory", pick(g, "1Gi", "3Gi", "12Gi"))}
	}
	if g.chance(5) {
		spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	if claims := g.claims[namespace]; len(claims) > 0 && g.chance(12) {
		mountClaim(spec, pick(g, append(claims, "absent")...))
	}
	if g.chance(4) {
		pick(g,
			func() { resources.Requests, resources.Limits = amounts("memory", "2Gi"), amounts("memory", "1Gi") },
			func() { resources.Requests, resources.Limits = amounts(gpu, "1"), nil },
			func() { resources.Requests, resources.Limits = amounts(gpu, "1"), amounts(gpu, "2") },
			func() { resources.Requests, resources.Limits = amounts("gpu", "1"), nil },
			func() { spec.PriorityClassName = "absent" },
			func() { spec.RuntimeClassName = new("absent") },
			func() { spec.Tolerations = []corev1.Toleration{{Key: "spot", Effect: "NoScheduling"}} },
			func() { spec.Tolerations = []corev1.Toleration{{Value: "true"}} },
		)()
	}
	return named(&corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: *spec}, "v1", "Pod", namespace, name)
}
