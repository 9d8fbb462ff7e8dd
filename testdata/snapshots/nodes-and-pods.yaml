# The least that gives an answer: no owners, budgets or volumes.
apiVersion: v1
kind: NodeList
items:
- metadata: {name: one, labels: {kubernetes.io/hostname: one}}
  status:
    allocatable: {cpu: "2", memory: 4Gi, pods: "10"}
    conditions: [{type: Ready, status: "True"}]
- metadata: {name: two, labels: {kubernetes.io/hostname: two}}
  status:
    allocatable: {cpu: "2", memory: 4Gi, pods: "10"}
    conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: PodList
items:
- metadata:
    namespace: shop
    name: web-5d8f7-aaaaa
    labels: {app: web, pod-template-hash: 5d8f7}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f7, controller: true}]
  spec:
    nodeName: one
    containers: [{name: web, resources: {requests: {cpu: 500m}}}]
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- metadata:
    namespace: kube-system
    name: dns-6c9b4-aaaaa
    labels: {app: dns, pod-template-hash: 6c9b4}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: dns-6c9b4, controller: true}]
  spec:
    nodeName: two
    containers: [{name: dns, resources: {requests: {cpu: 100m}}}]
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
