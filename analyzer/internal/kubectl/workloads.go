package kubectl

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"headroom/analyzer/internal/cluster"
	"headroom/analyzer/internal/control"
)

func (r *run) addWorkload(o *object, created metav1.Object) error {
	controller, _ := cluster.ControllerOf(created)
	if r.tooMany(o, controller.Replicas) {
		return nil
	}
	w, _, err := r.plane.ApplyWorkload(created)
	if err != nil {
		return refusef("error: %v", err)
	}
	switch {
	case o.kind == cronJobs:
		r.plane.Scale(w, 0)
		r.notef("%s starts no pod until its schedule says so, and none is counted.", w.Key())
	case paused(created):
		r.plane.Scale(w, 0)
		cluster.Set(r.cluster, &w.Replicas, controller.Replicas)
		r.notef("%s is paused, so it starts no pod.", w.Key())
	default:
		r.steered = append(r.steered, w)
	}
	r.checkCountQuotas(o)
	r.checkAdoptionBy(o, controller)
	return nil
}

// tooMany passes over a count that no cluster holds, which it would take too long to try.
func (r *run) tooMany(o *object, replicas int) bool {
	if replicas <= control.MaxReplicas {
		return false
	}
	r.least = max(r.least, degraded)
	r.cannotTell(o, "%d pods are more than the largest supported cluster holds, so none of them was tried.", replicas)
	return true
}

func paused(stored metav1.Object) bool {
	deployment, ok := stored.(*appsv1.Deployment)
	return ok && deployment.Spec.Paused
}

// updateWorkload tells a workload's controller of its new, valid object.
func (r *run) updateWorkload(o *object, changed metav1.Object, newTemplate bool) {
	w := o.workload
	before, _ := cluster.ControllerOf(o.stored)
	after, _ := cluster.ControllerOf(changed)
	if r.tooMany(o, after.Replicas) {
		return
	}
	if !same(before.Template, after.Template) || before.Replicas != after.Replicas {
		r.checkOperator(o)
	}
	switch was, is := paused(o.stored), paused(changed); {
	case is:
		if r.idleWhilePaused[w] = !newTemplate && (!was || r.idleWhilePaused[w]); newTemplate {
			r.notef("%s is paused, so nothing rolls out until it is resumed.", w.Key())
		}
		newTemplate = false
	case was && !r.idleWhilePaused[w]:
		newTemplate = true
		r.notef("%s is taken to have changed while it was paused, and to roll out now.", w.Key())
	}
	failing := w.Current != nil && w.Current.Failing
	r.plane.SetObject(w, changed)
	if newTemplate {
		r.plane.SetTemplate(w, after.Template)
		r.explainRollout(o, changed, failing)
	}
	switch job, isJob := changed.(*batchv1.Job); {
	case isJob && before.Replicas != after.Replicas:
		r.plane.Scale(w, podsLeftToRun(job, after.Replicas))
	case w.Control != cluster.Replicated && w.Control != cluster.Stateful:
	case before.Replicas != after.Replicas || newTemplate || paused(o.stored) && !paused(changed):
		r.plane.Scale(w, after.Replicas)
	case w.Control == cluster.Replicated && !r.plane.RolloutStalled(w):
		return
	}
	r.steered = append(r.steered, w)
}

func podsLeftToRun(job *batchv1.Job, parallel int) int {
	for _, condition := range job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed) {
			return 0
		}
	}
	if job.Spec.Completions == nil {
		return parallel
	}
	return max(0, min(parallel, int(*job.Spec.Completions-job.Status.Succeeded)))
}

func (r *run) explainRollout(o *object, changed metav1.Object, wasFailing bool) {
	w, onDelete := o.workload, o.kind != deployments
	switch changed := changed.(type) {
	case *appsv1.StatefulSet:
		onDelete = changed.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
	case *appsv1.DaemonSet:
		onDelete = changed.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	}
	if onDelete {
		r.notef("%s leaves its pods as they are, and uses the new template only for later ones.", w.Key())
	}
	if wasFailing && !w.Current.Failing {
		r.cannotTell(o, "No pod of %s is ready in the snapshot, which cannot show that this change mends that.", w.Key())
	}
}

