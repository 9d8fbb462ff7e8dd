package loader_test

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	policyv1 "k8s.io/api/policy/v1"

	"headroom/loader"
)

func cutBefore(text, mark string) string { return text[:strings.LastIndex(text, mark)] }

func TestBadInput(t *testing.T) {
	whole := list(smallCluster...)
	withCPU := func(amount string) string { return list(node("a"), with(web, "250m", amount)) }
	archive := tree{"nodes.json": list(node("a")), "pods.json": list(dns, web)}.tar()
	nested := whole
	for range 8 {
		nested = gzipped(nested)
	}
	const vastXZ = "\xfd7zXZ\x00\x00\x04\xe6\xd6\xb4\x46\x02\x00\x21\x01\x28\x00\x00\x00\x00\x00\x00\x00"
	other := func(name string) string { return with(node(name), "uid-", "other-") }
	for name, c := range map[string]struct{ text, want string }{
		"empty":                   {" \n", "standard input: it is empty; take a dump with: kubectl get -A -o json nodes,"},
		"a table":                 {"NAME   STATUS   ROLES\na      Ready    worker\n", "a table from kubectl get"},
		"kubectl's error":         {"error: You must be logged in to the server (Unauthorized)\n", `an error from kubectl, not its output: "error: You must`},
		"error and no items":      {list() + "Error from server (Forbidden): nodes is forbidden\n", "nodes is forbidden"},
		"the server's error":      {`{"kind":"Status","apiVersion":"v1","code":403}`, "an error from the API server"},
		"a web page":              {"<!DOCTYPE html>\n<html>", "a web page"},
		"prose":                   {"the key is " + secret, "neither JSON nor YAML"},
		"binary data":             {"\x7fELF\x02\x00\x00", "binary data"},
		"other JSON":              {`{"name": "` + secret + `"}`, "nothing in it is a Kubernetes object"},
		"a kubeconfig":            {"apiVersion: v1\nkind: Config\nusers:\n- token: " + secret + "\n", `only such as "Config"`},
		"no nodes":                {list(dns, web), "no nodes in it; add the output of: kubectl get nodes"},
		"cut JSON":                {cutBefore(whole, "250m"), "ends inside item 4 (line"},
		"cut YAML":                {cutBefore(asYAML(whole), "  status"), "ends inside item 4 (line"},
		"cut gzip":                {gzipped(whole)[:200], "cut short; take the dump again, or pass --skip-damaged"},
		"cut tar":                 {cutBefore(archive, "./pods.json"), "cut short"},
		"cut zip":                 {tree{"d.json": whole}.zip()[:200], "cut short"},
		"cut description":         {cutBefore(smallDescription, "Allocated"), `node "b": the file was cut short`},
		"an endless description":  {cutBefore(smallDescription, "Events") + strings.Repeat(" "+strings.Repeat("-", 1<<10)+"\n", 1<<12), "one node is over the limit"},
		"kubectl 1.8's own types": {`{"Items":[{"Name":"a","Spec":{},"Status":{}}]}`, "nothing in it is a Kubernetes object"},
		"a lost row":              {with(smallDescription, "(1 in", "(2 in"), "2 pods in total, but 1 rows"},
		"a bad checksum":          {gzipped(archive)[:len(gzipped(archive))-8] + "12345678", "checksum"},
		"a broken secret":         {strings.Replace(asYAML(whole), secret, "!!int "+secret, 1), "not valid YAML"},
		"a bad quantity":          {withCPU("2 cores"), `Pod "web": spec.containers.0.resources.requests: cpu "2 cores" is not a quantity`},
		"a negative amount":       {withCPU("-1"), "is negative"},
		"a vast exponent":         {withCPU("1e999999999999999999999"), "exponent over the limit"},
		"a vast amount":           {withCPU("1e17"), "too large to count"},
		"a wrong type":            {list(withMetadata(node("a"), "'labels':{'rack':7}")), `Node "a": metadata.labels.rack must be text`},
		"a bad time":              {list(with(node("a"), "2026-01-05T08", "Monday")), "metadata.creationTimestamp must be a time"},
		"no containers":           {list(node("a"), object("v1", "Pod", "x/y")), "no containers"},
		"nested archives":         {nested, "over the limit of 6 layers"},
		"a vast zstd window":      {"\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00", "window is over the limit"},
		"a vast xz window":        {vastXZ, "window is over the limit"},
		"a vast xz window, later": {xzipped(whole) + vastXZ, "window is over the limit"},
		"cut xz":                  {xzipped(whole)[:400], "cut short"},
		"cut YAML with no list":   {cutBefore(asYAML(node("a"))+"---\n"+asYAML(dns)+"---\n"+asYAML(web), "  nodeName"), "its last pod has no status"},
		"two kube-systems":        {whole + namespace("kube-system") + with(namespace("kube-system"), "uid-", "other-"), "different clusters"},
		"nodes made twice":        {whole + list(other("a"), other("b")), "same names but other UIDs"},
		"masked pod names":        {list(node("a"), pod("x/***HIDDEN***", "a"), pod("x/***HIDDEN***", "b")), "redaction gave several pods the name"},
		"masked node names":       {list(node("ip-***HIDDEN***"), other("ip-***HIDDEN***")), "redaction gave several nodes the name"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := tryText(t, c.text)
			requireError(t, err, "standard input", c.want)
		})
	}
}

