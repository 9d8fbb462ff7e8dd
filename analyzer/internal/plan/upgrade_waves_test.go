package plan

import (
	"fmt"
	"testing"

	"headroom/analyzer/internal/cluster"
	"headroom/analyzer/internal/control"
	f "headroom/analyzer/internal/fixture"
)

func TestOneNodeAtATimeIsPlannedInLinearWork(t *testing.T) {
	work := func(count int) int {
		names := make([]string, count)
		for i := range names {
			names[i] = fmt.Sprintf("n%03d", i)
		}
		c, err := cluster.New(f.Load(t, f.Nodes(names...), f.Deployment(f.Pod("db").OnePerNode(), names...), f.Budget("db").MaxUnavailable("1")), false)
		if err != nil {
			t.Fatal(err)
		}
		search := New(t.Context(), control.New(t.Context(), c))
		if upgrade, _ := search.Order(nil, []Pool{{Nodes: c.Nodes, Width: count}}); len(upgrade.Waves) != count {
			t.Errorf("%d nodes took %d waves", count, len(upgrade.Waves))
		}
		return search.spent
	}
	if few, many := work(80), work(320); many > 6*few {
		t.Errorf("four times the nodes took the work from %d to %d", few, many)
	}
}
