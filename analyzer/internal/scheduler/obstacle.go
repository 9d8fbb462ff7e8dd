package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"headroom/analyzer/internal/cluster"
)

// The reasons that a change to a node or to the pod's own rules can lift.
const (
	ByCordon       = Stops(reasonCordoned)
	ByTaint        = Stops(reasonTaint)
	BySelector     = Stops(reasonSelector)
	ByPort         = Stops(reasonNoFreePorts)
	BySpread       = Stops(reasonSpread)
	BySpreadLabel  = Stops(reasonSpreadLabel)
	ByAffinity     = Stops(reasonPodAffinity)
	ByAntiAffinity = Stops(reasonPodAntiAffinity)
	ByOthers       = Stops(reasonRepelled)
)

// Obstacle is one reason why a node is rejected, with the facts behind it.
type Obstacle struct {
	Stop Stops
	Rule Rule
	// Reason is in the scheduler's words. Detail follows the node's name in a sentence;
	// it is empty for a lack of room, which Free measures.
	Reason, Detail string
	Free           int64
}

// Obstacles words each of a node's stops, in the scheduler's order.
func (d *Diagnosis) Obstacles(entry NodeDiagnosis) []Obstacle {
	p, node := d.candidate, entry.Node
	if len(node.Nominees) > 0 {
		t := p.tryWithNominees(node)
		defer t.end()
		node = &t.node
	}
	var obstacles []Obstacle
	for _, filter := range p.filters {
		for left := filter.check(p, node) & rejection(entry.Stops); left != 0; left &= left - 1 {
			reason := left & -left
			obstacle := Obstacle{Stop: Stops(reason), Rule: filter.rule, Reason: strings.Join(p.describe(reason, node), ", "), Detail: p.detail(reason, node)}
			if obstacle.Stop&ForRoom != 0 {
				obstacle.Free = node.Free(d.Lacking(obstacle.Stop))
			}
			obstacles = append(obstacles, obstacle)
		}
	}
	return obstacles
}

func (p *candidate) detail(reason rejection, node *cluster.Node) string {
	switch reason {
	case reasonCordoned:
		return "is cordoned"
	case reasonTaint:
		var taints []string
		for _, taint := range Repelling(p.spec, node.Object) {
			taints = append(taints, taint.ToString())
		}
		return "is tainted " + strings.Join(taints, " and ")
	case reasonSelector:
		return p.selectorDetail(node)
	case reasonNoFreePorts:
		return p.portDetail(node)
	case reasonClaimInUse:
		return "cannot have the ReadWriteOncePod claim that " + p.volumes.rivals[0].Key() + " holds"
	case reasonDiskInUse:
		return "runs a pod that uses the same disk"
	case reasonFeatures:
		return "does not declare a feature that the pod uses"
	case reasonVolumeAffinity, reasonVolumeZone:
		return p.boundVolumeDetail(reason, node)
	case reasonNoVolume, reasonNoStorage:
		var claims []string
		for _, waiting := range p.volumes.waiting {
			claims = append(claims, fmt.Sprintf("%s (%s of class %s)", waiting.claim.Name, requestedStorage(waiting.claim), ClassOf(waiting.claim)))
		}
		return "can get no volume for claim " + strings.Join(claims, " and ")
	case reasonVolumeCount:
		return p.attachDetail(node)
	case reasonSpread, reasonSpreadLabel:
		return p.spreadDetail(node)
	case reasonPodAffinity, reasonPodAntiAffinity, reasonRepelled:
		return p.affinityDetail(reason, node)
	}
	return ""
}

// Repelling returns the taints that keep a pod off a node. A cordon's is left out.
func Repelling(spec *corev1.PodSpec, node *corev1.Node) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool {
		return !cluster.Repels(taint) || Tolerates(spec.Tolerations, &taint) || node.Spec.Unschedulable && taint.MatchTaint(&CordonTaint)
	})
}

