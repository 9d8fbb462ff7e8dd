package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const overrideFlags = " --ignore-daemonsets --delete-emptydir-data --force"

// command makes one runbook step. Some are meant to fail: a label without --overwrite, a drain without its flags.
// It names only pods whose names the model can know: those of StatefulSets, and bare ones.
func (g *generator) command() string {
	if g.chance(40) {
		return "kubectl " + g.nodeCommand(pick(g, g.nodes...))
	}
	return "kubectl " + g.workloadCommand(pick(g, g.workloads...))
}

func (g *generator) nodeCommand(node string) string {
	taint := pick(g, taints...)
	return pick(g,
		"cordon "+node,
		"cordon -l pool="+pick(g, pools...),
		"uncordon -l kubernetes.io/os=linux",
		"drain "+node+overrideFlags,
		"drain node/"+node+overrideFlags+pick(g, "", " --disable-eviction", " --pod-selector tier="+pick(g, tiers...)),
		"drain "+node+pick(g, "", " --ignore-daemonsets=true"),
		"label node "+node+" disk=ssd",
		"label no "+node+" disk-",
		"label nodes "+node+" pool="+pick(g, pools...)+pick(g, "", " --overwrite"),
		"taint nodes "+node+" "+taint.ToString()+pick(g, "", " --overwrite"),
		"taint node "+node+" "+taints[2].ToString(),
		"taint node "+node+" "+taint.Key+"-",
		"delete node "+node,
	)
}

func (g *generator) workloadCommand(w workload) string {
	target := fmt.Sprintf("%s/%s -n %s", strings.ToLower(w.kind), w.name, w.namespace)
	choices := []func() string{
		g.applyCommand,
		func() string { return "run " + g.name("bare") + " --image=" + images[0] + " -n " + g.namespace() },
		func() string { return "delete " + target },
		func() string {
			return "annotate namespace " + plainNamespace + " scheduler.alpha.kubernetes.io/node-selector=disk=ssd"
		},
	}
	if w.replicas > 0 {
		scale := func() string { return fmt.Sprintf("scale %s --replicas=%d", target, pick(g, 0, 1, 5, 9)) }
		restart := func() string { return "rollout restart " + target }
		choices = append(choices, scale, scale, restart, restart,
			func() string {
				return "set resources " + target + " -c app --requests=cpu=" + pick(g, "20m", "700m", "12")
			},
			func() string {
				return "patch " + target + pick(g, "", " --type merge") + ` -p '{"spec":{"template":{"spec":{"nodeSelector":{"disk":"` + pick(g, "ssd", "tape") + `"}}}}}'`
			},
			func() string { return "delete pods -l app=" + w.name + " -n " + w.namespace + " --wait=false" })
	}
	if w.kind == "StatefulSet" {
		choices = append(choices, func() string { return "delete pod " + w.name + "-0 -n " + w.namespace + " --wait=false" })
	}
	return pick(g, choices...)()
}

func (g *generator) applyCommand() string {
	o := pick[object](g, g.deployment(g.namespace()), g.deployment(plainNamespace), g.statefulSet(), g.daemonSet())
	g.remember(o)
	manifest, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return pick(g, "apply", "create") + " -f - <<'EOF'\n" + string(manifest) + "\nEOF"
}

// drainTargets picks one node, or often several, in name order.
func (g *generator) drainTargets() []string {
	var nodes []string
	for _, i := range g.Perm(len(g.nodes))[:pick(g, 1, 1, 1, 2, 2, 3)] {
		nodes = append(nodes, g.nodes[i])
	}
	slices.Sort(nodes)
	return nodes
}
