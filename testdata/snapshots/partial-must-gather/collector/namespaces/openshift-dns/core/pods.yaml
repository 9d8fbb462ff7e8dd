apiVersion: v1
kind: PodList
items:
- metadata:
    name: resolver-7c9d5b6f48-x2k4p
    namespace: openshift-dns
    labels: {app: resolver, pod-template-hash: 7c9d5b6f48}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: resolver-7c9d5b6f48, controller: true}]
  spec:
    nodeName: north
    containers: [{name: dns, image: "registry.example.com/dns:4", resources: {requests: {cpu: 200m, memory: 256Mi}}}]
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
