package admission

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

// podWith reads the fields of a pod's spec, in YAML's flow style.
func podWith(t *testing.T, spec string) *corev1.Pod {
	t.Helper()
	return parse[corev1.Pod](t, "{metadata: {name: p, namespace: shop, labels: {rev: new}}, spec: {"+spec+"}}")
}

const (
	classes = `PriorityClasses: [{metadata: {name: high}, value: 9, preemptionPolicy: Never},
		{metadata: {name: usual}, value: 5, globalDefault: true}, {metadata: {name: usual2}, value: 3, globalDefault: true}]`
	sandbox = `RuntimeClasses: [{metadata: {name: vm}, handler: vm, overhead: {podFixed: {cpu: 250m}},
		scheduling: {nodeSelector: {vm: "yes"}, tolerations: [{key: vm, operator: Exists}]}}]`
	fiveMinutes = `{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300},
		{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}`
)

func limitRange(items string) string { return "LimitRanges: [{spec: {limits: [" + items + "]}}]" }

func annotated(annotations string) string {
	return "Namespace: {metadata: {name: shop, annotations: {" + annotations + "}}}"
}

func TestAdmitStores(t *testing.T) {
	// Priority and tolerations, which every pod gets, are compared only where a case names them.
	for name, c := range map[string]struct {
		policy, spec, want string
		unknown            []string
	}{
		"a limit becomes the request, but an explicit zero stays": {
			spec: `containers: [{resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 0}}}]`,
			want: `containers: [{resources: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 0, memory: 1Gi}}}]`,
		},
		"amounts round up to a thousandth": {
			spec: `initContainers: [{resources: {requests: {cpu: 608u}}}]`,
			want: `initContainers: [{resources: {requests: {cpu: 1m}}}]`,
		},
		"the host's network makes every port a host port": {
			spec: `hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]`,
			want: `hostNetwork: true, containers: [{ports: [{containerPort: 80, hostPort: 80, protocol: TCP}]}]`,
		},
		"a pod-level limit brings the containers' request, else its own": {
			spec: `resources: {limits: {cpu: 2, memory: 1Gi}}, containers: [{resources: {requests: {cpu: 1}}}]`,
			want: `resources: {limits: {cpu: 2, memory: 1Gi}, requests: {cpu: 1, memory: 1Gi}}, containers: [{resources: {requests: {cpu: 1}}}]`,
		},
		"a container's own limit precedes the default request": {
			policy: limitRange(`{type: Container, defaultRequest: {cpu: 100m, memory: 1Mi}}`),
			spec:   `containers: [{resources: {limits: {cpu: 1}}}]`,
			want:   `containers: [{resources: {limits: {cpu: 1}, requests: {cpu: 1, memory: 1Mi}}}]`,
		},
		"a LimitRange's defaults fall back to its bounds": {
			policy: limitRange(`{type: Container, max: {cpu: 2}, min: {memory: 1Mi}}`),
			spec:   `containers: [{}]`,
			want:   `containers: [{resources: {limits: {cpu: 2}, requests: {cpu: 2, memory: 1Mi}}}]`,
		},
		"a named class sets priority and preemption": {
			policy: classes, spec: `priorityClassName: high`, want: `priorityClassName: high, priority: 9, preemptionPolicy: Never`,
		},
		"the lowest default class applies": {
			policy: classes, want: `priorityClassName: usual2, priority: 3, preemptionPolicy: PreemptLowerPriority`,
		},
		"system classes need no listing": {
			spec: `priorityClassName: system-node-critical`,
			want: `priorityClassName: system-node-critical, priority: 2000001000, preemptionPolicy: PreemptLowerPriority`,
		},
		"a stored priority stands in for an unseen class": {
			spec: `priorityClassName: gold, priority: 7`, want: `priorityClassName: gold, priority: 7`,
		},
		"unseen classes are reported": {
			spec: `priorityClassName: gold, runtimeClassName: vm`, want: `priorityClassName: gold, runtimeClassName: vm`,
			unknown: []string{`PriorityClass "gold"`, `RuntimeClass "vm"`},
		},
		"a RuntimeClass adds overhead, selector and tolerations": {
			policy: sandbox, spec: `runtimeClassName: vm, tolerations: [{key: vm, value: a}]`,
			want: `runtimeClassName: vm, overhead: {cpu: 250m}, nodeSelector: {vm: "yes"}, tolerations: [` + fiveMinutes + `, {key: vm, operator: Exists}]`,
		},
		"a blanket toleration gets no time limit": {
			spec: `tolerations: [{operator: Exists}]`, want: `tolerations: [{operator: Exists}]`,
		},
		"the namespace's selector joins the pod's": {
			policy: annotated(`scheduler.alpha.kubernetes.io/node-selector: "env=dev, os=linux"`),
			spec:   `nodeSelector: {disk: ssd}`, want: `nodeSelector: {disk: ssd, env: dev, os: linux}`,
		},
		"OpenShift's cluster-wide selector applies": {
			policy: `OpenShift: true, DefaultNodeSelector: role=app, ` + annotated(""), want: `nodeSelector: {role: app}`,
		},
		"an empty project selector overrides it": {
			policy: `OpenShift: true, DefaultNodeSelector: role=app, ` + annotated(`openshift.io/node-selector: ""`),
		},
		"an unseen project might override it": {
			policy: `OpenShift: true, DefaultNodeSelector: role=app`, want: `nodeSelector: {role: app}`, unknown: []string{`Namespace "shop"`},
		},
		"a project selector means nothing elsewhere": {policy: annotated(`openshift.io/node-selector: role=app`)},
		"OpenShift adds the project's tolerations, and memory pressure": {
			policy: `OpenShift: true, ` + annotated(`scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "infra", "operator": "Exists"}]'`),
			spec:   `containers: [{resources: {requests: {cpu: 1}}}]`,
			want: `containers: [{resources: {requests: {cpu: 1}}}], tolerations: [` + fiveMinutes + `, {key: infra, operator: Exists},
				{key: node.kubernetes.io/memory-pressure, operator: Exists, effect: NoSchedule}]`,
		},
		"label keys join the selector, if the pod has them": {
			spec: `topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [rev, absent], labelSelector: {}}]`,
			want: `topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule, matchLabelKeys: [rev, absent],
				labelSelector: {matchExpressions: [{key: rev, operator: In, values: [new]}]}}]`,
		},
		"an older revision's merged value is replaced": {
			spec: `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z, mismatchLabelKeys: [rev],
				labelSelector: {matchExpressions: [{key: rev, operator: NotIn, values: [old]}]}}]}}`,
			want: `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z, mismatchLabelKeys: [rev],
				labelSelector: {matchExpressions: [{key: rev, operator: NotIn, values: [new]}]}}]}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			pod, policy, want := podWith(t, c.spec), parse[Policy](t, "{"+c.policy+"}"), podWith(t, c.want)
			got := Admit(pod, policy)
			if got.Refusal != "" {
				t.Fatalf("refused: %s", got.Refusal)
			}
			var unnamed []string
			if want.Spec.Priority == nil {
				unnamed = append(unnamed, "Priority", "PreemptionPolicy")
			}
			if want.Spec.Tolerations == nil {
				unnamed = append(unnamed, "Tolerations")
			}
			if diff := cmp.Diff(want, got.Pod, cmpopts.IgnoreFields(corev1.PodSpec{}, unnamed...)); diff != "" {
				t.Errorf("stored pod (-want +got):\n%s", diff)
			}
			if !cmp.Equal(c.unknown, got.Unknown) {
				t.Errorf("unknown = %q, want %q", got.Unknown, c.unknown)
			}
			if !cmp.Equal(pod, podWith(t, c.spec)) || !cmp.Equal(policy, parse[Policy](t, "{"+c.policy+"}")) {
				t.Error("the input was changed")
			}
			if diff := cmp.Diff(got.Pod, Admit(got.Pod, policy).Pod); diff != "" {
				t.Errorf("admitting it again changed it:\n%s", diff)
			}
		})
	}
}

func TestAdmitRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		policy, spec, want string
		invalid            bool
	}{
		"a terminating namespace": {
			policy: `Namespace: {metadata: {name: shop}, status: {phase: Terminating}}`,
			want:   "unable to create new content in namespace shop because it is being terminated",
		},
		"a request above a defaulted limit": {
			policy: limitRange(`{type: Container, default: {cpu: 500m}}`), spec: `containers: [{resources: {requests: {cpu: 1}}}]`, invalid: true,
			want: `spec.containers[0].resources.requests: Invalid value: "1": must be less than or equal to cpu limit of 500m`,
		},
		"a container out of bounds": {
			policy: limitRange(`{type: Container, max: {cpu: 1}, min: {memory: 2Mi}}`), spec: `containers: [{resources: {limits: {cpu: 2, memory: 1Mi}}}]`,
			want: "[minimum memory usage per Container is 2Mi, but request is 1Mi, maximum cpu usage per Container is 1, but limit is 2]",
		},
		"a pod without the limit that is bounded": {
			policy: limitRange(`{type: Pod, max: {cpu: 1}}`), spec: `containers: [{}]`, want: "maximum cpu usage per Pod is 1.  No limit is specified",
		},
		"a limit too far above the request": {
			policy: limitRange(`{type: Container, maxLimitRequestRatio: {cpu: 2}}`), spec: `containers: [{resources: {limits: {cpu: 1}, requests: {cpu: 400m}}}]`,
			want: "cpu max limit to request ratio per Container is 2, but provided ratio is 2.500000",
		},
		"a missing priority class": {
			policy: `AllPriorityClasses: true`, spec: `priorityClassName: gold`, want: "no PriorityClass with name gold was found",
		},
		"a priority of its own": {
			policy: classes, spec: `priorityClassName: high, priority: 1`,
			want: "the integer value of priority (1) must not be provided in pod spec; priority admission controller computed 9 from the given PriorityClass name",
		},
		"a missing runtime class":  {policy: `AllRuntimeClasses: true`, spec: `runtimeClassName: vm`, want: `pod rejected: RuntimeClass "vm" not found`},
		"overhead without a class": {spec: `overhead: {cpu: 1}`, want: overheadWithoutClass},
		"a selector against the runtime class's": {
			policy: sandbox, spec: `runtimeClassName: vm, nodeSelector: {vm: "no"}`,
			want: "conflict: runtimeClass.scheduling.nodeSelector[vm] = yes; pod.spec.nodeSelector[vm] = no",
		},
		"a selector against the namespace's": {
			policy: annotated(`scheduler.alpha.kubernetes.io/node-selector: env=dev`), spec: `nodeSelector: {env: prod}`,
			want: "pod node label selector conflicts with its namespace node label selector",
		},
		"a selector against the project's": {
			policy: `OpenShift: true, ` + annotated(`openshift.io/node-selector: env=dev`), spec: `nodeSelector: {env: prod}`,
			want: "pod node label selector conflicts with its project node label selector",
		},
		"a toleration that the project does not allow": {
			policy: `OpenShift: true, ` + annotated(`scheduler.alpha.kubernetes.io/tolerationsWhitelist: '[{"operator": "Exists", "effect": "NoExecute"}]'`),
			spec:   `tolerations: [{key: infra, effect: NoSchedule}]`,
			want:   "pod tolerations (possibly merged with namespace default tolerations) conflict with its namespace whitelist",
		},
		"a device without a limit": {
			spec: `containers: [{resources: {requests: {example.com/gpu: 1}}}]`, invalid: true,
			want: "spec.containers[0].resources.limits: Required value: Limit must be set for non overcommitable resources",
		},
		"a pod-level request below its containers'": {
			spec: `resources: {requests: {cpu: 1}}, containers: [{resources: {requests: {cpu: 2}}}]`, invalid: true,
			want: `spec.resources.requests[cpu]: Invalid value: "1": must be greater than or equal to aggregate container requests of 2`,
		},
		"one host port twice": {
			spec: `containers: [{ports: [{hostPort: 80}]}, {ports: [{hostPort: 80}]}]`, invalid: true,
			want: `spec.containers[1].ports[0].hostPort: Duplicate value: "TCP//80"`,
		},
		"node affinity without terms": {
			spec: `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}`, invalid: true,
			want: "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: Required value: must have at least one node selector term",
		},
		"a spread without a skew": {
			spec: `topologySpreadConstraints: [{topologyKey: z, whenUnsatisfiable: DoNotSchedule}]`, invalid: true,
			want: "spec.topologySpreadConstraints[0].maxSkew: Invalid value: 0: must be greater than zero",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := Admit(podWith(t, c.spec), parse[Policy](t, "{"+c.policy+"}"))
			if diff := cmp.Diff(Result{Refusal: c.want, Invalid: c.invalid}, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestNamespaceSelector(t *testing.T) {
	const both = `scheduler.alpha.kubernetes.io/node-selector: a=1, openshift.io/node-selector: b=2`
	for policy, want := range map[string]map[string]string{
		"":                                    nil,
		`OpenShift: true, ` + annotated(both): {"a": "1"},
		`OpenShift: true, DefaultNodeSelector: "node-role.kubernetes.io/worker="`: {"node-role.kubernetes.io/worker": ""},
		annotated(`scheduler.alpha.kubernetes.io/node-selector: nonsense`):        nil,
	} {
		if got := NamespaceSelector(parse[Policy](t, "{"+policy+"}")); !cmp.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", policy, got, want)
		}
	}
}
