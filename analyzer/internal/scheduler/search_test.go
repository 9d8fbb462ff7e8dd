package scheduler

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"headroom/analyzer/internal/cluster"
	f "headroom/analyzer/internal/fixture"
)

func TestSearchFindsTheFirstNodesThatPassEveryFilter(t *testing.T) {
	for _, size := range []int{7, 260} {
		c, err := cluster.New(f.Load(t, f.Random(uint64(size), size)), false)
		if err != nil {
			t.Fatal(err)
		}
		s, cutShort := New(c), 0
		for _, pod := range c.Pods {
			p, enough := s.prepare(pod), feasibleShare(size)
			order := s.searchOrder(p)
			want := slices.DeleteFunc(slices.Concat(order[:]...), func(node *cluster.Node) bool { return p.check(node) != 0 })
			if len(want) > enough {
				want = want[:enough]
				cutShort++
			}
			if got := s.findFeasible(p); !slices.Equal(got, want) {
				t.Fatalf("%s among %d nodes: the search found %d, and the filters pass %d", pod.Key(), size, len(got), len(want))
			}
		}
		if size > 100 && cutShort == 0 {
			t.Error("no search stopped at its share")
		}
	}
}

func TestSearchTakesTheZonesInTurn(t *testing.T) {
	c, err := cluster.New(f.Load(t, f.Node("a").Zone("x"), f.Node("b").Zone("x"), f.Node("c").Zone("x"), f.Node("d").Zone("y"), f.Node("e").Zone("y")), false)
	if err != nil {
		t.Fatal(err)
	}
	var zones []string
	for _, node := range c.Ring {
		zones = append(zones, node.Object.Labels[corev1.LabelTopologyZone])
	}
	if got := strings.Join(zones, ""); got != "xyxyx" {
		t.Errorf("zones are searched as %s, want xyxyx", got)
	}
}

func TestNarrowPercentIsExactAtTheEdges(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		whole := exactInFloat - 1 - rng.Int64N(exactInFloat-1)>>rng.IntN(44)
		part := min(whole, whole*rng.Int64N(101)/100+rng.Int64N(2))
		if got, want := narrowPercentOf(part, whole), percentOf(part, whole); got != want {
			t.Fatalf("%d of %d is %d%%, want %d%%", part, whole, got, want)
		}
	}
}
