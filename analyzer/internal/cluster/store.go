package cluster

import (
	"iter"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"headroom/loader"
)

// Store holds the objects of one kind. They are shared: put a changed copy, never change one in place.
type Store[K loader.Kind] struct {
	// Edits counts changes, and Undo takes it back. Epoch also counts undoing, so it can key a cache.
	Edits, Epoch int

	cluster     *Cluster
	byNamespace map[string][]*K
}

func (c *Cluster) openStores() {
	open(c, &c.Namespaces)
	open(c, &c.Services)
	open(c, &c.LimitRanges)
	open(c, &c.Quotas)
	open(c, &c.Claims)
	open(c, &c.Volumes)
	open(c, &c.BudgetObjects)
	open(c, &c.PriorityClasses)
	open(c, &c.RuntimeClasses)
	open(c, &c.StorageClasses)
	open(c, &c.CSINodes)
	open(c, &c.CSIDrivers)
	open(c, &c.StorageCapacities)
}

func open[K loader.Kind](c *Cluster, store **Store[K]) { *store = &Store[K]{cluster: c} }

func metadata[K loader.Kind](object *K) metav1.Object { return any(object).(metav1.Object) }

func (s *Store[K]) load() {
	if s.byNamespace != nil {
		return
	}
	s.byNamespace = map[string][]*K{}
	for object := range loader.Objects[K](s.cluster.Snapshot) {
		namespace := metadata(object).GetNamespace()
		s.byNamespace[namespace] = append(s.byNamespace[namespace], object)
	}
}

// In returns a namespace's objects in name order. The namespace is "" for a kind that has none.
func (s *Store[K]) In(namespace string) []*K {
	s.load()
	return s.byNamespace[namespace]
}

// All yields every object, by namespace and then name.
func (s *Store[K]) All() iter.Seq[*K] {
	s.load()
	return func(yield func(*K) bool) {
		for _, namespace := range slices.Sorted(maps.Keys(s.byNamespace)) {
			for _, object := range s.byNamespace[namespace] {
				if !yield(object) {
					return
				}
			}
		}
	}
}

// Complete reports whether an object that is not in the store can be taken not to exist.
func (s *Store[K]) Complete(namespace string) bool {
	return s.cluster.AssumeComplete || s.Held(namespace)
}

// Held reports whether the snapshot itself has all of a namespace's objects of this kind.
func (s *Store[K]) Held(namespace string) bool { return loader.Holds[K](s.cluster.Snapshot, namespace) }

func (s *Store[K]) find(namespace, name string) (int, bool) {
	return slices.BinarySearchFunc(s.In(namespace), name, func(object *K, name string) int {
		return strings.Compare(metadata(object).GetName(), name)
	})
}

// Get returns an object, or nil.
func (s *Store[K]) Get(namespace, name string) *K {
	if at, found := s.find(namespace, name); found {
		return s.byNamespace[namespace][at]
	}
	return nil
}

// Put adds an object, or replaces the one of its name.
func (s *Store[K]) Put(object *K) {
	s.change(metadata(object).GetNamespace(), metadata(object).GetName(), object)
}

// Delete removes an object.
func (s *Store[K]) Delete(namespace, name string) { s.change(namespace, name, nil) }

func (s *Store[K]) change(namespace, name string, object *K) {
	old := s.Get(namespace, name)
	s.write(namespace, name, object)
	s.cluster.onUndo(func() { s.write(namespace, name, old) })
	Set(s.cluster, &s.Edits, s.Edits+1)
}

func (s *Store[K]) write(namespace, name string, object *K) {
	s.Epoch++
	at, found := s.find(namespace, name)
	list := s.byNamespace[namespace]
	switch {
	case found && object != nil:
		list[at] = object
	case found:
		// A new list, so that a caller may delete while it ranges over the old one.
		s.byNamespace[namespace] = slices.Concat(list[:at], list[at+1:])
	case object != nil:
		s.byNamespace[namespace] = slices.Insert(list, at, object)
	}
}
