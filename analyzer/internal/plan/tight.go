package plan

import (
	"cmp"
	"slices"

	"headroom/analyzer/internal/cluster"
	"headroom/analyzer/internal/disruption"
)

// mostReplays is how many other courses a small plan is put through. A large one gets fewer, and at least one.
const mostReplays = 24

// replay runs a plan again with other orders of eviction and other tie-breaks, as a real cluster would choose them.
// The first puts the largest pods last, when room is scarcest; the second puts them first; the rest are random.
func (s *Search) replay(steps []*Step, run func() []*Step) {
	s.plane.Scheduler.Ties, s.spent = s.random, 0
	defer func() { s.plane.Scheduler.Ties, s.order = nil, nil }()
	for i := 0; i < mostReplays && s.affordable(); i++ {
		s.order = func(pods []*cluster.Pod) {
			s.random.Shuffle(len(pods), func(a, b int) { pods[a], pods[b] = pods[b], pods[a] })
			if i < 2 {
				slices.SortStableFunc(pods, func(a, b *cluster.Pod) int { return (1 - 2*i) * bySize(a, b) })
			}
		}
		mark := s.cluster.Mark()
		for at, again := range run() {
			steps[at].learn(again)
		}
		s.cluster.Undo(mark)
	}
	// A pod that has moved may be on any node, so every drain needs its flags. Those that need --force never move.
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

// MarkTight finds the waves that hold only by luck.
func (s *Search) MarkTight(waves []*Step) {
	s.replay(waves, func() []*Step {
		var again []*Step
		for _, wave := range waves {
			step := &Step{Nodes: wave.Nodes, Restarts: wave.Restarts, Uncordons: wave.Uncordons}
			s.runWave(step)
			again = append(again, step)
		}
		return again
	})
}

// CarryOut runs an upgrade's waves, and does not undo them.
func (s *Search) CarryOut(waves []*Step) {
	for _, wave := range waves {
		s.Wave(wave.Nodes)
	}
}
