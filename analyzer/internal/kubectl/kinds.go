package kubectl

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"

	"headroom/analyzer/internal/cluster"
)

// kind is a type of object that a command can name.
type kind struct {
	name, group string
	// spellings are the plural, then any short name.
	spellings   []string
	clusterWide bool
	// shelf is nil for a kind that has no bearing on where pods run.
	shelf shelf
}

func namespaced(name, group string, shelf shelf, spellings ...string) *kind {
	return &kind{name: name, group: group, spellings: spellings, shelf: shelf}
}

func clusterWide(name, group string, shelf shelf, spellings ...string) *kind {
	return &kind{name: name, group: group, spellings: spellings, shelf: shelf, clusterWide: true}
}

const (
	networking = "networking.k8s.io"
	rbac       = "rbac.authorization.k8s.io"
	storage    = "storage.k8s.io"
	monitoring = "monitoring.coreos.com"
)

var (
	nodes        = clusterWide("Node", "", nodeShelf{}, "nodes", "no")
	namespaces   = clusterWide("Namespace", "", namespaceShelf{}, "namespaces", "ns", "project", "projects")
	pods         = namespaced("Pod", "", podShelf{}, "pods", "po")
	deployments  = namespaced("Deployment", "apps", workloadShelf[appsv1.Deployment]{}, "deployments", "deploy")
	replicaSets  = namespaced("ReplicaSet", "apps", workloadShelf[appsv1.ReplicaSet]{}, "replicasets", "rs")
	statefulSets = namespaced("StatefulSet", "apps", workloadShelf[appsv1.StatefulSet]{}, "statefulsets", "sts")
	daemonSets   = namespaced("DaemonSet", "apps", workloadShelf[appsv1.DaemonSet]{}, "daemonsets", "ds")
	controllers  = namespaced("ReplicationController", "", workloadShelf[corev1.ReplicationController]{}, "replicationcontrollers", "rc")
	jobs         = namespaced("Job", "batch", workloadShelf[batchv1.Job]{}, "jobs")
	cronJobs     = namespaced("CronJob", "batch", workloadShelf[batchv1.CronJob]{}, "cronjobs", "cj")

	services = namespaced("Service", "", stored(func(c *cluster.Cluster) *cluster.Store[corev1.Service] { return c.Services }), "services", "svc")
	claims   = namespaced("PersistentVolumeClaim", "",
		stored(func(c *cluster.Cluster) *cluster.Store[corev1.PersistentVolumeClaim] { return c.Claims }), "persistentvolumeclaims", "pvc")
	volumes = clusterWide("PersistentVolume", "",
		stored(func(c *cluster.Cluster) *cluster.Store[corev1.PersistentVolume] { return c.Volumes }), "persistentvolumes", "pv")
	budgets = namespaced("PodDisruptionBudget", "policy",
		stored(func(c *cluster.Cluster) *cluster.Store[policyv1.PodDisruptionBudget] { return c.BudgetObjects }), "poddisruptionbudgets", "pdb")
	priorityClasses = clusterWide("PriorityClass", "scheduling.k8s.io",
		stored(func(c *cluster.Cluster) *cluster.Store[schedulingv1.PriorityClass] { return c.PriorityClasses }), "priorityclasses", "pc")

	// allKinds is what the word "all" stands for.
	allKinds = []*kind{pods, controllers, services, daemonSets, deployments, replicaSets, statefulSets, cronJobs, jobs}
)

var kinds = slices.Concat(allKinds, []*kind{
	nodes, namespaces, claims, volumes, budgets, priorityClasses,
	namespaced("LimitRange", "", stored(func(c *cluster.Cluster) *cluster.Store[corev1.LimitRange] { return c.LimitRanges }), "limitranges", "limits"),
	namespaced("ResourceQuota", "", stored(func(c *cluster.Cluster) *cluster.Store[corev1.ResourceQuota] { return c.Quotas }), "resourcequotas", "quota"),
	clusterWide("RuntimeClass", "node.k8s.io", stored(func(c *cluster.Cluster) *cluster.Store[nodev1.RuntimeClass] { return c.RuntimeClasses }), "runtimeclasses"),
	clusterWide("StorageClass", storage, stored(func(c *cluster.Cluster) *cluster.Store[storagev1.StorageClass] { return c.StorageClasses }), "storageclasses", "sc"),
	clusterWide("CSIDriver", storage, stored(func(c *cluster.Cluster) *cluster.Store[storagev1.CSIDriver] { return c.CSIDrivers }), "csidrivers"),
	clusterWide("CSINode", storage, stored(func(c *cluster.Cluster) *cluster.Store[storagev1.CSINode] { return c.CSINodes }), "csinodes"),

	namespaced("ConfigMap", "", nil, "configmaps", "cm"),
	namespaced("Secret", "", nil, "secrets"),
	namespaced("ServiceAccount", "", nil, "serviceaccounts", "sa"),
	namespaced("Endpoints", "", nil, "endpoints", "ep"),
	namespaced("Event", "", nil, "events", "ev"),
	namespaced("PodTemplate", "", nil, "podtemplates"),
	namespaced("ControllerRevision", "apps", nil, "controllerrevisions"),
	namespaced("Ingress", networking, nil, "ingresses", "ing"),
	namespaced("NetworkPolicy", networking, nil, "networkpolicies", "netpol"),
	clusterWide("IngressClass", networking, nil, "ingressclasses"),
	namespaced("Role", rbac, nil, "roles"),
	namespaced("RoleBinding", rbac, nil, "rolebindings"),
	clusterWide("ClusterRole", rbac, nil, "clusterroles"),
	clusterWide("ClusterRoleBinding", rbac, nil, "clusterrolebindings"),
	namespaced("Route", "route.openshift.io", nil, "routes"),
	namespaced("ServiceMonitor", monitoring, nil, "servicemonitors"),
	namespaced("PodMonitor", monitoring, nil, "podmonitors"),
	namespaced("PrometheusRule", monitoring, nil, "prometheusrules"),
})

// kindSpelled accepts what kubectl does: "no", "node", "Nodes", "deployment.apps", "deployments.v1.apps". It returns nil for any other kind.
func kindSpelled(typed string) *kind {
	word, group, grouped := strings.Cut(strings.ToLower(typed), ".")
	group = strings.TrimPrefix(group, "v1.")
	for _, k := range kinds {
		if (word == strings.ToLower(k.name) || slices.Contains(k.spellings, word)) && (!grouped || group == k.group) {
			return k
		}
	}
	return nil
}

// listed is false for a kind that is known only from a manifest.
func (k *kind) listed() bool { return slices.Contains(kinds, k) }

// singular is as in "deployment.apps/web scaled".
func (k *kind) singular() string { return k.inGroup(strings.ToLower(k.name)) }

// plural is as in `deployments.apps "web" not found`.
func (k *kind) plural() string { return k.inGroup(k.spellings[0]) }

func (k *kind) inGroup(word string) string { return strings.TrimSuffix(word+"."+k.group, ".") }

// apiVersion is the one version that a supported cluster serves.
func (k *kind) apiVersion() string { return strings.TrimPrefix(k.group+"/v1", "/") }
