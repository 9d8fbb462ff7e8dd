package scheduler

import (
	"slices"

	"headroom/analyzer/internal/cluster"
)

// Rule names a filter as Kubernetes does.
type Rule string

// The filters.
const (
	NodeUnschedulable    Rule = "NodeUnschedulable"
	TaintToleration      Rule = "TaintToleration"
	NodeAffinity         Rule = "NodeAffinity"
	NodePorts            Rule = "NodePorts"
	NodeResourcesFit     Rule = "NodeResourcesFit"
	VolumeRestrictions   Rule = "VolumeRestrictions"
	NodeVolumeLimits     Rule = "NodeVolumeLimits"
	VolumeBinding        Rule = "VolumeBinding"
	VolumeZone           Rule = "VolumeZone"
	PodTopologySpread    Rule = "PodTopologySpread"
	InterPodAffinity     Rule = "InterPodAffinity"
	NodeDeclaredFeatures Rule = "NodeDeclaredFeatures"
)

type filter struct {
	rule Rule
	// applies is false where the filter cannot reject any node for this pod.
	applies func(*candidate) bool
	check   func(*candidate, *cluster.Node) rejection
}

func always(*candidate) bool { return true }

// filters is the scheduler's order, which decides the reason that a node is given.
var filters = []filter{
	{NodeUnschedulable, always, notCordoned},
	{TaintToleration, always, taintsTolerated},
	{NodeAffinity, func(p *candidate) bool { return p.selects != nil || p.pin != "" }, selectorMatches},
	{NodePorts, func(p *candidate) bool { return len(p.hostPorts) > 0 }, hostPortsFree},
	{NodeResourcesFit, always, resourcesFit},
	{VolumeRestrictions, func(p *candidate) bool { return len(p.volumes.disks)+len(p.volumes.rivals) > 0 }, volumesUnshared},
	{NodeVolumeLimits, func(p *candidate) bool { return len(p.volumes.attaches) > 0 }, volumesAttach},
	{VolumeBinding, func(p *candidate) bool { return len(p.volumes.bound)+len(p.volumes.waiting) > 0 }, volumesBind},
	{VolumeZone, func(p *candidate) bool { return len(p.volumes.zones) > 0 }, volumeZonesMatch},
	{PodTopologySpread, func(p *candidate) bool { return len(p.spread) > 0 }, spreadHolds},
	{InterPodAffinity, func(p *candidate) bool { return len(p.toward)+len(p.away)+len(p.repelled) > 0 }, podAffinityHolds},
	{NodeDeclaredFeatures, func(p *candidate) bool { return p.features != nil }, featuresDeclared},
}

// candidate is a pod being placed, with the counts that its filters read. It is valid until the next prepare.
type candidate struct {
	*rules
	scheduler *Scheduler
	pod       *cluster.Pod
	pin       string
	// only is the nodes that the pod names, or nil.
	only []string
	// refusal is why no node is tried at all.
	refusal string
	doubts  []cluster.Doubt
	filters []*filter

	spread                 []spreadCounts
	toward, away, repelled []podCounts
	// held is the scoring terms of other pods that pick this one.
	held    []*cluster.Term
	volumes podVolumes
}

func (s *Scheduler) prepare(pod *cluster.Pod) *candidate {
	s.counters.release()
	p := &s.candidate
	*p = candidate{
		rules: s.rulesOf(pod), scheduler: s, pod: pod, pin: pod.Pin(), filters: p.filters[:0],
		spread: p.spread[:0], toward: p.toward[:0], away: p.away[:0], repelled: p.repelled[:0], held: p.held[:0],
	}
	p.doubts = slices.Concat(p.unmodelled, p.affinity.doubts)
	if p.only = p.named; p.pin != "" {
		p.only = []string{p.pin}
	}
	switch {
	case Gated(pod.Shape):
		p.refusal = gatedMessage
	case p.only != nil && len(p.only) == 0:
		p.refusal = "pod affinity terms conflict"
	default:
		p.refusal = p.prepareVolumes()
	}
	p.prepareSpread()
	p.prepareAffinity()
	for i := range filters {
		if filters[i].applies(p) {
			p.filters = append(p.filters, &filters[i])
		}
	}
	return p
}

// firstRejection returns the reasons of the first filter that fails.
func (p *candidate) firstRejection(node *cluster.Node) rejection {
	for _, filter := range p.filters {
		if rejected := filter.check(p, node); rejected != 0 {
			return rejected
		}
	}
	return 0
}

// check is firstRejection, both with and without the nominees that outrank or equal the pod.
func (p *candidate) check(node *cluster.Node) rejection {
	if node.Nominated {
		t := p.tryWithNominees(node)
		rejected := p.firstRejection(&t.node)
		t.end()
		if rejected != 0 {
			return rejected
		}
	}
	return p.firstRejection(node)
}

// tryWithNominees starts a trial on the node as it will be once its nominees have arrived.
func (p *candidate) tryWithNominees(node *cluster.Node) *trial {
	t := p.tryOn(node)
	for _, nominee := range node.Nominees {
		if nominee != p.pod && nominee.Waiting() && nominee.Shape.Priority >= p.pod.Shape.Priority {
			t.add(nominee)
		}
	}
	return t
}
