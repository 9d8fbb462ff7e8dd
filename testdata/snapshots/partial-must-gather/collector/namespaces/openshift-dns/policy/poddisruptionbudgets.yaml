apiVersion: policy/v1
kind: PodDisruptionBudgetList
items:
- metadata: {name: resolver, namespace: openshift-dns}
  spec: {minAvailable: 1, selector: {matchLabels: {app: resolver}}}
  status: {currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0, expectedPods: 1}