// Unmet returns the requirements that a node fails: the node selector's, then those of the nearest affinity term.
// It is false where the pod asks for other nodes by name.
func Unmet(spec *corev1.PodSpec, node *corev1.Node) ([]corev1.NodeSelectorRequirement, bool) {
	var unmet, nearest []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		if value, found := node.Labels[key]; !found || value != spec.NodeSelector[key] {
			unmet = append(unmet, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{spec.NodeSelector[key]}})
		}
	}
	required := cluster.RequiredNodes(spec)
	if required == nil {
		return unmet, true
	}
	found := false
	for _, term := range required.NodeSelectorTerms {
		if len(term.MatchFields) > 0 && !matchesTerm(corev1.NodeSelectorTerm{MatchFields: term.MatchFields}, node) ||
			len(term.MatchFields)+len(term.MatchExpressions) == 0 {
			continue
		}
		failed := slices.DeleteFunc(slices.Clone(term.MatchExpressions), func(r corev1.NodeSelectorRequirement) bool {
			return matchesTerm(corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{r}}, node)
		})
		if !found || len(failed) < len(nearest) {
			nearest, found = failed, true
		}
	}
	return append(unmet, nearest...), found
}

func matchesTerm(term corev1.NodeSelectorTerm, node *corev1.Node) bool {
	return Selects(&corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
	}}}, node)
}

func (p *candidate) selectorDetail(node *cluster.Node) string {
	unmet, byLabel := Unmet(p.spec, node.Object)
	if !byLabel || len(unmet) == 0 {
		return "is not a node that the pod names"
	}
	return "does not match " + requirementsText(unmet)
}

// requirementsText follows the syntax of kubectl's selectors.
func requirementsText(requirements []corev1.NodeSelectorRequirement) string {
	texts := make([]string, len(requirements))
	for i, r := range requirements {
		switch values := strings.Join(r.Values, ","); {
		case r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1:
			texts[i] = r.Key + "=" + values
		case r.Operator == corev1.NodeSelectorOpExists:
			texts[i] = r.Key
		case r.Operator == corev1.NodeSelectorOpDoesNotExist:
			texts[i] = "!" + r.Key
		default:
			texts[i] = fmt.Sprintf("%s %s (%s)", r.Key, strings.ToLower(string(r.Operator)), values)
		}
	}
	return strings.Join(texts, " and ")
}

func (p *candidate) portDetail(node *cluster.Node) string {
	for _, resident := range node.Pods {
		for _, held := range p.scheduler.hostPortsOf(&resident.Shape.Object.Spec) {
			if slices.ContainsFunc(p.hostPorts, held.conflicts) {
				return fmt.Sprintf("has host port %d/%s taken by %s", held.number, held.protocol, resident.Key())
			}
		}
	}
	return ""
}

func (p *candidate) boundVolumeDetail(reason rejection, node *cluster.Node) string {
	for _, bound := range p.volumes.bound {
		var where []string
		if reason == reasonVolumeAffinity && !p.scheduler.reaches(bound.volume, node) {
			for _, term := range bound.volume.Spec.NodeAffinity.Required.NodeSelectorTerms {
				where = append(where, requirementsText(slices.Concat(term.MatchExpressions, term.MatchFields)))
			}
		}
		for _, label := range zoneLabels {
			if value := bound.volume.Labels[label.key]; value != "" && reason == reasonVolumeZone {
				return fmt.Sprintf("cannot reach claim %s, whose volume is in %s", bound.claim.Name, value)
			}
		}
		if where != nil {
			return fmt.Sprintf("cannot reach claim %s, whose volume needs %s", bound.claim.Name, strings.Join(where, " or "))
		}
	}
	return ""
}

func (p *candidate) attachDetail(node *cluster.Node) string {
	s := p.scheduler
	for _, driver := range s.cluster.CSINodes.Get("", node.Name).Spec.Drivers {
		if own := withDriver(nil, p.volumes.attaches, driver.Name); len(own) > 0 && driver.Allocatable != nil && driver.Allocatable.Count != nil {
			attached := withDriver(s.attachedTo(node, driver.Name), s.leftoversOn(node.Name), driver.Name)
			if inUse, limit := len(attached), int(*driver.Allocatable.Count); len(withDriver(attached, own, driver.Name)) > limit {
				return fmt.Sprintf("has %d of at most %d volumes of %s attached, and the pod brings %d", inUse, limit, driver.Name, len(own))
			}
		}
	}
	return ""
}

