package kubectl

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"headroom/analyzer/internal/cluster"
	"headroom/loader"
)

// object is one thing that a command names.
type object struct {
	kind            *kind
	namespace, name string
	// stored is nil where the snapshot does not keep the object itself. It must not be changed.
	stored metav1.Object

	node     *cluster.Node
	pod      *cluster.Pod
	workload *cluster.Workload
	// revision is set in place of workload for a ReplicaSet that belongs to a Deployment.
	revision *cluster.Revision
}

// shelf is where the cluster keeps the objects of a kind.
type shelf interface {
	// list returns the objects in a namespace, or in all for "". Unless the name is "", it keeps only that one.
	list(r *run, k *kind, namespace, name string) []*object
	// complete reports whether an object that is not listed does not exist.
	complete(c *cluster.Cluster, namespace string) bool
	remove(r *run, o *object)
}

func wanted(value, filter string) bool { return filter == "" || value == filter }

func byName(a, b *object) int {
	return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
}

type nodeShelf struct{}

func (nodeShelf) list(r *run, k *kind, _, name string) []*object {
	var found []*object
	for _, node := range r.cluster.Nodes {
		if wanted(node.Name, name) {
			found = append(found, &object{kind: k, name: node.Name, stored: node.Object, node: node})
		}
	}
	return found
}

func (nodeShelf) complete(*cluster.Cluster, string) bool { return true }

func (nodeShelf) remove(r *run, o *object) { r.plane.DeleteNode(o.node) }

type podShelf struct{}

func (podShelf) list(r *run, k *kind, namespace, name string) []*object {
	var found []*object
	for _, pod := range r.cluster.Pods {
		if wanted(pod.Name, name) && !pod.Gone && wanted(pod.Shape.Namespace, namespace) {
			found = append(found, &object{kind: k, namespace: pod.Shape.Namespace, name: pod.Name, stored: pod.Shape.Object, pod: pod})
		}
	}
	return found
}

// A partial snapshot already puts every verdict in doubt.
func (podShelf) complete(*cluster.Cluster, string) bool { return true }

func (podShelf) remove(r *run, o *object) { r.plane.Delete(o.pod, cluster.Deleted) }

type workloadShelf[K loader.Kind] struct{}

func (workloadShelf[K]) list(r *run, k *kind, namespace, name string) []*object {
	var found []*object
	for _, w := range r.cluster.Workloads {
		switch {
		case w.Deleted || !wanted(w.Namespace, namespace):
		case w.Kind == k.name && wanted(w.Name, name) && r.cluster.Workload(w.Namespace, w.Kind, w.Name) == w:
			// Pods may outlive their owner.
			if w.Object != nil || !loader.Holds[K](r.cluster.Snapshot, w.Namespace) {
				found = append(found, &object{kind: k, namespace: w.Namespace, name: w.Name, stored: w.Object, workload: w})
			}
		case w.Kind == "Deployment" && k.name == "ReplicaSet":
			for _, revision := range w.Revisions {
				if wanted(revision.Name, name) {
					found = append(found, &object{kind: k, namespace: w.Namespace, name: revision.Name, revision: revision})
				}
			}
		}
	}
	return found
}

func (workloadShelf[K]) complete(c *cluster.Cluster, namespace string) bool {
	return c.AssumeComplete || loader.Holds[K](c.Snapshot, namespace)
}

func (workloadShelf[K]) remove(r *run, o *object) {
	if o.revision != nil {
		// Its Deployment makes it again.
		for _, pod := range o.revision.Workload.Pods {
			if pod.Revision == o.revision {
				r.plane.Delete(pod, cluster.Deleted)
			}
		}
		return
	}
	r.plane.DeleteWorkload(o.workload)
	for _, w := range r.cluster.Workloads {
		if w.Object != nil && w.Namespace == o.namespace {
			if owner := metav1.GetControllerOfNoCopy(w.Object); owner != nil && owner.Kind == o.kind.name && owner.Name == o.name {
				r.plane.DeleteWorkload(w)
			}
		}
	}
}

// storeShelf is a kind that the cluster keeps as plain objects.
type storeShelf[K loader.Kind] func(*cluster.Cluster) *cluster.Store[K]

func stored[K loader.Kind](store func(*cluster.Cluster) *cluster.Store[K]) shelf {
	return storeShelf[K](store)
}

func (s storeShelf[K]) list(r *run, k *kind, namespace, name string) []*object {
	var found []*object
	for typed := range s(r.cluster).All() {
		if meta := any(typed).(metav1.Object); wanted(meta.GetName(), name) && wanted(meta.GetNamespace(), namespace) {
			found = append(found, &object{kind: k, namespace: meta.GetNamespace(), name: meta.GetName(), stored: meta})
		}
	}
	return found
}

func (s storeShelf[K]) complete(c *cluster.Cluster, namespace string) bool {
	return s(c).Complete(namespace)
}

func (s storeShelf[K]) remove(r *run, o *object) {
	switch stored := o.stored.(type) {
	case *corev1.PersistentVolumeClaim:
		r.plane.DeleteClaim(o.namespace, o.name)
	case *corev1.PersistentVolume:
		// A finalizer keeps a volume for as long as its claim exists.
		if claim := stored.Spec.ClaimRef; claim == nil || stored.Status.Phase != corev1.VolumeBound {
			s(r.cluster).Delete("", o.name)
		}
	default:
		s(r.cluster).Delete(o.namespace, o.name)
	}
	r.plane.PolicyChanged()
}

type namespaceShelf struct{}

// list adds the namespaces that the snapshot shows only by their pods.
func (namespaceShelf) list(r *run, k *kind, _, name string) []*object {
	names := []string{name}
	if name == "" {
		names = nil
		for _, w := range r.cluster.Workloads {
			names = append(names, w.Namespace)
		}
		for namespace := range r.cluster.Namespaces.All() {
			names = append(names, namespace.Name)
		}
		slices.Sort(names)
	}
	var found []*object
	for _, name := range slices.Compact(names) {
		namespace := r.cluster.Namespaces.Get("", name)
		if namespace == nil && !r.deletedNamespaces[name] && (name == metav1.NamespaceDefault || len(r.cluster.ShapesIn(name)) > 0) {
			namespace = newNamespace(name)
		}
		if namespace != nil {
			found = append(found, &object{kind: k, name: name, stored: namespace})
		}
	}
	return found
}

func newNamespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}}
}

func (namespaceShelf) complete(c *cluster.Cluster, _ string) bool { return c.Namespaces.Complete("") }

func (namespaceShelf) remove(r *run, o *object) {
	for _, w := range r.cluster.Workloads {
		if w.Namespace == o.name {
			r.plane.DeleteWorkload(w)
		}
	}
	for _, k := range kinds {
		if !k.clusterWide && k.shelf != nil && k != pods {
			for _, member := range k.shelf.list(r, k, o.name, "") {
				k.shelf.remove(r, member)
			}
		}
	}
	r.cluster.Namespaces.Delete("", o.name)
	r.deletedNamespaces[o.name] = true
}
