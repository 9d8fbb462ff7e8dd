package control

import "headroom/analyzer/internal/cluster"

// startupAllowance is how long a rollout's new pod may take to become ready before it is taken to be failing, in seconds.
const startupAllowance = 600

// WatchPending makes the snapshot's Pending pods compete for whatever room opens from now on.
func (p *Plane) WatchPending() { p.watchPending(false) }

func (p *Plane) watchPending(retryNow bool) {
	for _, pod := range p.Cluster.Pods[p.queue.watched:] {
		if pod.Record != nil && pod.Waiting() {
			if group := p.enqueue(pod); !retryNow {
				p.park(group)
			}
		}
	}
	cluster.Set(p.Cluster, &p.queue.watched, len(p.Cluster.Pods))
}

// Progress counts the work that was under way in a snapshot.
type Progress struct{ Terminated, Scheduled, Rollouts int }

// FinishWork lets terminating pods go, retries Pending ones, and lets rollouts run their course.
func (p *Plane) FinishWork() Progress {
	var progress Progress
	var waiting []*cluster.Pod
	for _, pod := range p.Cluster.Pods {
		switch {
		case pod.Waiting():
			waiting = append(waiting, pod)
		case pod.Terminating && !pod.Gone && p.Lingers(pod) == "":
			progress.Terminated++
			if w := pod.Workload(); w.Control == cluster.PerNode && !pod.Finished {
				cluster.Append(p.Cluster, &p.stateOf(w).vacated, pod)
			}
			p.removeNow(pod)
		}
	}
	for _, w := range p.Cluster.Workloads {
		if p.rollingOut(w) {
			progress.Rollouts++
			if !p.Cluster.Partial() {
				// The pods that it lacks are yet to be created, and count against maxUnavailable.
				cluster.Set(p.Cluster, &w.Unseen, 0)
			}
			p.presumeStarted(w)
			p.touch(w)
		}
	}
	p.watchPending(true)
	p.Settle()
	for _, pod := range waiting {
		if pod.Node != nil {
			progress.Scheduled++
		}
	}
	return progress
}

// presumeStarted takes a rollout's young, unready pods to be starting rather than failing.
func (p *Plane) presumeStarted(w *cluster.Workload) {
	now := p.Cluster.Snapshot.Coverage().TakenAt.Unix()
	for _, pod := range w.Pods {
		young := pod.Record != nil && pod.Record.Created != 0 && now-pod.Record.Created < startupAllowance
		if young && pod.Revision == w.Current && pod.Active() && !pod.Ready && pod.Node != nil && !pod.Node.Dead() {
			p.update(pod, func(state *cluster.PodState) { state.Ready, state.Presumed = true, true })
			cluster.Set(p.Cluster, &w.Current.Failing, false)
		}
	}
}
