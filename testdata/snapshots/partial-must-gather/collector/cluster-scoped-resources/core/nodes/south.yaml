apiVersion: v1
kind: Node
metadata:
  name: south
  creationTimestamp: "2026-02-01T08:00:00Z"
  labels: {kubernetes.io/hostname: south, node-role.kubernetes.io/worker: "", node.openshift.io/os_id: rhcos, topology.kubernetes.io/zone: south-a}
status:
  allocatable: {cpu: "4", memory: 8Gi, pods: "250"}
  conditions: [{type: Ready, status: "True"}]
  images: [{names: ["registry.example.com/dns:4"], sizeBytes: 400000000}]
  nodeInfo: {kubeletVersion: v1.33.2}
