package loader_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"headroom/loader"
)

func ExampleLoad() {
	// This is "kubectl get nodes,pods -o yaml", taken without -A.
	const dump = `
apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata: {name: worker1}
  status:
    allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
- apiVersion: v1
  kind: Pod
  metadata: {name: web, namespace: shop}
  spec:
    nodeName: worker1
    containers:
    - name: app
      resources:
        requests: {cpu: 500m}
  status: {phase: Running}
kind: List
`
	snapshot, err := loader.Load(context.Background(), []string{"-"}, loader.Options{Stdin: strings.NewReader(dump)})
	if err != nil {
		log.Fatal(err)
	}
	for node := range loader.Objects[corev1.Node](snapshot) {
		fmt.Println(node.Name, "has", node.Status.Allocatable.Cpu(), "cores")
	}
	for pod := range snapshot.Pods() {
		fmt.Println(pod.Name, "asks for", pod.Shared.Spec.Containers[0].Resources.Requests.Cpu(), "on", pod.NodeName)
	}
	fmt.Println("partial:", snapshot.Coverage().Partial)
	fmt.Println("budgets known:", loader.Holds[policyv1.PodDisruptionBudget](snapshot, "shop"))
	// Output:
	// worker1 has 4 cores
	// web asks for 500m on worker1
	// partial: true
	// budgets known: false
}
