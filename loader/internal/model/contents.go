package model

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Contents is all that a snapshot has. Pods and objects are in order of namespace and then name.
type Contents struct {
	Pods     []*Pod
	Objects  map[*Kind][]metav1.Object
	Held     map[*Kind]Scope
	Coverage Coverage
}

// Scope is where every object of a kind is known to be in the snapshot.
type Scope struct {
	Everywhere bool
	// Namespaces is sorted.
	Namespaces []string
}

// Includes takes "" for the whole cluster.
func (s Scope) Includes(namespace string) bool {
	_, found := slices.BinarySearch(s.Namespaces, namespace)
	return s.Everywhere || found
}
