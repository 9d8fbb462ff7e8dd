package bundle

import (
	"strings"
	"testing"

	"headroom/loader/internal/decode"
)

func TestPodCounts(t *testing.T) {
	for name, text := range map[string]string{
		"cluster_scale":       "services amount: 7\npods amount: 321\n",
		"etcd's map":          `{"minions": "6", "poddisruptionbudgets": "20", "pods": "321"}`,
		"etcd's table":        `{"etcd_resources": [{"count": 6, "name": "minions", "size": 9}, {"count": 321, "name": "pods", "size": 9}]}`,
		"Insights' workloads": `{"pods":321,"imageCount":4}`,
	} {
		if got := ReadPodCount([]byte(text)); got != 321 {
			t.Errorf("%s: got %d", name, got)
		}
	}
}

// FuzzSideFiles gives one text to every reader of a file that holds no objects, and takes it as a path too.
func FuzzSideFiles(f *testing.F) {
	for _, seed := range []string{
		"pods amount: 6\n", `{"gitVersion": "v1.34.3"}`, "2026-02-01 10:00:00.5 +0100 CET m=+0.3\n",
		`[{"namespace":"a","name":"b","nodeName":"c","containers":[{"name":"d","resources":{"requests":{"cpu":"250m"}}}]}]`,
		`{"node":{"nodeName":"a","cpu":{"usageNanoCores":1},"memory":{"workingSetBytes":2}},"pods":[{"podRef":{"name":"b"},"containers":[{}]}]}`,
		"mg/namespaces/shop/pods/web/web.yaml.1", "resources/pods/v1-preferredversion/namespaces/a/b.json", "yamls/namespaced/a/apps/v1/deployments.yaml",
		"b/cluster-resources/pods/a.json", "conditional/namespaces/a/pods/b/b.json", "resources/ns/a/core_v1_pods.json.gz",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if place := Locate(text); (place.Role == List || place.Role == Single) && (place.Kind == nil || !strings.HasPrefix(text, place.Root)) {
			t.Errorf("got %+v", place)
		}
		if count, version := ReadPodCount([]byte(text)), ReadServerVersion([]byte(text)); count < 0 || !strings.Contains(text, version) {
			t.Errorf("got %d pods and version %q", count, version)
		}
		ReadTimestamps([]byte(text))
		pods, _ := ReadRunningPods([]byte(text), decode.NewDecoder())
		for _, pod := range pods {
			if pod.Name == "" || pod.Shared.Namespace == "" {
				t.Errorf("got %+v", pod)
			}
		}
		for _, record := range ReadNodeStats([]byte(text)) {
			if record.Object.GetName() == "" {
				t.Errorf("got %+v", record.Object)
			}
		}
	})
}
