package plan

import (
	"cmp"
	"slices"

	"headroom/analyzer/internal/cluster"
)

// Pool is nodes of which only so many may be in one wave.
type Pool struct {
	Name  string
	Nodes []*cluster.Node
	Width int
}

// Upgrade is an order in which nodes can be drained and returned.
type Upgrade struct {
	Waves []*Step
	Stuck []Held
}

// Held is a node that a plan leaves alone, and why.
type Held struct {
	Node      *cluster.Node
	Obstacles []Obstacle
	// Hangs is set where its drain would never end.
	Hangs bool
}

func hold(node *cluster.Node, obstacles []Obstacle) Held {
	return Held{node, distinct(obstacles), slices.ContainsFunc(obstacles, func(o Obstacle) bool { return o.Kind == Budget || o.Kind == Terminating })}
}

// Widest is the most nodes of one pool in any wave.
func (u *Upgrade) Widest(pools []Pool) int {
	widest := 0
	for _, pool := range pools {
		members := SetOf(pool.Nodes)
		for _, wave := range u.Waves {
			widest = max(widest, len(without(wave.Nodes, func(node *cluster.Node) bool { return !members[node] })))
		}
	}
	return widest
}

// compare prefers more nodes upgraded, then fewer waves, then fewer restarts.
func (u *Upgrade) compare(other *Upgrade) int {
	return cmp.Or(len(u.Stuck)-len(other.Stuck), len(u.Waves)-len(other.Waves), u.restarts()-other.restarts())
}

func (u *Upgrade) restarts() int {
	count := 0
	for _, wave := range u.Waves {
		count += len(wave.Restarts)
	}
	return count
}

// Upgrade orders the control-plane nodes one at a time, and then the pools' nodes in as few waves as it can find.
// The bound is for the nodes that the plan covers.
func (s *Search) Upgrade(controlPlane []*cluster.Node, pools []Pool) (*Upgrade, Bound) {
	s.spent = 0
	var workers []*cluster.Node
	poolOf := map[*cluster.Node]*Pool{}
	for i := range pools {
		for _, node := range pools[i].Nodes {
			workers, poolOf[node] = append(workers, node), &pools[i]
		}
	}
	alone := &Pool{Width: 1}
	for _, node := range controlPlane {
		poolOf[node] = alone
	}
	attempt := func(first, then []*cluster.Node) *Upgrade {
		defer s.cluster.Undo(s.cluster.Mark())
		upgrade := &Upgrade{}
		s.orderWaves(upgrade, first, poolOf, 1)
		s.orderWaves(upgrade, then, poolOf, len(pools))
		return upgrade
	}
	best := attempt(controlPlane, workers)
	bound := s.fewestWaves(best, controlPlane, pools)
	for i := 1; i < mostAttempts && s.affordable(); i++ {
		hopeful := slices.ContainsFunc(best.Stuck, func(held Held) bool { return !permanent(held.Obstacles) })
		if len(best.Waves) == bound.Count && !hopeful {
			break
		}
		if next := attempt(s.shuffled(controlPlane), s.shuffled(workers)); next.compare(best) < 0 {
			best, bound = next, s.fewestWaves(next, controlPlane, pools)
		}
	}
	return best, bound
}

// waveSearch fills one wave after another from a queue of nodes.
type waveSearch struct {
	*Search
	poolOf map[*cluster.Node]*Pool
	pools  int
	// failed has the nodes that could not be drained alone when last tried.
	failed map[*cluster.Node][]Obstacle
}

func (s *Search) orderWaves(upgrade *Upgrade, queue []*cluster.Node, poolOf map[*cluster.Node]*Pool, pools int) {
	search := &waveSearch{Search: s, poolOf: poolOf, pools: pools, failed: map[*cluster.Node][]Obstacle{}}
	queue = slices.Clone(queue)
	for stale := false; len(queue) > 0 && s.ctx.Err() == nil; {
		wave := search.next(queue)
		if wave == nil && !stale {
			break
		}
		if stale = wave != nil; stale {
			upgrade.Waves = append(upgrade.Waves, wave)
			done := SetOf(wave.Nodes)
			queue = slices.DeleteFunc(queue, func(node *cluster.Node) bool { return done[node] })
		}
		// Pods have moved, so a node that failed may go through now.
		if !stale || s.affordable() {
			for node, obstacles := range search.failed {
				if !stale || !permanent(obstacles) {
					delete(search.failed, node)
				}
			}
		}
	}
	slices.SortFunc(queue, byName)
	for _, node := range queue {
		upgrade.Stuck = append(upgrade.Stuck, hold(node, search.failed[node]))
	}
}

