package analyzer_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	f "headroom/analyzer/internal/fixture"
)

func TestDaemonSetsFollowNodes(t *testing.T) {
	labelled := having(f.Node("a").Label("logs=on"), f.Node("b"), f.DaemonSet(f.Pod("agent").Selects("logs=on"), "a"))
	tainted := having(f.Node("a"), f.Node("b").Taint("k", corev1.TaintEffectNoSchedule), f.DaemonSet(f.Pod("agent"), "a"))
	everywhere := having(f.Nodes("a", "b", "c"), f.DaemonSet(f.Pod("agent").Requests("cpu=3"), "a", "b", "c"))
	checkRehearsals(t, map[string]rehearsal{
		"a label starts a pod":         {cluster: labelled, runbook: "kubectl label no b logs=on", pods: "started:b=1"},
		"even on a cordoned node":      {cluster: labelled, runbook: "kubectl cordon b; kubectl label no b logs=on", pods: "started:b=1"},
		"its removal stops one":        {cluster: labelled, runbook: "kubectl label no a logs-", pods: "removed=1", verdict: "safe"},
		"a lifted taint starts one":    {cluster: tainted, runbook: "kubectl taint no b k-", pods: "started:b=1"},
		"NoSchedule leaves one":        {cluster: tainted, runbook: "kubectl taint no a k:NoSchedule", pods: "none"},
		"but it is not made again":     {cluster: tainted, runbook: "kubectl taint no a k:NoSchedule; kubectl delete pod agent-0", pods: "removed=1"},
		"NoExecute stops one":          {cluster: tainted, runbook: "kubectl taint no a k:NoExecute", pods: "removed=1"},
		"until it is lifted":           {cluster: tainted, runbook: "kubectl taint no a k:NoExecute; kubectl taint no a k-", pods: "started:a=1"},
		"an added node gets one":       {cluster: labelled, runbook: "headroom add-node --like a --name n", pods: "started:n-1=1"},
		"unless it is not selected":    {cluster: labelled, runbook: "headroom add-node --like b", pods: "none"},
		"a new set covers every node":  {cluster: tainted, runbook: applying(t, "apply", f.Raw{f.DaemonSet(f.Pod("new").Tolerates("k")).Object}), pods: "started:a=1 started:b=1"},
		"a full node leaves it short":  {cluster: append(labelled, f.Pod("big").Requests("cpu=4").On("b")), runbook: applying(t, "apply", f.Raw{f.DaemonSet(f.Pod("new").Requests("cpu=1")).Object}), verdict: "degraded"},
		"a restart frees room first":   {cluster: everywhere, runbook: "kubectl rollout restart ds agent", pods: "moved:a=1 moved:b=1 moved:c=1"},
		"a bad update stops at a node": {cluster: everywhere, runbook: "kubectl set resources ds agent --requests cpu=5", pods: "pending=1", note: "stalls"},
		"a surge needs room for two": {
			cluster: everywhere, verdict: "degraded", pods: "pending=1",
			runbook: `kubectl patch ds agent -p '{"spec":{"updateStrategy":{"rollingUpdate":{"maxSurge":1,"maxUnavailable":0}}}}'; kubectl rollout restart ds`,
		},
	})
}

func TestNoExecuteEvicts(t *testing.T) {
	tolerating := func(seconds *int64) []f.Part {
		return having(f.Nodes("a", "b"), f.Deployment(f.Pod("web").Tolerates("k").With(func(p *corev1.Pod) {
			p.Spec.Tolerations[0].Effect, p.Spec.Tolerations[0].TolerationSeconds = corev1.TaintEffectNoExecute, seconds
		}), "a"))
	}
	const taint = "kubectl taint node a k=v:NoExecute"
	checkRehearsals(t, map[string]rehearsal{
		"whatever the budget": {cluster: append(webOnAB(), f.Budget("web").MinAvailable("2")), runbook: taint, pods: "moved:b=1"},
		"a bare pod for good": {cluster: having(f.Nodes("a", "b"), f.Pod("bare").On("a")), runbook: taint, pods: "lost=1", verdict: "degraded"},
		"not a tolerant pod":  {cluster: tolerating(nil), runbook: taint, pods: "none"},
		"once its time is up": {cluster: tolerating(new(int64(60))), runbook: "kubectl cordon a; " + taint, pods: "moved:b=1"},
		"not a static pod":    {cluster: having(f.Nodes("a"), f.Pod("etcd-a").Static().On("a")), runbook: taint, pods: "none"},
	})
}

