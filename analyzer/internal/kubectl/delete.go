package kubectl

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"headroom/analyzer/internal/cluster"
)

// deletion is the flags of "kubectl delete".
type deletion struct {
	// atOnce removes a pod without waiting for its kubelet.
	atOnce, wait bool
	timeout      time.Duration
	// quiet is set where finding nothing is not worth a line.
	quiet bool
}

func deleteObjects(in *invocation) (action, error) {
	d, chosen := &deletion{}, in.selectingWidely()
	force, now, grace := in.Bool("force", false, ""), in.Bool("now", false, ""), in.Int("grace-period", -1, "")
	in.BoolVar(&d.wait, "wait", true, "")
	in.DurationVar(&d.timeout, "timeout", 0, "")
	in.BoolVar(&chosen.ignoreMissing, "ignore-not-found", false, "")
	in.ignoreSwitches("cascade")
	args, err := in.parse()
	if err != nil {
		return nil, err
	}
	if cascade := in.Lookup("cascade").Value.String(); !slices.Contains([]string{"", "true", "background", "foreground"}, cascade) {
		return nil, fmt.Errorf("--cascade=%.64s is not modelled: pods always go with their owner", cascade)
	}
	switch {
	case *now && *grace != -1:
		return nil, refusef("error: --now and --grace-period cannot be specified together")
	case *force && *grace > 0:
		return nil, refusef("error: --force and --grace-period greater than 0 cannot be specified together")
	}
	d.atOnce = *force && !*now
	return func(r *run) error {
		d.quiet = chosen.references[0].name != ""
		d.run(r, chosen.find(r))
		return nil
	}, chosen.read(args, in.manifests)
}

func (d *deletion) run(r *run, found []*object) {
	if d.atOnce {
		r.printf("Warning: Immediate deletion does not wait for confirmation that the running resource has been terminated. " +
			"The resource may continue to run on the cluster indefinitely.")
	}
	if len(found) == 0 && r.OK && !d.quiet {
		r.printf("No resources found")
	}
	var leaving []*cluster.Node
	for _, o := range found {
		if o.node != nil {
			leaving = append(leaving, o.node)
		}
	}
	r.takingOut(leaving)
	var deleted []*object
	for _, o := range found {
		r.checkDeletion(o)
		switch {
		case o.kind == namespaces && slices.Contains([]string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}, o.name):
			r.fail(refusef("Error from server (Forbidden): namespaces %q is forbidden: this namespace may not be deleted", o.name))
			continue
		case o.pod != nil && d.atOnce && !heldByFinalizer(o.pod):
			r.plane.Remove(o.pod, cluster.Deleted)
		case !o.assumed():
			o.kind.shelf.remove(r, o)
		}
		deleted = append(deleted, o)
		switch {
		case o.namespace == "":
			r.printf("%s %q deleted", o.kind.singular(), o.name)
		case d.atOnce:
			r.printf("%s %q force deleted from %s namespace", o.kind.singular(), o.name, o.namespace)
		default:
			r.printf("%s %q deleted from %s namespace", o.kind.singular(), o.name, o.namespace)
		}
	}
	r.settled = func() { d.await(r, deleted) }
}

// checkDeletion doubts a deletion whose effect goes beyond what the snapshot shows.
func (r *run) checkDeletion(o *object) {
	_, made := r.histories[o.key()]
	maps.DeleteFunc(r.histories, func(key objectKey, _ history) bool {
		return key == o.key() || o.kind == namespaces && key.namespace == o.name
	})
	switch {
	case o.workload != nil:
		r.checkOperator(o)
	case !made && slices.Contains([]string{"ConfigMap", "Secret", "ServiceAccount"}, o.kind.name):
		r.cannotTell(o, "A pod that needs a deleted %s cannot start, and snapshots do not show which pods do.", o.kind.name)
	}
}

func heldByFinalizer(pod *cluster.Pod) bool {
	return pod.Record != nil && pod.Record.HasFinalizers && pod.Workload().Control != cluster.Batch
}

// await is kubectl's wait for the objects to go.
func (d *deletion) await(r *run, deleted []*object) {
	for _, o := range deleted {
		reason := r.lingers(o)
		if reason == "" {
			continue
		}
		r.notef("%s %s stays Terminating: %s.", o.kind.name, o.name, reason)
		if !d.wait {
			continue
		}
		if r.hang(); d.timeout > 0 {
			r.printf("error: timed out waiting for the condition on %s/%s", o.kind.spellings[0], o.name)
		} else {
			r.notef("kubectl waits for ever. The rehearsal goes on as if it had timed out.")
		}
	}
}

// lingers returns why a deleted object does not go, or "".
func (r *run) lingers(o *object) string {
	switch {
	case o.pod != nil && !o.pod.Gone:
		return r.plane.Lingers(o.pod)
	case o.kind == claims && r.lookUp(claims, o.namespace, o.name) != nil:
		var users []string
		for _, pod := range r.cluster.ClaimUsers(o.namespace, o.name) {
			if pod.Node != nil {
				users = append(users, pod.Name)
			}
		}
		if len(users) > 0 {
			return "it is mounted by " + strings.Join(users, ", ")
		}
	case o.kind == volumes && r.lookUp(volumes, "", o.name) != nil:
		return "a claim is bound to it"
	case o.kind == namespaces:
		if left := pods.shelf.list(r, pods, o.name, ""); len(left) > 0 {
			return "its pod " + left[0].name + " does not go"
		}
	}
	return ""
}
