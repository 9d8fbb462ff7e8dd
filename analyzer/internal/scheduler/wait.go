package scheduler

import "headroom/analyzer/internal/cluster"

// Wait is what must change before a pod that found no node is worth trying again.
type Wait struct {
	pod                       *cluster.Pod
	pin                       string
	rules                     *rules
	taints                    *cluster.Memo
	tallies                   []*cluster.Tally
	readsTaints, readsStorage bool
	digest                    uint64
	openings                  int
}

// Park notes what a pod is waiting for.
func (s *Scheduler) Park(pod *cluster.Pod) Wait {
	r := s.rulesOf(pod)
	wait := Wait{pod: pod, pin: pod.Pin(), rules: r, taints: r.taints, openings: len(s.cluster.Openings)}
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
		sum += uint64(c.Claims.Edits + c.Volumes.Edits + c.StorageClasses.Edits + c.CSINodes.Edits + c.CSIDrivers.Edits + len(c.Openings))
	}
	return sum
}

// WorthRetrying reports whether anything since Park may have made room. It never misses such a change.
func (s *Scheduler) WorthRetrying(wait *Wait) bool {
	if s.digest(wait) != wait.digest {
		return true
	}
	openings := s.cluster.Openings
	for at := len(openings) - 1; at >= wait.openings; at = openings[at].RunStart - 1 {
		node := openings[at].Node
		if !node.Deleted && wait.taints.At(node.TaintsID, node)&(stoppedByCordon|stoppedByTaint) == 0 && s.mayHaveRoom(wait, node) {
			return true
		}
	}
	return false
}

// Backlog is how many openings WorthRetrying has to look through.
func (s *Scheduler) Backlog(wait *Wait) int { return len(s.cluster.Openings) - wait.openings }

// KeepWaiting clears the backlog of a wait that is not worth retrying.
func (s *Scheduler) KeepWaiting(wait *Wait) {
	cluster.Set(s.cluster, &wait.openings, len(s.cluster.Openings))
}

func (s *Scheduler) mayHaveRoom(wait *Wait, node *cluster.Node) bool {
	r := wait.rules
	return r.selectsNode(node, wait.pin) && (r.shortage(node) == 0 || s.mayPreempt(wait.pod) && !r.exceeds(node))
}
