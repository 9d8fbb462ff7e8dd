package model

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Kind is a type of object that a snapshot keeps. No two have the same Name.
type Kind struct {
	Name string
	// APIVersion is the current one; older versions are read as it.
	APIVersion string
	// Resource is the plural that kubectl takes.
	Resource   string
	Namespaced bool
	// Fields lists what is kept.
	Fields string
	Type   reflect.Type
}

const (
	namespaced  = true
	clusterWide = false
)

func kind[T any](name, apiVersion, resource string, isNamespaced bool, fields string) *Kind {
	return &Kind{name, apiVersion, resource, isNamespaced, fields, reflect.TypeFor[T]()}
}

// The kinds that the loader itself reasons about.
var (
	Nodes           = kind[corev1.Node]("Node", "v1", "nodes", clusterWide, nodeFields)
	Namespaces      = kind[corev1.Namespace]("Namespace", "v1", "namespaces", clusterWide, namespaceFields)
	Pods            = kind[corev1.Pod]("Pod", "v1", "pods", namespaced, podFields)
	Deployments     = kind[appsv1.Deployment]("Deployment", "apps/v1", "deployments", namespaced, deploymentFields)
	ReplicaSets     = kind[appsv1.ReplicaSet]("ReplicaSet", "apps/v1", "replicasets", namespaced, replicaSetFields)
	StatefulSets    = kind[appsv1.StatefulSet]("StatefulSet", "apps/v1", "statefulsets", namespaced, statefulSetFields)
	DaemonSets      = kind[appsv1.DaemonSet]("DaemonSet", "apps/v1", "daemonsets", namespaced, daemonSetFields)
	Controllers     = kind[corev1.ReplicationController]("ReplicationController", "v1", "replicationcontrollers", namespaced, replicaSetFields)
	Budgets         = kind[policyv1.PodDisruptionBudget]("PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", namespaced, budgetFields)
	Services        = kind[corev1.Service]("Service", "v1", "services", namespaced, serviceFields)
	PriorityClasses = kind[schedulingv1.PriorityClass]("PriorityClass", "scheduling.k8s.io/v1", "priorityclasses", clusterWide, priorityClassFields)
	RuntimeClasses  = kind[nodev1.RuntimeClass]("RuntimeClass", "node.k8s.io/v1", "runtimeclasses", clusterWide, runtimeClassFields)
	Volumes         = kind[corev1.PersistentVolume]("PersistentVolume", "v1", "persistentvolumes", clusterWide, persistentVolumeFields)
	Claims          = kind[corev1.PersistentVolumeClaim]("PersistentVolumeClaim", "v1", "persistentvolumeclaims", namespaced, claimFields)
	ClusterVersions = kind[ClusterVersion]("ClusterVersion", "config.openshift.io/v1", "clusterversions", clusterWide, clusterVersionFields)
	NodeUsage       = kind[NodeMetrics]("NodeMetrics", "metrics.k8s.io/v1beta1", "nodes", clusterWide, nodeMetricsFields)
	PodUsage        = kind[PodMetrics]("PodMetrics", "metrics.k8s.io/v1beta1", "pods", namespaced, podMetricsFields)
)

// BuiltIn lists the kinds that every cluster serves, and that DumpCommand saves.
var BuiltIn = []*Kind{
	Nodes, Namespaces, Pods, Deployments, ReplicaSets, StatefulSets, DaemonSets, Controllers,
	kind[batchv1.Job]("Job", "batch/v1", "jobs", namespaced, jobFields),
	kind[batchv1.CronJob]("CronJob", "batch/v1", "cronjobs", namespaced, cronJobFields),
	Budgets, Services,
	kind[corev1.LimitRange]("LimitRange", "v1", "limitranges", namespaced, limitRangeFields),
	kind[corev1.ResourceQuota]("ResourceQuota", "v1", "resourcequotas", namespaced, quotaFields),
	PriorityClasses, RuntimeClasses, Volumes, Claims,
	kind[storagev1.StorageClass]("StorageClass", "storage.k8s.io/v1", "storageclasses", clusterWide, storageClassFields),
	kind[storagev1.CSINode]("CSINode", "storage.k8s.io/v1", "csinodes", clusterWide, csiNodeFields),
	kind[storagev1.CSIDriver]("CSIDriver", "storage.k8s.io/v1", "csidrivers", clusterWide, csiDriverFields),
	kind[storagev1.CSIStorageCapacity]("CSIStorageCapacity", "storage.k8s.io/v1", "csistoragecapacities", namespaced, storageCapacityFields),
	kind[storagev1.VolumeAttachment]("VolumeAttachment", "storage.k8s.io/v1", "volumeattachments", clusterWide, attachmentFields),
}

