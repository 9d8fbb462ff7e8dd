package scheduler

import (
	corev1 "k8s.io/api/core/v1"

	"headroom/analyzer/internal/cluster"
)

// rules is a shape's scheduling fields, parsed once.
type rules struct {
	spec *corev1.PodSpec

	requests cluster.Amounts
	needs    []need
	// least is the needs for standard resources, with the lowest integer where there is none.
	least                   [cluster.PodSlots + 1]int64
	scoredCPU, scoredMemory int64
	hostPorts               []hostPort
	images                  []*image

	taints *cluster.Memo
	// selects and prefers are nil for a pod with no such rule.
	selects, prefers *cluster.Memo
	// named is the nodes that the affinity names outright, or nil.
	named    []string
	features *cluster.Memo

	unmodelled []cluster.Doubt

	// The rest depends on namespaces and Services, and is parsed again when epoch is out of date.
	epoch      int
	hardSpread []spreadRule
	softSpread []spreadRule
	// defaultSpread is set where softSpread is the system's, not the pod's own.
	defaultSpread bool
	affinity      affinityRules
}

func (s *Scheduler) rulesOf(pod *cluster.Pod) *rules {
	shape := pod.Shape
	r := s.rulesByShape[shape]
	if r == nil {
		spec := &shape.Object.Spec
		r = &rules{
			spec: spec, epoch: -1, hostPorts: s.hostPortsOf(spec), images: s.imagesOf(spec), taints: s.taintMemo(spec),
			features: s.featureMemo(spec), unmodelled: unmodelled(spec),
		}
		r.requests, r.scoredCPU, r.scoredMemory = s.cluster.Arriving(shape)
		r.needs = s.needsOf(r.requests)
		r.least = leastFor(r.needs)
		r.selects, r.prefers, r.named = s.selectorMemo(spec), s.preferenceMemo(spec), namedNodes(spec)
		s.rulesByShape[shape] = r
	}
	if epoch := s.cluster.NamespaceEpoch() + s.cluster.Services.Epoch; r.epoch != epoch {
		r.epoch = epoch
		s.parseSpread(r, pod)
		r.affinity = s.parseAffinity(shape)
	}
	return r
}

// memo returns the one memo for a key, so that shapes with the same rule match each node once between them.
func (s *Scheduler) memo(key string, build func() func(*cluster.Node) int32) *cluster.Memo {
	memo := s.memos[key]
	if memo == nil {
		memo = cluster.NewMemo(build())
		s.memos[key] = memo
	}
	return memo
}

func oneIf(condition bool) int32 {
	if condition {
		return 1
	}
	return 0
}
