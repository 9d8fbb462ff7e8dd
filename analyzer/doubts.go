package analyzer

import (
	"maps"
	"slices"
	"strings"

	"headroom/analyzer/internal/cluster"
	"headroom/analyzer/internal/disruption"
	"headroom/internal/english"
)

var verdicts = map[disruption.Severity]Verdict{
	disruption.Safe: VerdictSafe, disruption.Reduced: VerdictReduced, disruption.Degraded: VerdictDegraded,
	disruption.Stuck: VerdictBlocked, disruption.Refused: VerdictRefused,
}

// doubt is a reason why the snapshot cannot show what happens to one pod. It outlives the scenario that raised it.
type doubt struct {
	cluster.Doubt
	pod string
}

func doubtsOf(aftermath *disruption.Aftermath) []doubt {
	var doubts []doubt
	for _, event := range aftermath.Doubts {
		found := doubt{Doubt: event.Doubt}
		if event.Pod != nil {
			found.pod = firstOfLine(event.Pod).Key()
		}
		doubts = append(doubts, found)
	}
	return doubts
}

// firstOfLine returns the pod that a replacement stands for, whose name the user knows.
func firstOfLine(pod *cluster.Pod) *cluster.Pod {
	for pod.Birth != nil && pod.Birth.Replaces != nil {
		pod = pod.Birth.Replaces
	}
	return pod
}

// doubtWording is each warning's text. A %s stands for the subjects, or for the pods where a doubt has none.
var doubtWording = map[cluster.DoubtCode]Warning{
	cluster.MissingPods: {
		Message: "Pods are missing from the snapshot, so nodes may be fuller than they look.",
		Remedy:  "kubectl get pods -A -o json > pods.json",
	},
	cluster.MissingPodSpecs: {
		Message: "Some pods are known only from a listing, without their owners and scheduling rules.",
		Remedy:  "kubectl get pods -A -o json > pods.json",
	},
	cluster.MissingBudgets: {
		Message: "The snapshot does not show the disruption budgets of %s, so evictions that a budget would hold back look free to go.",
		Remedy:  "kubectl get poddisruptionbudgets -A -o json > budgets.json",
	},
	cluster.MissingVolumes: {
		Message: "The snapshot lacks %s. A volume may tie its pod to one zone or node.",
		Remedy:  "kubectl get persistentvolumes,persistentvolumeclaims,storageclasses,csinodes -A -o json > volumes.json",
	},
	cluster.MissingClasses: {
		Message: "The snapshot lacks %s, which may change a pod's priority, size or nodes.",
		Remedy:  "kubectl get priorityclasses,runtimeclasses -o json > classes.json",
	},
	cluster.MissingNamespaces: {
		Message: "The snapshot holds no namespaces, and the pod affinity of %s selects them by label.",
		Remedy:  "kubectl get namespaces -o json > namespaces.json",
	},
	cluster.MissingJobs: {
		Message: "The snapshot does not show whether these Jobs have a retry left for a pod that is stopped: %s.",
		Remedy:  "kubectl get jobs -A -o json > jobs.json",
	},
	cluster.MissingObjects: {
		Message: "Steps depend on objects that the snapshot does not hold: %s.",
		Remedy:  "kubectl get ns,deploy,rs,sts,ds,rc,jobs,cj,pdb,svc,pv,pvc,limits,quota,pc,sc -A -o json > objects.json",
	},
	cluster.UnknownEffect:     {Message: "A snapshot cannot show all that the steps do to %s. The notes of rehearse say why."},
	cluster.UnknownKinds:      {Message: "Steps change objects whose controllers are not modelled, and may start or stop pods: %s."},
	cluster.DynamicResources:  {Message: "Dynamic resource allocation is not modelled, and pods claim devices through it: %s."},
	cluster.OtherScheduler:    {Message: "Only the default scheduler is modelled, and pods ask for another: %s."},
	cluster.GangScheduling:    {Message: "Gang scheduling is not modelled, and it applies to %s."},
	cluster.SchedulingGates:   {Message: "New pods wait at scheduling gates that only their own controller lifts: %s."},
	cluster.EvictionResponder: {Message: "Eviction responders are not modelled, and one may hold back %s."},
	cluster.UnknownOwner:      {Message: "Pods owned by an unknown operator are assumed to be recreated as they were: %s."},
	cluster.UnknownReadiness:  {Message: "The answer relies on a pod becoming ready where the snapshot shows one that is not, for %s."},
	cluster.UnknownVolumeZone: {Message: "A provisioner picks the zone of a new volume before its pod has a node, so the pod may have fewer nodes: %s."},
	cluster.UnknownEtcd:       {Message: "The two control-plane nodes show no etcd, so it is taken to run elsewhere. If it runs on them, the loss of either stops the control plane."},
	cluster.SharedVolume:      {Message: "Pods on different nodes would share a volume that attaches to one node, so one of them may never start: %s."},
	cluster.VolumeReplicas:    {Message: "Longhorn lets a node drain once its volumes have healthy replicas elsewhere, which the snapshot does not show: %s."},
	cluster.Tight:             {Message: "Room is so tight that it matters in which order pods reach the scheduler, which is chance. Another order leaves no room for %s."},
	cluster.SkippedSteps:      {Message: "Steps that were not understood were skipped: %s."},
}

// judge turns a severity into a judgement, and warns of each doubt behind it.
func (s *session) judge(severity disruption.Severity, doubts []doubt) Judgement {
	subjects := map[cluster.DoubtCode][]string{}
	for _, general := range s.doubts {
		subjects[general.Code] = append(subjects[general.Code], general.Subject)
	}
	for _, d := range doubts {
		subject := d.Subject
		switch {
		case subject == "":
			subject = d.pod
		case d.Code == cluster.DynamicResources:
			subject = d.pod
		case d.Code == cluster.UnknownOwner || d.Code == cluster.OtherScheduler:
			subject += " (" + d.pod + ")"
		}
		subjects[d.Code] = append(subjects[d.Code], subject)
	}
	for _, code := range slices.Sorted(maps.Keys(subjects)) {
		if !slices.ContainsFunc(s.warnings, func(w Warning) bool { return w.Code == string(code) }) {
			warning := doubtWording[code]
			warning.Code, warning.Message = string(code), strings.Replace(warning.Message, "%s", english.Few(subjects[code]), 1)
			s.warn(warning)
		}
	}
	return s.judgeQuietly(severity, doubts)
}

// judgeQuietly is judge without the warnings, for one scenario of many.
func (s *session) judgeQuietly(severity disruption.Severity, doubts []doubt) Judgement {
	all := slices.Clone(s.doubts)
	for _, d := range doubts {
		all = append(all, d.Doubt)
	}
	codes := append([]string{}, s.doubtCodes(all)...)
	return Judgement{Verdict: verdicts[severity], Verified: len(codes) == 0, UnverifiedBecause: codes}
}

// doubtCodes returns the sorted codes of the doubts that are not assumed away.
func (s *session) doubtCodes(doubts []cluster.Doubt) []string {
	var codes []string
	for _, d := range doubts {
		if !s.options.AssumeComplete || !d.Code.IsGap() {
			codes = append(codes, string(d.Code))
		}
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}
