package report

import (
	"slices"
	"strings"

	"headroom/analyzer"
	"headroom/internal/english"
	"headroom/report/internal/render"
)

func roomSection(rooms []analyzer.PoolRoom) render.Section {
	type row = analyzer.PoolRoom
	mostCPU, mostMemory := func(r *row) *analyzer.NodeRoom { return r.MostCPU }, func(r *row) *analyzer.NodeRoom { return r.MostMemory }
	gap := func(key, title string, unit render.Unit, of func(*row) *analyzer.NodeRoom) column[row] {
		return cellColumn(key, title, unit, func(r *row) render.Cell {
			switch g := of(r); {
			case g == nil && unit == render.Text:
				return render.Cell{}
			case g == nil:
				return render.Number(0).Toned(render.Caution)
			case unit == render.Millicores:
				return render.Number(g.CPU)
			case unit == render.Bytes:
				return render.Number(g.Memory)
			default:
				return render.String(g.Node)
			}
		})
	}
	columns := []column[row]{
		textColumn("pool", "Pool", func(r *row) string { return r.Pool }),
		gap("most_cpu", "Most CPU", render.Millicores, mostCPU),
		gap("most_cpu_memory", "With memory", render.Bytes, mostCPU),
		gap("most_cpu_node", "Node with most CPU", render.Text, mostCPU).wide(),
		gap("most_memory", "Most memory", render.Bytes, mostMemory),
		gap("most_memory_cpu", "With CPU", render.Millicores, mostMemory),
		gap("most_memory_node", "Node with most memory", render.Text, mostMemory).wide(),
	}
	stranded := map[string]bool{}
	for i := range rooms {
		for name := range rooms[i].Stranded {
			stranded[name] = true
		}
	}
	names := resourceNames(stranded)
	for _, name := range names {
		columns = append(columns, cellColumn(columnKey(name)+"_stranded", shortTitle(name, names)+" stranded", resourceUnit(name),
			func(r *row) render.Cell { return render.Number(r.Stranded[name]) }).wideIf(name != cpu && name != memory))
	}
	columns = append(columns,
		proseColumn("ran_out", "Ran out of", ranOut).wideIf(!slices.ContainsFunc(rooms, func(r row) bool { return len(r.RanOut) > 0 })),
		textColumn("taints", "Taints to tolerate", func(r *row) string { return strings.Join(r.Taints, " ") }).wide(),
	)
	return render.Section{
		Title: "The largest pod that fits",
		Text: []string{"A pod must fit on one node. Each pool shows the largest that does, once by CPU and once by memory, with what else that node has free. " +
			"Stranded capacity is free, but on nodes that have too little of something else for the pool's typical pod."},
		Tables: []render.Table{tableOf("room", "Largest pod and stranded", rooms, columns...)},
	}
}

// ranOut is "CPU on 2 nodes, pod slots on 1 node".
func ranOut(room *analyzer.PoolRoom) string {
	words := map[string]string{cpu: "CPU", memory: "memory", podSlots: "pod slots"}
	var parts []string
	for _, name := range resourceNames(room.RanOut) {
		parts = append(parts, words[name]+" on "+english.Plural(room.RanOut[name], "node"))
	}
	return strings.Join(parts, ", ")
}
