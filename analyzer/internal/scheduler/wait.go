package scheduler

import "headroom/analyzer/internal/cluster"

// Wait is what must change before a pod that found no node is worth trying again.
type Wait struct {
	tallies                   []*cluster.Tally
	readsTaints, readsStorage bool
	digest                    uint64
	openings                  int
}

// Park notes what a pod is waiting for.
func (s *Scheduler) Park(pod *cluster.Pod) Wait {
	r := s.rulesOf(pod)
	wait := Wait{openings: len(s.cluster.Openings)}
	for _, rule := range r.hardSpread {
		wait.tallies = append(wait.tallies, rule.tally)
		wait.readsTaints = wait.readsTaints || rule.honoursTaints
	}
	for _, terms := range [][]affinityTerm{r.affinity.toward, r.affinity.away} {
		for _, term := range terms {
			wait.tallies = append(wait.tallies, term.targets)
		}
	}
	s.cluster.VisitTermsAbout(pod.Shape, func(term *cluster.Term) {
		if term.Kind == cluster.RequiredAntiAffinity {
			wait.tallies = append(wait.tallies, term.Holders)
		}
	})
	for i := range r.spec.Volumes {
		wait.readsStorage = wait.readsStorage || pod.ClaimName(&r.spec.Volumes[i]) != ""
	}
	wait.digest = s.digest(&wait)
	return wait
}

// digest sums all that can make room for the pod on a node other than the one that changed.
func (s *Scheduler) digest(wait *Wait) uint64 {
	c := s.cluster
	var sum uint64
	for i, tally := range wait.tallies {
		sum += tally.Digest * uint64(2*i+1)
	}
	if len(wait.tallies) > 0 {
		sum += uint64(c.LabelEdits + c.Namespaces.Edits)
	}
	if wait.readsTaints {
		sum += uint64(c.TaintEdits)
	}
	if wait.readsStorage {
		sum += uint64(c.Claims.Edits + c.Volumes.Edits + c.StorageClasses.Edits + len(c.Openings))
	}
	return sum
}

// WorthRetrying reports whether anything since Park may have made room. It never misses such a change.
func (s *Scheduler) WorthRetrying(pod *cluster.Pod, wait *Wait) bool {
	if s.digest(wait) != wait.digest {
		return true
	}
	opened := s.cluster.Openings[wait.openings:]
	if len(opened) == 0 {
		return false
	}
	p := candidate{rules: s.rulesOf(pod), pin: pod.Pin()}
	for i, node := range opened {
		if i > 0 && opened[i-1] == node || node.Deleted ||
			notCordoned(&p, node)|taintsTolerated(&p, node)|selectorMatches(&p, node) != 0 {
			continue
		}
		if resourcesFit(&p, node) == 0 || !p.exceeds(node) && s.mayPreempt(pod) {
			return true
		}
	}
	return false
}
