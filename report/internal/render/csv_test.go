package render

import "testing"

func TestCSV(t *testing.T) {
	for table, want := range map[string]string{
		"": "node,status,zone,cpu_free_millicores,cpu_requested_percent,memory_free_bytes,memory_requested_percent,pods\n" +
			"ip-10-0-0-0.eu-west-1.compute.internal,Ready,eu-west-1a,-250,103,536870912,99,9\n",
		"waits":   "pod,grace_seconds\nslow-exit,5400\n",
		"pending": "pod\n",
	} {
		if got := rendered(t, CSV, auditDocument(1), Options{Table: table}); got != want {
			t.Errorf("table %q: got\n%swant\n%s", table, got, want)
		}
	}
}
