package analyzer_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"headroom/analyzer"
	"headroom/analyzer/internal/fixture"
	"headroom/loader"
)

// Above 100 nodes only some are scored, and which must not depend on a name.
func TestAnAnonymizedSnapshotSendsEveryPodToTheSameNode(t *testing.T) {
	for seed, nodes := range []int{9, 14, 30, 160} {
		t.Run(fmt.Sprint(nodes, " nodes"), func(t *testing.T) {
			original := fixture.Load(t, fixture.Random(uint64(seed), nodes))
			anonymous, originalOf := loader.Anonymize(original)
			moves := func(s *loader.Snapshot, nameOf func(string) string) (moves []string) {
				var zoneOfFirst string
				for node := range loader.Objects[corev1.Node](s) {
					zoneOfFirst = node.Labels[corev1.LabelTopologyZone]
					break
				}
				result, err := analyzer.Outage(t.Context(), s, analyzer.OutageOptions{Selector: corev1.LabelTopologyZone + "=" + zoneOfFirst})
				if err != nil {
					t.Fatal(err)
				}
				for _, pod := range result.Pods {
					moves = append(moves, fmt.Sprint(nameOf(pod.Name), " ", pod.Outcome, " ", nameOf(pod.To)))
				}
				return moves
			}
			want := moves(original, func(name string) string { return name })
			if diff := cmp.Diff(want, moves(anonymous, func(alias string) string { return originalOf[alias] })); diff != "" || len(want) < nodes/2 {
				t.Errorf("of %d pods (-original +anonymized):\n%s", len(want), diff)
			}
		})
	}
}
