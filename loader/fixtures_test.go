package loader_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"headroom/loader"
)

// secret stands in every fixture where a dump may hold one.
const secret = "hunter2-never-shown"

// Objects are built as JSON. In what the builders take, a single quote stands for a double one.
func quoted(format string, args ...any) string {
	return strings.ReplaceAll(fmt.Sprintf(format, args...), "'", `"`)
}

// object takes "name" or "namespace/name", and any further members.
func object(apiVersion, kind, name string, members ...string) string {
	metadata := quoted("'name':'%s','uid':'uid-%s'", name, name)
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		metadata = quoted("'name':'%s','namespace':'%s'", name, namespace)
	}
	return quoted("{'apiVersion':'%s','kind':'%s','metadata':{%s,'resourceVersion':'10','creationTimestamp':'2026-01-05T08:00:00Z'}%s}",
		apiVersion, kind, metadata, strings.Join(append([]string{""}, members...), ","))
}

func node(name string) string {
	return object("v1", "Node", name, "'status':{'allocatable':{'cpu':'4','memory':'8Gi','pods':'110'},'nodeInfo':{'kubeletVersion':'v1.34.1'}}")
}

func namespace(name string) string { return object("v1", "Namespace", name) }

func pod(name, nodeName string) string {
	return object("v1", "Pod", name, `'spec':{'nodeName':'`+nodeName+`','containers':[{'name':'app','image':'app:1',
		'env':[{'name':'KEY','value':'`+secret+`'}],'resources':{'requests':{'cpu':'250m'}}}]}`, "'status':{'phase':'Running'}")
}

func budget(name string) string {
	return object("policy/v1", "PodDisruptionBudget", name, "'spec':{'minAvailable':1,'selector':{}}")
}

// with replaces the first occurrence of each text in an object by the one that follows it.
func with(text string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		from := quoted("%s", pair[0])
		if !strings.Contains(text, from) {
			panic("the fixture lacks " + from)
		}
		text = strings.Replace(text, from, quoted("%s", pair[1]), 1)
	}
	return text
}

func withMetadata(text, members string) string {
	return with(text, "'metadata':{", "'metadata':{"+members+",")
}

func ownedBy(pod, kind, name string) string {
	return withMetadata(pod, quoted("'ownerReferences':[{'apiVersion':'apps/v1','kind':'%s','name':'%s','uid':'u','controller':true}]", kind, name))
}

// daemon is a DaemonSet's pod, which is pinned to its node.
func daemon(set, nodeName string) string {
	return with(ownedBy(pod("kube-system/"+set+"-"+nodeName, nodeName), "DaemonSet", set), "'spec':{", `'spec':{'affinity':{'nodeAffinity':
		{'requiredDuringSchedulingIgnoredDuringExecution':{'nodeSelectorTerms':[{'matchFields':[{'key':'metadata.name','operator':'In','values':['`+nodeName+`']}]}]}}},`)
}

// kindless drops the apiVersion and the kind.
func kindless(text string) string {
	_, rest, _ := strings.Cut(text, `"metadata"`)
	return `{"metadata"` + rest
}

func array(items ...string) string { return "[" + strings.Join(items, ",") + "]" }

// list is laid out as kubectl prints it.
func list(items ...string) string {
	var out bytes.Buffer
	must(0, json.Indent(&out, []byte(`{"apiVersion":"v1","items":`+array(items...)+`,"kind":"List","metadata":{"resourceVersion":""}}`), "", "    "))
	return out.String() + "\n"
}

// typedList is laid out as the API server sends it.
func typedList(apiVersion, kind string, items ...string) string {
	for i := range items {
		items[i] = kindless(items[i])
	}
	return quoted("{'kind':'%sList','apiVersion':'%s','metadata':{'resourceVersion':'99'},'items':", kind, apiVersion) + array(items...) + "}\n"
}