func TestStatefulSetsKeepNamesAndClaims(t *testing.T) {
	claimed := func(change func(*appsv1.StatefulSetSpec)) []f.Part {
		set := f.StatefulSet(f.Pod("db"), "a")
		set.Object.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*f.Claim("data", "disk")}
		set.Pods[0].Mounts("data-db-0")
		change(&set.Object.Spec)
		return having(f.Node("a").Zone("x"), f.Node("b").Zone("y"), set,
			f.BoundClaim("data-db-0", corev1.LabelTopologyZone+"=x"), f.Raw{f.WaitingClass("disk", "disk.example.com")})
	}
	retained := claimed(func(*appsv1.StatefulSetSpec) {})
	disposable := claimed(func(spec *appsv1.StatefulSetSpec) {
		spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenScaled: "Delete"}
	})
	three := func(policy appsv1.PodManagementPolicyType) []f.Part {
		set := f.StatefulSet(f.Pod("db").Requests("cpu=1"), "a", "a", "a")
		set.Object.Spec.PodManagementPolicy = policy
		return having(f.Nodes("a"), set)
	}
	const (
		downAndUp = "kubectl cordon a; kubectl scale sts db --replicas 0; kubectl scale sts db --replicas 1"
		tooBig    = "kubectl set resources sts db --requests cpu=5\n"
		mend      = "kubectl set resources sts db --requests cpu=500m\n"
	)
	checkRehearsals(t, map[string]rehearsal{
		"the name comes back":        {cluster: three(""), runbook: "kubectl delete pod db-1; kubectl delete pod db-1", pods: "moved:a=1"},
		"the claim holds it":         {cluster: retained, runbook: "kubectl cordon a; kubectl delete pod db-0", pods: "pending=1"},
		"across a scale-down":        {cluster: retained, runbook: downAndUp, pods: "pending=1"},
		"unless that deletes it":     {cluster: disposable, runbook: downAndUp + "; kubectl delete pod db-0", pods: "moved:b=1"},
		"a new replica gets its own": {cluster: retained, runbook: "kubectl cordon a; kubectl scale sts db --replicas 2", pods: "started:b=1"},
		"a claim in use lingers":     {cluster: retained, runbook: "kubectl delete pvc data-db-0", verdict: "blocked"},
		"the highest goes first":     {cluster: three(""), runbook: "kubectl scale sts db --replicas 2; kubectl delete pod db-2", verdict: "refused"},
		"in order, one waits":        {cluster: three(""), runbook: "kubectl scale sts db --replicas 7", pods: "pending=1 started:a=1", note: "only 5 of its 7"},
		"in parallel, all do":        {cluster: three("Parallel"), runbook: "kubectl scale sts db --replicas 7", pods: "pending=3 started:a=1"},
		"an update stops at one":     {cluster: three(""), runbook: tooBig, pods: "pending=1", verdict: "degraded"},
		"and stays stuck in order":   {cluster: three(""), runbook: tooBig + mend, pods: "none", verdict: "degraded"},
		"until the pod is deleted":   {cluster: three(""), runbook: tooBig + mend + "kubectl delete pod db-2", pods: "moved:a=3"},
		"but not in parallel":        {cluster: three("Parallel"), runbook: tooBig + mend, pods: "moved:a=3"},
		"a partition spares some": {
			cluster: three(""), pods: "moved:a=1",
			runbook: `kubectl patch sts db -p '{"spec":{"updateStrategy":{"rollingUpdate":{"partition":2}}}}'; kubectl rollout restart sts db`,
		},
		"a dead node holds it": {cluster: having(f.Nodes("a", "b"), f.StatefulSet(f.Pod("db"), "a")), runbook: "headroom fail-node a", pods: "pending=1"},
		"until it is deleted":  {cluster: having(f.Nodes("a", "b"), f.StatefulSet(f.Pod("db"), "a")), runbook: "headroom fail-node a; kubectl delete node a", pods: "started:b=1"},
	})
}

func TestStatefulSetsGoOnWithAnUpdateThatTheSnapshotCaught(t *testing.T) {
	// The update waits for db-1, which finds no room beside db-0.
	caught := func(strategy appsv1.StatefulSetUpdateStrategyType) []f.Part {
		db := f.StatefulSet(f.Pod("db").Requests("cpu=3").Label(appsv1.StatefulSetRevisionLabel+"=new"), "a", "")
		db.Object.Spec.UpdateStrategy.Type = strategy
		db.Object.Status.CurrentRevision, db.Object.Status.UpdateRevision = "old", "new"
		db.Pods[0].Label(appsv1.StatefulSetRevisionLabel + "=old")
		return having(f.Node("a"), f.Node("b").Cordoned(), db)
	}
	checkRehearsals(t, map[string]rehearsal{
		"once it has room":    {cluster: caught(""), runbook: "kubectl uncordon b", pods: "moved:a=1 started:b=1"},
		"but not by OnDelete": {cluster: caught("OnDelete"), runbook: "kubectl uncordon b", pods: "started:b=1"},
	})
}