// next carries out the widest wave that it finds. It returns nil where every node in the queue has failed alone.
func (s *waveSearch) next(queue []*cluster.Node) *Step {
	start, tried := s.cluster.Mark(), map[*cluster.Node]bool{}
	var wave *Step
	for wave == nil {
		batch := s.pick(queue, nil, len(queue), tried)
		if len(batch) == 0 || s.ctx.Err() != nil {
			return nil
		}
		wave = s.narrow(batch)
	}
	// What is left of the allowance goes on the nodes that the batch lost or passed over, one at a time.
	for applied := true; ; {
		var extra []*cluster.Node
		if s.affordable() {
			extra = s.pick(queue, wave.Nodes, 1, tried)
		}
		if len(extra) == 0 {
			if !applied {
				s.Wave(wave.Nodes)
			}
			return wave
		}
		tried[extra[0]] = true
		s.cluster.Undo(start)
		wider := s.Wave(slices.Concat(wave.Nodes, extra))
		if applied = wider.holds(); applied {
			wave = wider
		} else {
			s.cluster.Undo(start)
		}
	}
}

// pick takes nodes from the queue that the pools' widths let join a wave. For a whole batch, it also passes over
// those that plainly would not hold, which spares a trial.
func (s *waveSearch) pick(queue, wave []*cluster.Node, most int, tried map[*cluster.Node]bool) []*cluster.Node {
	taken, full, in := map[*Pool]int{}, 0, SetOf(wave)
	count := func(pool *Pool) {
		if taken[pool]++; taken[pool] == pool.Width {
			full++
		}
	}
	for _, node := range wave {
		count(s.poolOf[node])
	}
	var picked []*cluster.Node
	var room *spareRoom
	replicas := replicaCount{}
	for _, node := range queue {
		if full == s.pools || len(picked) == most {
			break
		}
		if pool := s.poolOf[node]; taken[pool] >= pool.Width || in[node] || tried[node] || s.failed[node] != nil {
			continue
		}
		if len(picked) > 0 {
			if room == nil {
				room = s.spareRoom()
				room.take(picked[0])
			}
			if slices.ContainsFunc(s.exposedBy(replicas, node), func(w *cluster.Workload) bool { return replicas[w] > 0 }) || !room.take(node) {
				continue
			}
		}
		picked = append(picked, node)
		replicas.add(node)
		count(s.poolOf[node])
	}
	return picked
}

// narrow drops nodes from a batch until the rest hold, and leaves that wave carried out. It returns nil where none is left.
func (s *waveSearch) narrow(batch []*cluster.Node) *Step {
	start := s.cluster.Mark()
	if len(batch) > 1 {
		// A node where an eviction is refused at once is likely to spoil the batch, and is cheaper to try alone.
		batch = without(batch, func(node *cluster.Node) bool { return s.refusesNow(node) && s.failsAlone(node) })
	}
	for len(batch) > 0 && s.ctx.Err() == nil {
		wave := s.Wave(batch)
		if wave.holds() {
			return wave
		}
		s.cluster.Undo(start)
		if len(batch) == 1 {
			s.failed[batch[0]] = wave.Obstacles
			break
		}
		blamed := map[*cluster.Node]bool{}
		for _, obstacle := range wave.Obstacles {
			blamed[obstacle.Node] = true
		}
		rest := without(batch, func(node *cluster.Node) bool { return blamed[node] })
		if len(rest) == 0 || len(rest) == len(batch) {
			rest = batch[:len(batch)/2]
		}
		batch = rest
	}
	return nil
}

func (s *waveSearch) failsAlone(node *cluster.Node) bool {
	defer s.cluster.Undo(s.cluster.Mark())
	wave := s.Wave([]*cluster.Node{node})
	if !wave.holds() {
		s.failed[node] = wave.Obstacles
	}
	return !wave.holds()
}
