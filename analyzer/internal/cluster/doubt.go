package cluster

import "strings"

// Doubt is a reason why the snapshot cannot show an answer.
type Doubt struct {
	Code DoubtCode
	// Subject names what is in doubt, such as a claim or a scheduler.
	Subject string
}

// DoubtCode is a stable warning code.
type DoubtCode string

// The codes. Those that start with "missing-" are about what the snapshot lacks; the rest, about the model.
const (
	MissingPods       DoubtCode = "missing-pods"
	MissingBudgets    DoubtCode = "missing-budgets"
	MissingVolumes    DoubtCode = "missing-volumes"
	MissingClasses    DoubtCode = "missing-classes"
	MissingNamespaces DoubtCode = "missing-namespaces"
	MissingJobs       DoubtCode = "missing-jobs"
	MissingPodSpecs   DoubtCode = "missing-pod-specs"
	MissingObjects    DoubtCode = "missing-objects"

	DynamicResources  DoubtCode = "dynamic-resources"
	OtherScheduler    DoubtCode = "other-scheduler"
	GangScheduling    DoubtCode = "gang-scheduling"
	SchedulingGates   DoubtCode = "scheduling-gates"
	EvictionResponder DoubtCode = "eviction-responder"
	UnknownOwner      DoubtCode = "unknown-owner"
	UnknownReadiness  DoubtCode = "unknown-readiness"
	UnknownVolumeZone DoubtCode = "unknown-volume-zone"
	UnknownEtcd       DoubtCode = "unknown-etcd"
	SharedVolume      DoubtCode = "shared-volume"
	VolumeReplicas    DoubtCode = "volume-replicas"
	Tight             DoubtCode = "tight"
	SkippedSteps      DoubtCode = "skipped-steps"
	FailedSteps       DoubtCode = "failed-steps"
	HarmfulSteps      DoubtCode = "harmful-steps"
	UnknownEffect     DoubtCode = "unknown-effect"
	UnknownKinds      DoubtCode = "unknown-kinds"
)

// IsGap reports whether a fuller snapshot would settle the doubt.
func (code DoubtCode) IsGap() bool { return strings.HasPrefix(string(code), "missing-") }