func TestRollingUpdatesHonourTheirLimits(t *testing.T) {
	// The four replicas fill the node.
	full := func(strategy appsv1.DeploymentStrategy) []f.Part {
		web := f.Deployment(f.Pod("web").Requests("cpu=1"), "a", "a", "a", "a")
		web.Object.Spec.Strategy = strategy
		return having(f.Nodes("a"), web)
	}
	limits := func(surge, unavailable string) []f.Part {
		return full(appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{
			MaxSurge: new(intstr.Parse(surge)), MaxUnavailable: new(intstr.Parse(unavailable)),
		}})
	}
	const restart, tooBig = "kubectl rollout restart deploy web\n", "kubectl set resources deploy web --requests cpu=5"
	checkRehearsals(t, map[string]rehearsal{
		"no room to surge":         {cluster: limits("1", "0"), runbook: restart, pods: "pending=1", verdict: "degraded", note: "stalls"},
		"a percentage rounds up":   {cluster: limits("30%", "10%"), runbook: restart, pods: "pending=2"},
		"one may be unavailable":   {cluster: limits("0", "1"), runbook: restart, pods: "removed=4 started:a=4", verdict: "safe"},
		"the defaults go through":  {cluster: full(appsv1.DeploymentStrategy{}), runbook: restart, verdict: "safe"},
		"a bad one keeps the rest": {cluster: limits("1", "2"), runbook: tooBig, pods: "pending=3 removed=2"},
		"Recreate stops them all":  {cluster: full(appsv1.DeploymentStrategy{Type: "Recreate"}), runbook: tooBig, pods: "pending=4 removed=4"},
		"a node ends the stall":    {cluster: limits("1", "0"), runbook: restart + "headroom add-node --like a --name n", pods: "removed=4 started:a=2 started:n-1=2"},
		"so does a new limit": {
			cluster: limits("1", "0"), pods: "removed=4 started:a=4", verdict: "safe",
			runbook: restart + `kubectl patch deploy web -p '{"spec":{"strategy":{"rollingUpdate":{"maxUnavailable":1}}}}'`,
		},
		"scaling a stalled one adds old pods too": {
			cluster: limits("0", "1"), runbook: tooBig + "; kubectl scale deploy web --replicas 5", pods: "started:a=1",
		},
		"neither limit": {
			cluster: limits("1", "0"), runbook: `kubectl patch deploy web -p '{"spec":{"strategy":{"rollingUpdate":{"maxSurge":0}}}}'`, verdict: "refused",
		},
	})
}

func TestPendingPodsAreRetried(t *testing.T) {
	full := having(f.Nodes("a"), f.Deployment(f.Pod("web").Requests("cpu=3"), "a"), f.Pod("late").Requests("cpu=2"))
	checkRehearsals(t, map[string]rehearsal{
		"after a label":      {cluster: having(f.Nodes("a"), f.Pod("p").Selects("gpu=true")), runbook: "kubectl label no a gpu=true", pods: "started:a=1"},
		"after an uncordon":  {cluster: having(f.Node("a").Cordoned(), f.Pod("p")), runbook: "kubectl uncordon a", pods: "started:a=1"},
		"after a scale-down": {cluster: full, runbook: "kubectl scale deploy web --replicas 0", pods: "removed=1 started:a=1"},
		"on a new node":      {cluster: full, runbook: "headroom add-node --like a --name n", pods: "started:n-1=1"},
		"and may come first": {cluster: full, runbook: "kubectl delete pod web-v1-0", pods: "pending=1 started:a=1", verdict: "degraded"},
		"beside a new pod":   {cluster: having(f.Nodes("a"), f.Pod("p").Joins("db", corev1.LabelHostname)), runbook: "kubectl run db --image x -l app=db", pods: "started:a=2"},
		"once a quota goes": {
			cluster: webOnAB(), pods: "started:a=1 started:b=1",
			runbook: "kubectl create quota q --hard pods=2; kubectl scale deploy web --replicas 4; kubectl delete quota q",
		},
		"once a node attaches more": {
			cluster: having(f.Nodes("a"), f.Raw{f.WaitingClass("disk", f.Driver), f.AttachLimit("a", 0), f.Claim("data", "disk")}, f.Pod("p").Mounts("data")),
			runbook: applying(t, "apply", f.Raw{f.AttachLimit("a", 1)}), pods: "started:a=1",
		},
		"a Job is suspended": {cluster: having(f.Nodes("a"), f.Job(f.Pod("batch"), "a", "a")), runbook: `kubectl patch job batch -p '{"spec":{"suspend":true}}'`, pods: "removed=2"},
	})
}

func TestANomineeGivesUpItsRoom(t *testing.T) {
	held := having(f.Nodes("a", "b"),
		f.Pod("next").Requests("cpu=3").Selects("gpu=true").With(func(p *corev1.Pod) { p.Status.NominatedNodeName = "a" }),
		f.Pod("other").Requests("cpu=2").Selects(corev1.LabelHostname+"=a"))
	checkRehearsals(t, map[string]rehearsal{
		"not while it waits":       {cluster: held, runbook: "kubectl label no b disk=ssd", pods: "none"},
		"when it is deleted":       {cluster: held, runbook: "kubectl label no b disk=ssd; kubectl delete pod next", pods: "removed=1 started:a=1"},
		"when it starts elsewhere": {cluster: held, runbook: "kubectl label no b disk=ssd; kubectl label no b gpu=true", pods: "started:a=1 started:b=1"},
	})
}