func TestBadFolders(t *testing.T) {
	nodes := list(smallCluster[:2]...)
	const nodeFile = "mg/image/cluster-scoped-resources/core/nodes/b.yaml"
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"nothing":               {tree{"notes.txt": "hello"}, "no dump of a cluster was found"},
		"only a table":          {tree{"out.txt": "NAME  READY\n"}, "out.txt: this is a table"},
		"an empty file":         {tree{"nodes.json": nodes, "pods.json": ""}, "pods.json: it is empty"},
		"a cut file":            {tree{"nodes.json": nodes, "rest": list(web)[:90]}, "rest: ends inside item 1"},
		"a cut object":          {platformGather.and(tree{nodeFile: cutBefore(asYAML(node("b")), "Gi")}), "b.yaml: ends inside a line"},
		"an empty object":       {platformGather.and(tree{nodeFile: ""}), "b.yaml: it is empty"},
		"a pod cut at a line":   {platformGather.and(tree{"mg/image/namespaces/shop/pods/web/web.yaml": cutBefore(asYAML(web), "  nodeName")}), "web.yaml: its last pod has no status"},
		"zeros for a list":      {platformGather.and(tree{"mg/image/namespaces/shop/policy/poddisruptionbudgets.yaml": "\x00\x00\x00\x00"}), "poddisruptionbudgets.yaml: "},
		"text for a list":       {tree{"yamls/cluster/v1/nodes.yaml": nodes, "yamls/namespaced/shop/v1/pods.yaml": "lost\n"}, "pods.yaml: this is neither JSON nor YAML"},
		"another's description": {tree{"one.json": list(node("c"), pod("x/y", "c")), "nodes.txt": smallDescription}, "no node in common"},
		"another's DaemonSets": {tree{
			"one.json": list(node("a"), daemon("proxy", "a"), daemon("logs", "a")),
			"two.json": strings.ReplaceAll(list(daemon("proxy", "b"), daemon("logs", "b")), `"u"`, `"other"`),
		}, "DaemonSets have the same names but other UIDs"},
		"another's pods":    {tree{"nodes.json": nodes, "pods.json": list(pod("x/y", "c"))}, "no pod is on any of the nodes, but on c"},
		"nothing in common": {tree{"one.json": list(smallCluster...), "two.json": list(node("c"), pod("x/y", "c"))}, "dump/one.json and dump/two.json are dumps of different"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := tryTrees(t, loader.Options{}, c.files)
			requireError(t, err, c.want)
		})
	}
	_, err := loader.Load(t.Context(), []string{filepath.Join(t.TempDir(), "absent.json")}, loader.Options{})
	requireError(t, err, "absent.json: ")
}

func TestSkipDamagedKeepsWhatIsWhole(t *testing.T) {
	items := append(slices.Clone(smallCluster), budget("shop/one"), pod("shop/zebra", "a"))
	for name, text := range map[string]string{
		"cut JSON":       cutBefore(list(items...), "250m"),
		"cut YAML":       cutBefore(asYAML(list(items...)), "  status"),
		"a bad quantity": list(append(items[:5:5], with(pod("shop/zebra", "a"), "250m", "lots"))...),
	} {
		t.Run(name, func(t *testing.T) {
			s, err := tryTrees(t, loader.Options{SkipDamaged: true}, tree{"cluster": text})
			if err != nil {
				t.Fatal(err)
			}
			if summary(s) != smallSummary || !s.Coverage().Partial || !strings.Contains(gap(s, "damaged-files"), "dump/cluster") ||
				loader.Holds[policyv1.PodDisruptionBudget](s, "shop") {
				t.Errorf("got %s, %+v", summary(s), s.Coverage())
			}
		})
	}
}

func TestCancellingEndsAWaitForInput(t *testing.T) {
	silent, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = writer.Write([]byte("{"))
		cancel()
	}()
	if _, err := loader.Load(ctx, []string{"-"}, loader.Options{Stdin: silent}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestProgressReachesTheTotal(t *testing.T) {
	text := list(smallCluster...)
	var done, total int64
	must(tryTrees(t, loader.Options{Progress: func(d, t int64) { done, total = d, t }}, tree{"cluster.json": text}))
	if done != total || total != int64(len(text)) {
		t.Errorf("got %d of %d, want %d", done, total, len(text))
	}
}

// FuzzLoad looks for panics in every reader of text and of archives.
func FuzzLoad(f *testing.F) {
	whole := list(smallCluster...)
	for _, seed := range []string{
		whole, asYAML(whole), smallDescription, typedList("v1", "Node", node("a")), platformGather.tar(), tree{"d": whole}.zip(),
		compressed(whole, func(w io.Writer) *zstd.Encoder { return must(zstd.NewWriter(w)) }),
		"---\n{\n  items: [{kind: \"Node\", metadata: {name: \"a\"},}],\n}\n",
	} {
		f.Add(seed, false)
		f.Add(seed[:len(seed)/2], true)
	}
	f.Fuzz(func(t *testing.T, text string, skipDamaged bool) {
		s, err := loader.Load(t.Context(), []string{"-"}, loader.Options{Stdin: strings.NewReader(text), SkipDamaged: skipDamaged})
		if (s == nil) == (err == nil) {
			t.Errorf("got %v and %v", s, err)
		}
		if manifests, err := loader.DecodeManifests("text", []byte(text)); (manifests == nil) == (err == nil) {
			t.Errorf("got %v and %v", manifests, err)
		}
	})
}