// Kinds lists every kind that is kept.
var Kinds = append(slices.Clip(BuiltIn),
	kind[SchedulerConfig]("Scheduler", "config.openshift.io/v1", "schedulers", clusterWide, schedulerFields),
	ClusterVersions,
	kind[ClusterOperator]("ClusterOperator", "config.openshift.io/v1", "clusteroperators", clusterWide, operatorFields),
	kind[MachineConfigPool]("MachineConfigPool", "machineconfiguration.openshift.io/v1", "machineconfigpools", clusterWide, machinePoolFields),
	NodeUsage, PodUsage,
)

// DumpCommand is the command that saves every built-in kind, by kubectl's short names.
const DumpCommand = "kubectl get -A -o json nodes,pods,ns,svc,pdb,pv,pvc,limits,quota,rc,deploy,rs,sts,ds,jobs,cj,pc," +
	"runtimeclasses,sc,csinodes,csidrivers,csistoragecapacities,volumeattachments > cluster.json"

// Group returns the API group of an apiVersion, which is empty for the core one.
func Group(apiVersion string) string {
	if group, _, found := strings.Cut(apiVersion, "/"); found {
		return group
	}
	return ""
}

// New returns an empty object of the kind.
func (k *Kind) New() metav1.Object { return reflect.New(k.Type).Interface().(metav1.Object) }

// inGroup knows that the workloads were once in the group "extensions".
func (k *Kind) inGroup(group string) bool {
	own := Group(k.APIVersion)
	return group == own || group == "extensions" && own == "apps"
}

func findKind(matches func(*Kind) bool) *Kind {
	if i := slices.IndexFunc(Kinds, matches); i >= 0 {
		return Kinds[i]
	}
	return nil
}

// KindOf returns the kind of an object, or nil if it is not kept. With no apiVersion, the name decides.
func KindOf(apiVersion, name string) *Kind {
	return findKind(func(k *Kind) bool { return k.Name == name && (apiVersion == "" || k.inGroup(Group(apiVersion))) })
}

// KindOfResource returns the kind that a group serves under a plural, or nil if it is not kept.
func KindOfResource(group, resource string) *Kind {
	return findKind(func(k *Kind) bool { return k.Resource == resource && k.inGroup(group) })
}

// KindOfType returns the kind whose objects have a Go type.
func KindOfType(t reflect.Type) *Kind { return kindsByType[t] }

var kindsByType = func() map[reflect.Type]*Kind {
	byType := map[reflect.Type]*Kind{}
	for _, k := range Kinds {
		byType[k.Type] = k
	}
	return byType
}()

var shortNames = map[string]string{
	"ns": "namespaces", "pdb": "poddisruptionbudgets", "pdbs": "poddisruptionbudgets",
	"pv": "persistentvolumes", "pvs": "persistentvolumes", "pvc": "persistentvolumeclaims", "pvcs": "persistentvolumeclaims",
	"quota": "resourcequotas", "quotas": "resourcequotas",
}

// KindCalled returns the kind that a file's name, less its extension, stands for; or nil.
func KindCalled(name string) *Kind {
	name = strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
	if long, ok := shortNames[name]; ok {
		name = long
	}
	return findKind(func(k *Kind) bool { return k.Resource == name || strings.EqualFold(k.Name, name) })
}
