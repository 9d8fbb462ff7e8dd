package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"headroom/analyzer"
	"headroom/loader"
)

// stepOutcome is what is compared after each step of a runbook. The pods are counted by workload.
type stepOutcome struct {
	Command          string
	OK               bool
	Pending, Running map[string]int
}

// compareEachStep rehearses each step alone from the snapshot before it, where the ties of earlier steps
// play no part. It returns the real outcomes.
func compareEachStep(t *testing.T, r *recording, subject string) (actual []stepOutcome) {
	t.Helper()
	for i, s := range r.Steps {
		actual = append(actual, realStep(s, load(t, r.dumpAfter(t, i+1))))
		compareSteps(t, r, subject, i, actual[i:])
	}
	return actual
}

// compareSteps rehearses a run of steps from the snapshot before the first.
func compareSteps(t *testing.T, r *recording, subject string, first int, actual []stepOutcome) {
	t.Helper()
	before := string(r.dumpAfter(t, first))
	texts := []string{before}
	for _, s := range actual {
		texts = append(texts, s.Command)
	}
	// The first difference ends a rehearsal, because all that follows rests on it.
	difference := func(names renaming) string {
		snapshot := load(t, []byte(names.apply(before)))
		for i := range actual {
			if model := modelStep(t, snapshot, texts[1:i+2], names); !cmp.Equal(actual[i], model) {
				return fmt.Sprintf("step %d: %s", first+i+1, cmp.Diff(actual[i], model))
			}
		}
		return ""
	}
	r.expectButForTies(t, subject, fmt.Sprintf("%.100s", actual[0].Command), difference, texts...)
}

func realStep(s step, after *loader.Snapshot) stepOutcome {
	outcome := stepOutcome{Command: s.Command, OK: s.OK, Pending: map[string]int{}, Running: map[string]int{}}
	for pod := range after.Pods() {
		switch workload := workloadOf(pod.Shared.Namespace, pod.Name); {
		case pod.NodeName == "":
			outcome.Pending[workload]++
		case pod.Phase == corev1.PodRunning:
			outcome.Running[workload]++
		}
	}
	return outcome
}

// modelStep returns the outcome of the last command.
func modelStep(t *testing.T, snapshot *loader.Snapshot, commands []string, names renaming) stepOutcome {
	t.Helper()
	options := complete
	steps, err := loader.ParseRunbook(t.Context(), "runbook", names.apply(strings.Join(commands, "\n")))
	check(t, err)
	options.Steps = steps
	rehearsal, err := analyzer.Rehearse(t.Context(), snapshot, analyzer.RehearseOptions{Options: options})
	check(t, err)
	running, err := analyzer.Capacity(t.Context(), snapshot, analyzer.CapacityOptions{Options: options, By: "pod"})
	check(t, err)

	last := len(commands) - 1
	outcome := stepOutcome{Command: commands[last], OK: rehearsal.Steps[last].OK, Pending: map[string]int{}, Running: map[string]int{}}
	for _, pod := range rehearsal.Pending {
		outcome.Pending[names.undo(workloadOf(pod.Namespace, pod.Name))]++
	}
	for _, pod := range running.Groups {
		namespace, name, _ := strings.Cut(pod.Name, "/")
		outcome.Running[names.undo(workloadOf(namespace, name))]++
	}
	return outcome
}
