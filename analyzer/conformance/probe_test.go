package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// holdStill leaves no Pending pod and no controller to make one, so that the scheduler works on probes alone.
func (c *controlPlane) holdStill() {
	c.t.Helper()
	c.stopControllers()
	c.startControllers(bookkeepers)
	for _, pod := range c.agents.currentPods() {
		// Nothing is left to remove a Job's finalizer.
		if len(pod.Finalizers) > 0 {
			c.must(c.patch(podPath(keyOf(pod)), `{"metadata": {"finalizers": null}}`))
		}
		if pod.Spec.NodeName == "" {
			c.must(c.deletePodNow(keyOf(pod)))
		}
	}
	c.awaitControllers()
}

// probe creates a pod, reads the scheduler's first attempt from its log, and deletes the pod again.
// It also reports whether the cluster is as it was: a pod may preempt, or bind a claim.
func (c *controlPlane) probe(pod *corev1.Pod) (answer probe, unchanged bool) {
	c.t.Helper()
	manifest, err := json.Marshal(pod)
	c.must(err)
	answer.Manifest = manifest
	var charged []corev1.ResourceList
	if pod.Namespace == meteredNamespace {
		charged = c.quotaUsage(pod.Namespace)
	}
	log := c.tailSchedulerLog()
	defer log.file.Close()

	if err := c.tryCreate(pod); err != nil {
		if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) {
			c.t.Fatal(err)
		}
		answer.Refusal = err.Error()
		return answer, true
	}
	key := keyOf(pod)
	c.await("the scheduler to try "+key, func() bool {
		ended, err := answer.readAttempt(log.entries(), key)
		c.must(err)
		return ended
	})
	if pod.Spec.PriorityClassName != "" && len(answer.Feasible) == 0 {
		c.awaitRest()
		answer.Victims = victimsOf(log.entries(), key)
	}

	c.must(c.deletePodNow(key))
	c.await("the scheduler to forget "+key, func() bool {
		return c.agents.pod(pod) == nil && slices.ContainsFunc(log.entries(), func(entry logEntry) bool {
			return entry.fields["pod"] == key && strings.HasPrefix(entry.message, "Delete event for") &&
				(len(answer.Feasible) == 0 || entry.message == "Delete event for scheduled pod")
		})
	})
	claims := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
	if len(answer.Victims) > 0 || claims && len(answer.Feasible) > 0 {
		return answer, false
	}
	c.await("the quota to release "+key, func() bool {
		return charged == nil || equality.Semantic.DeepEqual(charged, c.quotaUsage(pod.Namespace))
	})
	return answer, true
}

// readAttempt takes the pod's first scheduling attempt from the log, and reports whether that has ended.
func (p *probe) readAttempt(entries []logEntry, key string) (ended bool, err error) {
	for _, entry := range entries {
		if entry.fields["pod"] != key {
			continue
		}
		node := entry.fields["node"]
		switch entry.message {
		case "Plugin scored node for pod":
			score, err := strconv.ParseInt(entry.fields["score"], 10, 64)
			if err != nil {
				return false, err
			}
			if p.Scores == nil {
				p.Scores = map[string]map[string]int64{}
			}
			if p.Scores[node] == nil {
				p.Scores[node] = map[string]int64{}
			}
			p.Scores[node][entry.fields["plugin"]] = score
		case "Successfully bound pod to node":
			if p.Feasible = slices.Sorted(maps.Keys(p.Scores)); p.Feasible == nil {
				p.Feasible = []string{node}
			}
			return true, nil
		case "Unable to schedule pod; no fit; waiting", "Error scheduling pod; retrying":
			p.Message = entry.fields["err"]
			return true, nil
		}
	}
	return false, nil
}

// victimsOf returns the pods preempted on the first node chosen. The scheduler may try the pod again before it
// has noted the nomination, and then preempts again.
func victimsOf(entries []logEntry, key string) (victims []string) {
	node := ""
	for _, entry := range entries {
		if strings.HasPrefix(entry.message, "Preemptor Pod preempted victim") && entry.fields["preemptor"] == key {
			if node = cmp.Or(node, entry.fields["node"]); node == entry.fields["node"] {
				victims = append(victims, entry.fields["victim"])
			}
		}
	}
	slices.Sort(victims)
	return slices.Compact(victims)
}

func (c *controlPlane) quotaUsage(namespace string) (usage []corev1.ResourceList) {
	var quotas corev1.ResourceQuotaList
	c.get("/api/v1/namespaces/"+namespace+"/resourcequotas", &quotas)
	for _, quota := range quotas.Items {
		usage = append(usage, quota.Status.Used)
	}
	return usage
}

// logTail is the scheduler's log from some moment on.
type logTail struct {
	c    *controlPlane
	file *os.File
	// rest is the start of a line that is still being written.
	rest []byte
	read []logEntry
}

type logEntry struct {
	message string
	fields  map[string]string
}

var (
	logLine  = regexp.MustCompile(`(?m)^[IWE]\d{4} .*?\] "([^"]*)"(.*)\n`)
	logField = regexp.MustCompile(`(\w+)=("(?:[^"\\]|\\.)*"|\S+)`)
)

func (c *controlPlane) tailSchedulerLog() *logTail {
	file, err := os.Open(c.path("kube-scheduler.log"))
	c.must(err)
	_, err = file.Seek(0, io.SeekEnd)
	c.must(err)
	return &logTail{c: c, file: file}
}

func (l *logTail) entries() []logEntry {
	more, err := io.ReadAll(l.file)
	l.c.must(err)
	l.rest = append(l.rest, more...)
	end := bytes.LastIndexByte(l.rest, '\n') + 1
	lines := string(l.rest[:end])
	l.rest = l.rest[end:]
	for _, line := range logLine.FindAllStringSubmatch(lines, -1) {
		entry := logEntry{message: line[1], fields: map[string]string{}}
		for _, field := range logField.FindAllStringSubmatch(line[2], -1) {
			entry.fields[field[1]] = field[2]
			if unquoted, err := strconv.Unquote(field[2]); err == nil {
				entry.fields[field[1]] = unquoted
			}
		}
		l.read = append(l.read, entry)
	}
	return l.read
}