// domainText is empty where the domain is the node itself.
func domainText(topology *cluster.Topology, node *cluster.Node) string {
	if topology.Key == corev1.LabelHostname {
		return ""
	}
	return " in " + topology.Key + "=" + node.Object.Labels[topology.Key]
}

func (p *candidate) spreadDetail(node *cluster.Node) string {
	for i := range p.spread {
		c := &p.spread[i]
		if c.topology.Domain(node) == cluster.NoDomain {
			return "lacks the label " + c.topology.Key + ", which the pod spreads by"
		}
		if minimum, count := c.findMinimum(p), c.counts.at(node)+c.selfMatch; count-minimum > c.maxSkew {
			return fmt.Sprintf("would make it %d such pods%s, against %d in the emptiest domain, with a maxSkew of %d",
				count, domainText(c.topology, node), minimum, c.maxSkew)
		}
	}
	return ""
}

func (p *candidate) affinityDetail(reason rejection, node *cluster.Node) string {
	lists := map[rejection][]podCounts{reasonPodAffinity: p.toward, reasonPodAntiAffinity: p.away, reasonRepelled: p.repelled}
	for _, counts := range lists[reason] {
		switch present := counts.at(node) > 0; {
		case reason == reasonPodAffinity && counts.topology.Domain(node) == cluster.NoDomain:
			return "lacks the label " + counts.topology.Key + ", which the pod's affinity goes by"
		case reason == reasonPodAffinity && counts.total == 0:
			return "has no pod that it must be near, and nor has any other node"
		case reason == reasonPodAffinity && !present:
			return "has no pod that it must be near" + domainText(counts.topology, node)
		case reason == reasonPodAntiAffinity && present:
			return "has " + counts.firstBeside(node) + domainText(counts.topology, node) + ", which it must keep away from"
		case reason == reasonRepelled && present:
			return "has " + counts.firstBeside(node) + domainText(counts.topology, node) + ", whose anti-affinity keeps it away"
		}
	}
	return ""
}

// firstBeside names a counted pod in the node's domain.
func (c podCounts) firstBeside(node *cluster.Node) string {
	counted := func(pod *cluster.Pod) bool { return c.tally.Counts(pod.Shape) }
	if at := slices.IndexFunc(node.Pods, counted); at >= 0 {
		return node.Pods[at].Key()
	}
	for _, entry := range c.tally.Nodes {
		if c.topology.Domain(entry.Node) != c.topology.Domain(node) {
			continue
		}
		if at := slices.IndexFunc(entry.Node.Pods, counted); at >= 0 {
			return entry.Node.Pods[at].Key()
		}
	}
	return "a nominated pod"
}

// refusalDetail says what an unbound claim is waiting for, which the scheduler's message does not.
func (p *candidate) refusalDetail() string {
	if !strings.Contains(p.refusal, "unbound immediate") {
		return ""
	}
	c := p.scheduler.cluster
	for i := range p.spec.Volumes {
		claim := c.Claims.Get(p.pod.Shape.Namespace, p.pod.ClaimName(&p.spec.Volumes[i]))
		if claim == nil || claim.Status.Phase == corev1.ClaimBound {
			continue
		}
		switch class := c.StorageClasses.Get("", ClassOf(claim)); {
		case claim.Spec.VolumeName != "":
			return fmt.Sprintf("claim %s waits to be bound to volume %s", claim.Name, claim.Spec.VolumeName)
		case ClassOf(claim) == "":
			return fmt.Sprintf("claim %s has no storage class, so it waits for a matching volume to be made by hand", claim.Name)
		case class == nil:
			return fmt.Sprintf("claim %s asks for the storage class %s, which does not exist", claim.Name, ClassOf(claim))
		case !waitsForConsumer(class):
			return fmt.Sprintf("claim %s waits for a volume of class %s, from %s", claim.Name, class.Name, class.Provisioner)
		}
	}
	return ""
}
