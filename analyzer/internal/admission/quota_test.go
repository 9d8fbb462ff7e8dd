package admission

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func quotaWith(t *testing.T, spec string) *corev1.ResourceQuota {
	t.Helper()
	return parse[corev1.ResourceQuota](t, "{metadata: {name: q}, spec: {"+spec+"}}")
}

func TestCharge(t *testing.T) {
	pod := podWith(t, `overhead: {cpu: 100m}, containers: [{resources: {requests: {cpu: 1, example.com/gpu: 2}, limits: {cpu: 2}}}]`)
	quota := quotaWith(t, `hard: {cpu: 9, limits.cpu: 9, requests.example.com/gpu: 9, pods: 9, count/pods: 9, services: 9}`)
	for phase, want := range map[corev1.PodPhase]string{
		corev1.PodRunning:   `{cpu: 1100m, limits.cpu: 2100m, requests.example.com/gpu: 2, pods: 1, count/pods: 1}`,
		corev1.PodSucceeded: `{count/pods: 1}`,
	} {
		pod.Status.Phase = phase
		if diff := cmp.Diff(*parse[corev1.ResourceList](t, want), Charge(pod, quota)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", phase, diff)
		}
	}
}

func TestChargeHonoursScopes(t *testing.T) {
	const (
		burstable = `containers: [{resources: {requests: {cpu: 1}}}]`
		reaching  = `affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{namespaces: [other]}]}}`
	)
	byClass := func(rule string) string {
		return `scopeSelector: {matchExpressions: [{scopeName: PriorityClass, ` + rule + `}]}`
	}
	for _, c := range []struct{ scope, inside, outside string }{
		{`scopes: [BestEffort]`, `containers: [{resources: {requests: {cpu: 0}}}]`, burstable},
		{`scopes: [NotBestEffort]`, `resources: {limits: {memory: 1Gi}}`, `containers: [{}]`},
		{`scopes: [Terminating]`, `activeDeadlineSeconds: 5`, ``},
		{`scopes: [NotTerminating, NotBestEffort]`, burstable, `activeDeadlineSeconds: 5, ` + burstable},
		{`scopes: [CrossNamespacePodAffinity]`, reaching, ``},
		{byClass(`operator: In, values: [high]`), `priorityClassName: high`, `priorityClassName: low`},
		{byClass(`operator: NotIn, values: [high]`), ``, `priorityClassName: high`},
		{byClass(`operator: Exists`), `priorityClassName: low`, ``},
	} {
		quota := quotaWith(t, `hard: {pods: 1}, `+c.scope)
		if Charge(podWith(t, c.inside), quota) == nil {
			t.Errorf("%s does not charge {%s}", c.scope, c.inside)
		}
		if Charge(podWith(t, c.outside), quota) != nil {
			t.Errorf("%s charges {%s}", c.scope, c.outside)
		}
	}
}

func TestCheckQuota(t *testing.T) {
	const oneCore = `containers: [{name: app, resources: {requests: {cpu: 1}}}]`
	for name, c := range map[string]struct{ quota, used, spec, want string }{
		"an exact fit": {quota: `hard: {cpu: 2}`, used: `cpu: 1`, spec: oneCore},
		"only what is exceeded is named": {
			quota: `hard: {requests.cpu: 2, pods: 3, count/pods: 9}`, used: `requests.cpu: 1500m, pods: 3`, spec: oneCore,
			want: "exceeded quota: q, requested: pods=1,requests.cpu=1, used: pods=3,requests.cpu=1500m, limited: pods=3,requests.cpu=2",
		},
		"an excess that the pod does not add to": {
			quota: `hard: {cpu: 1}`, used: `cpu: 5`, spec: `containers: [{resources: {requests: {cpu: 0}}}]`,
		},
		"every container must state what is limited": {
			quota: `hard: {limits.memory: 1Gi, cpu: 9}`, spec: oneCore + `, initContainers: [{name: a}]`,
			want: "failed quota: q: must specify cpu for: a; limits.memory for: a,app",
		},
		"pod-level resources excuse the containers": {quota: `hard: {cpu: 9}`, spec: `resources: {requests: {cpu: 1}}, containers: [{}]`},
		"a pod out of scope":                        {quota: `hard: {pods: 0}, scopes: [BestEffort]`, spec: oneCore},
	} {
		t.Run(name, func(t *testing.T) {
			used := *parse[corev1.ResourceList](t, "{"+c.used+"}")
			if got := CheckQuota(podWith(t, c.spec), quotaWith(t, c.quota), used); got != c.want {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
		})
	}
}
