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

func newStepOutcome(command string, ok bool) stepOutcome {
	return stepOutcome{Command: command, OK: ok, Pending: map[string]int{}, Running: map[string]int{}}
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
	before, difference := load(t, r.dumpAfter(t, first)), ""
	var commands []string
	// The first difference ends a rehearsal, because all that follows rests on it.
	for i := 0; i < len(actual) && difference == ""; i++ {
		commands = append(commands, actual[i].Command)
		if model := modelStep(t, before, commands); !cmp.Equal(actual[i], model) {
			difference = fmt.Sprintf("step %d: %s", first+i+1, cmp.Diff(actual[i], model))
		}
	}
	r.expectButForChance(t, subject, difference, before, actual)
}

func parseSteps(t *testing.T, commands ...string) []loader.Step {
	t.Helper()
	steps, err := loader.ParseRunbook(t.Context(), "runbook", strings.Join(commands, "\n"))
	check(t, err)
	return steps
}

func realStep(s step, after *loader.Snapshot) stepOutcome {
	outcome := newStepOutcome(s.Command, s.OK)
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
func modelStep(t *testing.T, snapshot *loader.Snapshot, commands []string) stepOutcome {
	t.Helper()
	options := complete
	options.Steps = parseSteps(t, commands...)
	rehearsal, err := analyzer.Rehearse(t.Context(), snapshot, analyzer.RehearseOptions{Options: options})
	check(t, err)
	running, err := analyzer.Capacity(t.Context(), snapshot, analyzer.CapacityOptions{Options: options, By: "pod"})
	check(t, err)

	last := len(commands) - 1
	outcome := newStepOutcome(commands[last], rehearsal.Steps[last].OK)
	for _, pod := range rehearsal.Pending {
		outcome.Pending[workloadOf(pod.Namespace, pod.Name)]++
	}
	for _, pod := range running.Groups {
		namespace, name, _ := strings.Cut(pod.Name, "/")
		outcome.Running[workloadOf(namespace, name)]++
	}
	return outcome
}