// checkOperator doubts a change to an object that has a controller of its own.
func (r *run) checkOperator(o *object) {
	if o.stored == nil {
		return
	}
	if owner := metav1.GetControllerOfNoCopy(o.stored); owner != nil && owner.Kind != "CronJob" {
		r.cannotTell(o, "%s %s belongs to the %s %s, whose operator may undo this.", o.kind.name, o.name, owner.Kind, owner.Name)
	}
}

// editable gives an object that is known only from its pods a stored form, and reports whether it can be changed.
func (r *run) editable(o *object) bool {
	switch {
	case o.revision != nil:
		r.cannotTell(o, "ReplicaSet %s belongs to a Deployment, which undoes such a change; change the Deployment.", o.name)
		return false
	case o.stored != nil:
		return true
	case o.workload == nil:
		return false
	}
	r.doubt(cluster.MissingObjects, o.kind.singular()+"/"+o.name)
	template := r.plane.Template(o.workload)
	if template == nil {
		r.cannotTell(o, "The snapshot has neither %s nor a pod of it, so the step is passed over.", o.workload.Key())
		return false
	}
	r.notef("The snapshot shows %s only by its pods, so it is taken to have their template and the default strategy.", o.workload.Key())
	o.stored = inferredObject(o, template.DeepCopy())
	return o.stored != nil
}

func inferredObject(o *object, template *corev1.PodTemplateSpec) metav1.Object {
	for _, generated := range []string{
		appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel,
	} {
		delete(template.Labels, generated)
	}
	meta, replicas := metav1.ObjectMeta{Namespace: o.namespace, Name: o.name}, new(int32(o.workload.Replicas))
	selector := &metav1.LabelSelector{MatchLabels: maps.Clone(template.Labels)}
	switch o.kind {
	case deployments:
		return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: selector, Template: *template}}
	case replicaSets:
		return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: replicas, Selector: selector, Template: *template}}
	case statefulSets:
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: replicas, Selector: selector, Template: *template}}
	case daemonSets:
		return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: *template}}
	case controllers:
		return &corev1.ReplicationController{ObjectMeta: meta, Spec: corev1.ReplicationControllerSpec{Replicas: replicas, Template: template}}
	case jobs:
		return &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{Parallelism: replicas, Template: *template}}
	}
	return nil
}

// adopts reports whether a controller would take over a pod that has no owner. A Deployment's selectors have its own hash.
func adopts(controller cluster.Controller, podLabels labels.Set) bool {
	adopter := controller.Control == cluster.PerNode || controller.Control == cluster.Replicated && controller.Kind != "Deployment"
	return adopter && controller.Selector != nil && cluster.ParseSelector(controller.Selector).Matches(podLabels)
}

const adoption = "The selector of %s %s matches the pod %s, which has no owner. Adoption is not modelled."

func (r *run) checkAdoptionBy(o *object, controller cluster.Controller) {
	for _, shape := range r.cluster.ShapesIn(o.namespace) {
		for _, pod := range shape.Pods {
			if pod.Workload().Kind == "Pod" && pod.Active() && adopts(controller, shape.Object.Labels) {
				r.cannotTell(o, adoption, o.kind.name, o.name, pod.Name)
				return
			}
		}
	}
}

func (r *run) checkAdoptionOf(o *object, pod *corev1.Pod) {
	for _, w := range r.cluster.Workloads {
		if w.Namespace != o.namespace || w.Deleted {
			continue
		}
		if controller, _ := cluster.ControllerOf(w.Object); adopts(controller, pod.Labels) {
			r.cannotTell(o, adoption, w.Kind, w.Name, o.name)
		}
	}
}