func asYAML(text string) string {
	return string(must(yaml.JSONToYAML([]byte(strings.ReplaceAll(text, "\t", "")))))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// smallCluster is whole.
var smallCluster = []string{node("a"), node("b"), pod("kube-system/dns", "a"), pod("shop/web", "b")}

const smallSummary = "a b | kube-system/dns@a=250m shop/web@b=250m"

// summary names the nodes, and then each pod with its node and its cpu.
func summary(s *loader.Snapshot) string {
	var words []string
	for n := range loader.Objects[corev1.Node](s) {
		words = append(words, n.Name)
	}
	words = append(words, "|")
	for p := range s.Pods() {
		words = append(words, fmt.Sprintf("%s/%s@%s=%s", p.Shared.Namespace, p.Name, p.NodeName, p.Shared.Spec.Containers[0].Resources.Requests.Cpu()))
	}
	return strings.Join(words, " ")
}

// tree maps paths to contents.
type tree map[string]string

func (files tree) and(more tree) tree {
	all := maps.Clone(files)
	maps.Copy(all, more)
	return all
}

func (files tree) write(t *testing.T) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "dump")
	must(0, os.Mkdir(folder, 0o755))
	for name, text := range files {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
	return folder
}

func (files tree) tar() string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(0, w.WriteHeader(&tar.Header{Name: "./" + name, Size: int64(len(files[name])), Mode: 0o644}))
		must(io.WriteString(w, files[name]))
	}
	must(0, w.WriteHeader(&tar.Header{Name: "link/nodes.json", Typeflag: tar.TypeSymlink, Linkname: "../../nodes.json"}))
	must(0, w.Close())
	return out.String()
}

func (files tree) zip() string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(io.WriteString(must(w.Create(name)), files[name]))
	}
	must(0, w.Close())
	return out.String()
}

func compressed[W io.WriteCloser](text string, open func(io.Writer) W) string {
	var out bytes.Buffer
	w := open(&out)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return out.String()
}

func gzipped(text string) string { return compressed(text, gzip.NewWriter) }

func tryText(t *testing.T, text string) (*loader.Snapshot, error) {
	t.Helper()
	return loader.Load(t.Context(), []string{"-"}, loader.Options{Stdin: strings.NewReader(text)})
}

func loadText(t *testing.T, text string) *loader.Snapshot {
	t.Helper()
	s, err := tryText(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// tryTrees gives each tree as an argument of its own.
func tryTrees(t *testing.T, options loader.Options, trees ...tree) (*loader.Snapshot, error) {
	t.Helper()
	var paths []string
	for _, files := range trees {
		paths = append(paths, files.write(t))
	}
	return loader.Load(t.Context(), paths, options)
}

func loadTrees(t *testing.T, trees ...tree) *loader.Snapshot {
	t.Helper()
	s, err := tryTrees(t, loader.Options{}, trees...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func gap(s *loader.Snapshot, code string) string {
	for _, g := range s.Coverage().Gaps {
		if g.Code == code {
			return g.Message + " " + g.Remedy
		}
	}
	return ""
}

func requireError(t *testing.T, err error, want ...string) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), secret) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
	for _, part := range want {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("got %q, want %q in it", err, part)
		}
	}
}

const describedNode = `Name:               %s
Roles:              worker
Labels:             node-role.kubernetes.io/worker=
                    zone=east
Annotations:        note:
                      Name: something else
CreationTimestamp:  Mon, 05 Jan 2026 08:00:00 +0000
Taints:             gpu=big:NoSchedule
                    spot:PreferNoSchedule
Unschedulable:      true
Conditions:
  Type    Status  LastHeartbeatTime                 LastTransitionTime                Reason        Message
  ----    ------  -----------------                 ------------------                ------        -------
  Ready   True    Tue, 06 Jan 2026 09:00:00 +0100   Mon, 05 Jan 2026 08:00:00 +0000   KubeletReady  kubelet is ready
Capacity:
  cpu:             4
Allocatable:
  cpu:             3900m
  nvidia.com/gpu:  4
System Info:
  Kubelet Version:    v1.33.2
Non-terminated Pods:  (1 in total)
  Namespace           Name    CPU Requests  CPU Limits  Memory Requests  Memory Limits  Age
  ---------           ----    ------------  ----------  ---------------  -------------  ---
  %s    250m (6%%)     1 (25%%)     64Mi (1%%)        0 (0%%)         44s
Allocated resources:
  (Total limits may be over 100 percent, i.e., overcommitted.)
  Resource        Requests   Limits
  --------        --------   ------
  cpu             250m (6%%)  1 (25%%)
  nvidia.com/gpu  3          3
Events:           <none>

`

var smallDescription = fmt.Sprintf(describedNode+describedNode, "a", "kube-system  dns", "b", "shop  web")
