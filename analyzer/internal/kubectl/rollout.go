package kubectl

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

// parseRollout reads the objects of a rollout command, for which a kind alone means all of that kind.
func (in *invocation) parseRollout() (*selection, error) {
	chosen := &selection{}
	in.takeFiles()
	in.StringVarP(&chosen.labelText, "selector", "l", "", "")
	args, err := in.parse()
	if err != nil {
		return nil, err
	}
	chosen.all = len(args) == 1 && !strings.Contains(args[0], "/") && chosen.labelText == ""
	return chosen, chosen.read(args, in.manifests)
}

func rolloutRestart(in *invocation) (action, error) {
	chosen, err := in.parseRollout()
	if err != nil {
		return nil, err
	}
	return chosen.each(func(r *run, o *object) error {
		switch {
		case o.kind != deployments && o.kind != statefulSets && o.kind != daemonSets:
			return refusef("error: %s %q restarting is not supported", o.kind.plural(), o.name)
		case paused(o.stored):
			return refusef("error: %s %q can't restart paused deployment (run rollout resume first)", o.kind.plural(), o.name)
		case r.editable(o):
			if err := r.update(o, copyOf(o.stored), true); err != nil {
				return err
			}
		}
		r.done(o, "restarted")
		return nil
	}), nil
}

func rolloutPause(in *invocation) (action, error) {
	return pausing(in, true, "pausing", "paused", "is already paused")
}

func rolloutResume(in *invocation) (action, error) {
	return pausing(in, false, "resuming", "resumed", "is not paused")
}

func pausing(in *invocation, pause bool, doing, done, already string) (action, error) {
	chosen, err := in.parseRollout()
	if err != nil {
		return nil, err
	}
	return chosen.each(func(r *run, o *object) error {
		switch {
		case o.kind != deployments:
			return refusef("error: %s %q %s is not supported", o.kind.plural(), o.name, doing)
		case !r.editable(o):
		case paused(o.stored) == pause:
			return refusef("error: %s %q %s", o.kind.plural(), o.name, already)
		default:
			changed := copyOf(o.stored).(*appsv1.Deployment)
			changed.Spec.Paused = pause
			if err := r.update(o, changed, false); err != nil {
				return err
			}
		}
		r.done(o, done)
		return nil
	}), nil
}

func rolloutUndo(in *invocation) (action, error) {
	chosen, err := in.parseRollout()
	if err != nil {
		return nil, err
	}
	if other := chosen.otherThan(deployments); other != nil {
		return nil, fmt.Errorf("snapshots keep no history of %s; apply the earlier manifest", other.plural())
	}
	return chosen.each(func(r *run, o *object) error {
		if err := r.rollBack(o); err != nil {
			return err
		}
		r.done(o, "rolled back")
		return nil
	}), nil
}

func (r *run) rollBack(o *object) error {
	if !r.editable(o) {
		return nil
	}
	w, count := o.workload, len(o.workload.Revisions)
	switch {
	case paused(o.stored):
		return refusef("error: you cannot rollback a paused deployment; resume it first with 'kubectl rollout resume' and try again")
	case count < 2 && replicaSets.shelf.complete(r.cluster, o.namespace):
		return refusef("error: no rollout history found for deployment %q", o.name)
	case count < 2 || w.Revisions[count-2].Template == nil:
		r.cannotTell(o, "The snapshot lacks the earlier ReplicaSet of %s, so the step is passed over.", w.Key())
		return nil
	}
	earlier, changed := w.Revisions[count-2], copyOf(o.stored).(*appsv1.Deployment)
	earlier.Template.DeepCopyInto(&changed.Spec.Template)
	delete(changed.Spec.Template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	r.checkOperator(o)
	r.plane.SetObject(w, changed)
	r.plane.ReturnTo(earlier)
	r.steered = append(r.steered, w)
	return nil
}
