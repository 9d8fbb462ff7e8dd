# Four nodes and the pods that make requests hard to add up. Each pod's comment gives the cpu that it takes.
apiVersion: v1
kind: NodeList
items:
- metadata:
    name: alpha
    labels: {topology.kubernetes.io/zone: east, eks.amazonaws.com/nodegroup: apps, disk: ssd}
  status:
    allocatable: {cpu: "4", memory: 8Gi, pods: "10", hugepages-2Mi: "0", attachable-volumes-aws-ebs: "25"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.34.3}
- metadata:
    name: beta
    labels: {topology.kubernetes.io/zone: west, eks.amazonaws.com/nodegroup: apps}
  status:
    allocatable: {cpu: "1", memory: 16Gi, pods: "10"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.34.3}
- metadata:
    name: cordoned
    labels: {topology.kubernetes.io/zone: west, node-role.kubernetes.io/worker: ""}
  spec: {unschedulable: true}
  status:
    allocatable: {cpu: "8", memory: 8Gi, pods: "10"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.34.3}
- metadata:
    name: tainted
    labels: {topology.kubernetes.io/zone: east, eks.amazonaws.com/nodegroup: gpus}
  spec:
    taints: [{key: gpu, value: "true", effect: NoSchedule}]
  status:
    allocatable: {cpu: "16", memory: 64Gi, pods: "10", example.com/gpu: "4"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.34.3}
---
apiVersion: v1
kind: PodList
items:
- metadata: {namespace: shop, name: meshed} # 600m: the sidecar runs beside the init container.
  spec:
    nodeName: alpha
    initContainers:
    - {name: proxy, restartPolicy: Always, resources: {requests: {cpu: 100m}}}
    - {name: migrate, resources: {requests: {cpu: 500m}}}
    containers:
    - {name: app, resources: {requests: {cpu: 200m, memory: 1Gi}, limits: {cpu: "2", memory: 1Gi}}}
  status: {phase: Running}
- metadata: {namespace: batch, name: pulling} # 400m: bound, though it has yet to start.
  spec:
    nodeName: alpha
    containers: [{name: app, resources: {requests: {cpu: 400m, memory: 2Gi}}}]
  status: {phase: Pending}
- metadata: {namespace: batch, name: finished} # Nothing.
  spec:
    nodeName: alpha
    containers: [{name: app, resources: {requests: {cpu: "3"}}}]
  status: {phase: Succeeded}
- metadata: {namespace: shop, name: oversized} # 1500m, on a node of one core.
  spec:
    nodeName: beta
    containers: [{name: app, resources: {requests: {cpu: 1500m}}}]
  status: {phase: Running}
- metadata: {namespace: batch, name: trainer} # 2
  spec:
    nodeName: tainted
    tolerations: [{key: gpu, operator: Exists}]
    containers: [{name: app, resources: {requests: {cpu: "2", example.com/gpu: "1"}, limits: {example.com/gpu: "1"}}}]
  status: {phase: Running}
- metadata: {namespace: shop, name: stranded} # 250m, of a node that is not here.
  spec:
    nodeName: departed
    containers: [{name: app, resources: {requests: {cpu: 250m}}}]
  status: {phase: Running}
- metadata: {namespace: shop, name: waiting} # Nothing yet; it asks for 6.
  spec:
    containers: [{name: app, resources: {requests: {cpu: "6", memory: 1Gi}}}]
  status: {phase: Pending}
