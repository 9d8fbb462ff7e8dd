# Measured usage for some of accounts.yaml.
apiVersion: metrics.k8s.io/v1beta1
kind: NodeMetricsList
items:
- {metadata: {name: alpha}, usage: {cpu: 1250000000n, memory: 3Gi}}
- {metadata: {name: tainted}, usage: {cpu: 3500m, memory: 1Gi}}
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetricsList
items:
- metadata: {namespace: shop, name: meshed}
  containers:
  - {name: proxy, usage: {cpu: 20m, memory: 64Mi}}
  - {name: app, usage: {cpu: 900m, memory: 448Mi}}
