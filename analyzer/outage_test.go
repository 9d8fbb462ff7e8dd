package analyzer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	f "headroom/analyzer/internal/fixture"
)

func mustOutage(t *testing.T, opts OutageOptions, parts ...f.Part) *OutageResult {
	t.Helper()
	result, err := Outage(t.Context(), f.Load(t, parts...), opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// controlPlaneOf is nodes that each run etcd; the first few members are not ready.
func controlPlaneOf(unready int, names ...string) f.Raw {
	var objects f.Raw
	for i, name := range names {
		etcd := f.Pod("etcd-" + name).In("kube-system").Label("component=etcd").Static().On(name)
		if i < unready {
			etcd.Unready()
		}
		objects = append(objects, f.Node(name).ControlPlane().Object, etcd.Object)
	}
	return objects
}

func TestOutageOfChosenNodes(t *testing.T) {
	web := f.Pod("web").Requests("cpu=1")
	for name, story := range map[string]struct {
		cluster []f.Part
		nodes   string
		// verdicts is before and after the nodes are deleted.
		verdicts string
		// pods is each outcome, with ">node" where it moved, and after a comma the one once the nodes are deleted.
		pods       map[string]string
		quorumLost bool
		down       []string
		budgets    []BudgetBreach
	}{
		"a budget holds nothing back": {
			cluster: partsOf(f.Nodes("a", "b"), f.Deployment(web, "a", "b"), f.Budget("web").MinAvailable("2")), nodes: "a",
			verdicts: "safe safe", pods: map[string]string{"web-v1-0": "moved>b"}, budgets: []BudgetBreach{{"default", "web", 2, 1, 2}},
		},
		"a lone replica is down until it is replaced": {
			cluster: partsOf(f.Nodes("a", "b"), f.Deployment(web, "a")), nodes: "a",
			verdicts: "safe safe", pods: map[string]string{"web-v1-0": "moved>b"}, down: []string{"web for a while"},
		},
		"a bare pod is lost, and a DaemonSet's stays": {
			cluster: partsOf(f.Nodes("a", "b"), f.Pod("debug").On("a"), f.DaemonSet(f.Pod("agent"), "a", "b")), nodes: "a",
			verdicts: "degraded degraded", pods: map[string]string{"debug": "lost", "agent-0": "stays"},
		},
		"a StatefulSet's pod moves only once the node is deleted": {
			cluster: partsOf(f.Nodes("a", "b"), f.StatefulSet(f.Pod("db"), "a", "b")), nodes: "a",
			verdicts: "reduced safe", pods: map[string]string{"db-0": "pending,moved>b"},
		},
		"a StatefulSet of one is down until then": {
			cluster: partsOf(f.Nodes("a", "b"), f.StatefulSet(f.Pod("db"), "a")), nodes: "a",
			verdicts: "degraded safe", pods: map[string]string{"db-0": "pending,moved>b"}, down: []string{"db for good"},
		},
		"a StatefulSet's pod with no room to go to": {
			cluster: partsOf(f.Nodes("a", "b"), f.StatefulSet(f.Pod("db").Requests("cpu=3"), "a", "b")), nodes: "a",
			verdicts: "degraded degraded", pods: map[string]string{"db-0": "pending,pending"},
		},
		"a pod that tolerates the failure for ever is not replaced": {
			cluster: partsOf(f.Nodes("a", "b"), f.Deployment(f.Pod("web").Tolerates(corev1.TaintNodeUnreachable), "a", "b")), nodes: "a",
			verdicts: "reduced safe", pods: map[string]string{"web-v1-0": "pending,moved>b"},
		},
		"a dead node stays a topology domain": {
			cluster: partsOf(f.Nodes("a", "b"), f.Deployment(f.Pod("web").Spreads(corev1.LabelHostname), "a", "b")), nodes: "a",
			verdicts: "reduced safe", pods: map[string]string{"web-v1-0": "pending,moved>b"},
		},
		"a disk stays attached to the dead node": {
			cluster: partsOf(f.Nodes("a", "b"), f.BoundClaim("data", ""), f.Deployment(f.Pod("web").Mounts("data"), "a")), nodes: "a",
			verdicts: "degraded safe", pods: map[string]string{"web-v1-0": "pending,moved>b"}, down: []string{"web for good"},
		},
		"nothing is evicted where most of a small zone is down": {
			cluster: partsOf(f.Nodes("a", "b", "c", "d"), f.Deployment(web, "a", "d")), nodes: "a,b,c",
			verdicts: "reduced safe", pods: map[string]string{"web-v1-0": "pending,moved>d"},
		},
		"one member of three can go": {
			cluster: partsOf(controlPlaneOf(0, "x", "y", "z"), f.Nodes("a", "b"), f.Deployment(web, "a", "b")), nodes: "x,a",
			verdicts: "safe safe", pods: map[string]string{"etcd-x": "stays", "web-v1-0": "moved>b"},
		},
		"without a quorum nothing moves": {
			cluster: partsOf(controlPlaneOf(0, "x", "y", "z"), f.Nodes("a", "b", "c", "d"), f.Deployment(web, "a", "b")), nodes: "x,y,a",
			verdicts: "degraded degraded", pods: map[string]string{"etcd-x": "stays", "etcd-y": "stays", "web-v1-0": "pending"}, quorumLost: true,
		},
		"a member that is not ready has no vote": {
			cluster: partsOf(controlPlaneOf(1, "x", "y", "z")), nodes: "y",
			verdicts: "degraded degraded", pods: map[string]string{"etcd-y": "stays"}, quorumLost: true,
		},
		"and is no loss itself": {
			cluster: partsOf(controlPlaneOf(1, "x", "y", "z")), nodes: "x", verdicts: "safe safe", pods: map[string]string{"etcd-x": "stays"},
		},
		"OpenShift runs etcd on every control-plane node, seen or not": {
			cluster: partsOf(controlPlaneOf(0, "x"), f.Node("y").ControlPlane().Label("node.openshift.io/os_id=rhcos"), f.Node("z").ControlPlane()),
			nodes:   "x", verdicts: "safe safe", pods: map[string]string{"etcd-x": "stays"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := mustOutage(t, OutageOptions{Nodes: strings.Split(story.nodes, ",")}, story.cluster...)
			got, scenario := story, result.Scenarios[0]
			got.verdicts = fmt.Sprint(result.Verdict, " ", scenario.VerdictOnceDeleted)
			got.pods, got.quorumLost, got.down, got.budgets = map[string]string{}, scenario.QuorumLost, nil, scenario.BelowBudget
			for _, pod := range result.Pods {
				got.pods[pod.Name] = strings.TrimSuffix(string(pod.Outcome)+">"+pod.To, ">")
				if later := pod.OnceDeleted; later != nil {
					got.pods[pod.Name] += strings.TrimSuffix(","+string(later.Outcome)+">"+later.To, ">")
				}
			}
			for _, w := range scenario.Interrupted {
				got.down = append(got.down, w.Name+map[bool]string{true: " for good", false: " for a while"}[w.Lasting])
			}
			got.cluster, story.cluster = nil, nil
			if diff := cmp.Diff(story, got, cmp.AllowUnexported(story), cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTwoServersThatShowNoEtcdHaveItElsewhere(t *testing.T) {
	parts := partsOf(f.Node("x").ControlPlane(), f.Node("y").ControlPlane(), f.Nodes("a", "b"), f.Deployment(f.Pod("web"), "a"))
	for nodes, want := range map[string]string{"a": "safe [] false", "x": "safe [unknown-etcd] false", "x,y": "degraded [] true"} {
		result := mustOutage(t, OutageOptions{Nodes: strings.Split(nodes, ",")}, parts...)
		if got := fmt.Sprint(result.Verdict, " ", result.UnverifiedBecause, " ", result.Scenarios[0].QuorumLost); got != want {
			t.Errorf("without %s: got %s, want %s", nodes, got, want)
		}
	}
}

func scenarioVerdicts(scenarios []Scenario) []string {
	var lines []string
	for _, s := range scenarios {
		lines = append(lines, fmt.Sprint(s.By, " ", s.Name, " ", s.Verdict))
	}
	return lines
}

func TestOutageTriesEachNodeAndZoneWorstFirst(t *testing.T) {
	result := mustOutage(t, OutageOptions{},
		f.Node("a").Zone("east"), f.Node("b").Zone("west"), f.Node("c").Zone("west"), f.Node("unzoned").Has("cpu=1"), controlPlaneOf(0, "x"),
		f.Deployment(f.Pod("web").Requests("cpu=2"), "b", "c"), f.Deployment(f.Pod("api").Requests("cpu=1500m"), "a"))
	want := []string{
		"node x degraded", "zone west degraded", "zone east safe", "node a safe", "node b safe", "node c safe", "node unzoned safe",
	}
	if diff := cmp.Diff(want, scenarioVerdicts(result.Scenarios)); diff != "" || result.Verdict != VerdictDegraded {
		t.Errorf("verdict %s; %s", result.Verdict, diff)
	}
}

func TestOutageLeavesOutTheOnlyZone(t *testing.T) {
	result := mustOutage(t, OutageOptions{}, f.Node("a").Zone("east"), f.Node("b").Zone("east"), f.Deployment(f.Pod("web"), "a", "b"))
	if diff := cmp.Diff([]string{"node a safe", "node b safe"}, scenarioVerdicts(result.Scenarios)); diff != "" {
		t.Error(diff)
	}
}

func TestDrainEachSaysWhatHoldsEachNode(t *testing.T) {
	snapshot := f.Load(t, f.Nodes("a", "b", "c"), controlPlaneOf(0, "x"), f.Pod("debug").On("b"),
		f.Deployment(f.Pod("ledger"), "c"), f.Budget("ledger").MinAvailable("1"), f.Deployment(f.Pod("cache").EmptyDir(), "a"))
	result, err := DrainEach(t.Context(), snapshot, DrainEachOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range result.Scenarios {
		words := []string{s.Name, string(s.Verdict), fmt.Sprint(s.NeededFlags)}
		for _, setback := range s.Setbacks {
			words = append(words, setback.Name+":"+setback.WaitsFor)
		}
		got = append(got, strings.Join(words, " "))
	}
	want := []string{"c blocked [] ledger-v1-0:default/ledger", "b degraded [--force] debug:", "x safe []", "a safe [--delete-emptydir-data]"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if !slices.ContainsFunc(result.Warnings, func(w Warning) bool { return w.Code == "quorum" && strings.HasSuffix(w.Message, ": x.") }) {
		t.Errorf("no warning of the quorum in %v", result.Warnings)
	}
}

func TestPlaceSurvive(t *testing.T) {
	zoned := partsOf(f.Node("a").Zone("east"), f.Node("b").Zone("east"), f.Node("c").Zone("west"))
	for name, story := range map[string]struct {
		opts    PlaceOptions
		verdict Verdict
		placed  int
		losses  []string
	}{
		"room for a node's loss":    {PlaceOptions{Requests: "cpu=2", Replicas: 4, Survive: "node"}, VerdictSafe, 4, nil},
		"but not for a large zone":  {PlaceOptions{Requests: "cpu=2", Replicas: 4, Survive: "zone"}, VerdictDegraded, 4, []string{"east"}},
		"one too many for any node": {PlaceOptions{Requests: "cpu=2", Replicas: 5, Survive: "node"}, VerdictDegraded, 5, []string{"a", "b", "c"}},
		"the most for a node":       {PlaceOptions{Requests: "cpu=2", Max: true, Survive: "node"}, VerdictSafe, 4, nil},
		"the most for a zone":       {PlaceOptions{Requests: "cpu=2", Max: true, Survive: "zone"}, VerdictSafe, 2, nil},
		"one on each node only waits": {
			PlaceOptions{Manifests: f.Manifests(t, f.NewDeployment(f.Pod("web").OnePerNode(), 3)), Survive: "node"}, VerdictReduced, 3, nil,
		},
		"a bare pod never survives": {PlaceOptions{Manifests: f.Manifests(t, f.Pod("job")), Survive: "node"}, VerdictDegraded, 1, []string{"a"}},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Place(t.Context(), f.Load(t, zoned...), story.opts)
			if err != nil {
				t.Fatal(err)
			}
			var losses []string
			for _, loss := range result.Survival.Unsurvived {
				losses = append(losses, loss.Name)
			}
			if result.Verdict != story.verdict || result.Workloads[0].Placed != story.placed || !slices.Equal(losses, story.losses) {
				t.Errorf("%s with %d placed and losses %v; want %s, %d, %v",
					result.Verdict, result.Workloads[0].Placed, losses, story.verdict, story.placed, story.losses)
			}
		})
	}
}

func TestPlaceDoubtsASurvivalThatRestsOnLuck(t *testing.T) {
	// Once a fails, big has a place only if small leaves c to it. The bare pod is lost in any order, and is not the question.
	snapshot := f.Load(t, f.Node("a").Has("cpu=64").Label("ssd=true"), f.Node("b").Has("cpu=3"), f.Node("c").Has("cpu=3").Label("ssd=true"),
		f.Deployment(f.Pod("small").Requests("cpu=1"), "a"), f.Pod("bare").On("a"))
	manifests := f.Manifests(t, f.NewDeployment(f.Pod("big").Requests("cpu=3").Selects("ssd=true"), 1))
	result := succeeded(Place(t.Context(), snapshot, PlaceOptions{Manifests: manifests, Survive: "node"}))(t)
	if result.Verdict != VerdictSafe || !slices.Equal(result.UnverifiedBecause, []string{"tight"}) {
		t.Errorf("got %v, want safe but tight", result.Judgement)
	}
}
