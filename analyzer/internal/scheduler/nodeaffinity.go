package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"headroom/analyzer/internal/cluster"
)

// Selects reports whether a node meets a pod's nodeSelector and required node affinity.
func Selects(spec *corev1.PodSpec, node *corev1.Node) bool {
	// A term that does not parse matches nothing, which is all that the error would say.
	matches, _ := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity).Match(node)
	return matches
}

func (s *Scheduler) selectorMemo(spec *corev1.PodSpec) *cluster.Memo {
	required := cluster.RequiredNodes(spec)
	if len(spec.NodeSelector) == 0 && required == nil {
		return nil
	}
	return s.memo("selector\x00"+labels.Set(spec.NodeSelector).String()+"\x00"+required.String(), func() func(*cluster.Node) int32 {
		parsed := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
		return func(node *cluster.Node) int32 {
			matches, _ := parsed.Match(node.Object)
			return oneIf(matches)
		}
	})
}

func (s *Scheduler) preferenceMemo(spec *corev1.PodSpec) *cluster.Memo {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	preferred := corev1.NodeAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution,
	}
	terms, err := nodeaffinity.NewPreferredSchedulingTerms(preferred.PreferredDuringSchedulingIgnoredDuringExecution)
	if err != nil || len(preferred.PreferredDuringSchedulingIgnoredDuringExecution) == 0 {
		return nil
	}
	return s.memo("preferred\x00"+preferred.String(), func() func(*cluster.Node) int32 {
		return func(node *cluster.Node) int32 { return int32(max(0, terms.Score(node.Object))) }
	})
}

// namedNodes returns the only nodes worth trying where every term names some, and else nil.
func namedNodes(spec *corev1.PodSpec) []string {
	required := cluster.RequiredNodes(spec)
	if required == nil || len(required.NodeSelectorTerms) == 0 {
		return nil
	}
	names := []string{}
	for _, term := range required.NodeSelectorTerms {
		var common []string
		named := false
		for _, field := range term.MatchFields {
			if field.Key != metav1.ObjectNameField || field.Operator != corev1.NodeSelectorOpIn {
				continue
			}
			if !named {
				common, named = slices.Clone(field.Values), true
			}
			common = slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(field.Values, name) })
		}
		if !named {
			return nil
		}
		names = append(names, common...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func selectorMatches(p *candidate, node *cluster.Node) rejection {
	if !p.selectsNode(node, p.pin) {
		return reasonSelector
	}
	return 0
}

func (r *rules) selectsNode(node *cluster.Node, pin string) bool {
	return (r.selects == nil || r.selects.At(node.LabelsID, node) != 0) && (pin == "" || pin == node.Name)
}

func scorePreferredNodes(p *candidate, nodes []*cluster.Node, scores []int64) bool {
	if p.prefers == nil {
		return false
	}
	for i, node := range nodes {
		scores[i] = int64(p.prefers.At(node.LabelsID, node))
	}
	scaleToHighest(scores)
	return true
}
