package plan

import (
	"cmp"
	"slices"

	"headroom/analyzer/internal/cluster"
	"headroom/analyzer/internal/disruption"
)

// mostReplays is how many other courses a small cluster's plan is put through, as far as that is affordable.
const mostReplays = 24

// otherwise runs something with another order of evictions and other tie-breaks, as a real cluster would choose them,
// and undoes it. Course 0 puts the largest pods last, when room is scarcest; course 1 puts them first; the rest are random.
func (s *Search) otherwise(course int, run func()) {
	defer s.cluster.Undo(s.cluster.Mark())
	defer func() { s.plane.Scheduler.Ties, s.order = nil, nil }()
	s.plane.Scheduler.Ties = s.random
	s.order = func(pods []*cluster.Pod) {
		s.random.Shuffle(len(pods), func(a, b int) { pods[a], pods[b] = pods[b], pods[a] })
		if course < 2 {
			slices.SortStableFunc(pods, func(a, b *cluster.Pod) int { return (1 - 2*course) * bySize(a, b) })
		}
	}
	run()
}

// replay finds the steps of a whole plan that hold only by luck, and then carries the plan out.
func (s *Search) replay(steps []*Step, run func() []*Step) {
	s.spent = 0
	for course := 0; course < mostReplays && s.affordable(); course++ {
		s.otherwise(course, func() {
			for at, again := range run() {
				steps[at].learn(again)
			}
		})
	}
	run()
}

// screened carries out one step of a large cluster's plan. Only if its pods were short of room is it tried in another course.
func (s *Search) screened(run func() *Step) *Step {
	start := s.cluster.Mark()
	if step := run(); !step.cramped || !step.holds() {
		return step
	}
	s.cluster.Undo(start)
	var again *Step
	s.otherwise(0, func() { again = run() })
	step := run()
	step.learn(again)
	return step
}

// cramped reports whether some of the pods that moved could not now find as many nodes again.
func (s *Search) cramped(aftermath *disruption.Aftermath) bool {
	moved := map[*cluster.Shape]int{}
	var samples []*cluster.Pod
	for i := range aftermath.Fates {
		if fate := &aftermath.Fates[i]; fate.Outcome == disruption.Moved {
			pod := fate.Pod.Latest()
			if moved[pod.Shape]++; moved[pod.Shape] == 1 {
				samples = append(samples, pod)
			}
		}
	}
	// Beyond this many nodes, each has room for several.
	const plenty = 16
	return slices.ContainsFunc(samples, func(pod *cluster.Pod) bool {
		return !s.plane.Scheduler.FitsOnAtLeast(pod, min(plenty, moved[pod.Shape]+1))
	})
}

// ShareFlags gives every drain the flags of any: a pod that has moved may be on any node. Those that need --force never move.
func ShareFlags(steps []*Step) {
	var flags disruption.Flags
	for _, step := range steps {
		flags |= step.Flags &^ disruption.Force
	}
	for _, step := range steps {
		step.Flags |= flags
	}
}

func bySize(a, b *cluster.Pod) int {
	x, y := a.Shape.Requests, b.Shape.Requests
	return cmp.Or(cmp.Compare(x[cluster.CPU], y[cluster.CPU]), cmp.Compare(x[cluster.Memory], y[cluster.Memory]))
}

// learn notes what went wrong in another course of the same step.
func (s *Step) learn(again *Step) {
	s.Flags |= again.Flags
	for _, obstacle := range distinct(again.Obstacles) {
		switch {
		case obstacle.Kind == LastReplica && !slices.Contains(s.AtRisk, obstacle.Workload):
			s.AtRisk = append(s.AtRisk, obstacle.Workload)
		case obstacle.Kind != LastReplica && s.Tight == nil:
			s.Tight = &obstacle
		}
	}
}
