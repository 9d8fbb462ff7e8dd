package conformance

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"headroom/analyzer"
	"headroom/loader"
)

// drainOutcome is what is compared of a drain.
type drainOutcome struct {
	Completes bool
	// Evicted and Short count, by workload, the pods that left the nodes, and the running pods lost on balance.
	Evicted, Short map[string]int
}

func compareDrain(t *testing.T, r *recording) {
	t.Helper()
	before := string(r.dumpAfter(t, 0))
	actual := realDrain(r, load(t, []byte(before)), load(t, r.dumpAfter(t, 1)))
	// kubectl never gets past a node that hangs, whereas the model goes on to show every obstacle.
	if r.Steps[0].Hung && len(r.Drained) > 1 {
		actual.Evicted, actual.Short = nil, nil
	}
	predict := func(names renaming) (drainOutcome, analyzer.Verdict) {
		options := analyzer.DrainOptions{Options: complete, IgnoreDaemonSets: true, DeleteEmptyDirData: true, Force: true}
		for _, node := range r.Drained {
			options.Nodes = append(options.Nodes, names.apply(node))
		}
		result, err := analyzer.Drain(t.Context(), load(t, []byte(names.apply(before))), options)
		check(t, err)
		model := modelDrain(result, names)
		if actual.Evicted == nil {
			model.Evicted, model.Short = nil, nil
		}
		return model, result.Verdict
	}

	if _, verdict := predict(nil); verdict == analyzer.Safe {
		r.expect(t, "drain called safe", r.Steps[0].Command, cmp.Diff(actual.Completes && len(actual.Short) == 0, true))
	}
	r.expectButForTies(t, "drain", r.Steps[0].Command, func(names renaming) string {
		model, _ := predict(names)
		return cmp.Diff(actual, model)
	}, before)
}

func realDrain(r *recording, before, after *loader.Snapshot) drainOutcome {
	outcome := drainOutcome{Completes: r.Steps[0].OK, Evicted: map[string]int{}, Short: map[string]int{}}
	running := func(pod *loader.Pod) bool { return pod.Phase == corev1.PodRunning }
	remaining := map[string]*loader.Pod{}
	for pod := range after.Pods() {
		remaining[pod.Shared.Namespace+"/"+pod.Name] = pod
		if running(pod) {
			outcome.Short[workloadOf(pod.Shared.Namespace, pod.Name)]--
		}
	}
	for pod := range before.Pods() {
		workload := workloadOf(pod.Shared.Namespace, pod.Name)
		if running(pod) {
			outcome.Short[workload]++
		}
		// A StatefulSet's pod comes back under its old name.
		same := remaining[pod.Shared.Namespace+"/"+pod.Name]
		if slices.Contains(r.Drained, pod.NodeName) && (same == nil || same.Started != pod.Started) {
			outcome.Evicted[workload]++
		}
	}
	maps.DeleteFunc(outcome.Short, func(_ string, lost int) bool { return lost <= 0 })
	return outcome
}

func modelDrain(result *analyzer.DrainResult, names renaming) drainOutcome {
	outcome := drainOutcome{Completes: true, Evicted: map[string]int{}, Short: map[string]int{}}
	for _, pod := range slices.Concat(result.Pods, result.OtherPods) {
		workload := names.undo(workloadOf(pod.Namespace, pod.Name))
		if pod.Outcome == analyzer.NeverEvicted {
			outcome.Completes = false
		} else if pod.Outcome != analyzer.Stays && slices.Contains(result.Drained, pod.Node) {
			outcome.Evicted[workload]++
		}
		if pod.Node != "" && (pod.Outcome == analyzer.Pending || pod.Outcome == analyzer.Lost) {
			outcome.Short[workload]++
		}
	}
	return outcome
}
