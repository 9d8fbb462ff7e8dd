package report_test

import (
	"context"
	"log"
	"os"

	"headroom/analyzer"
	"headroom/loader"
	"headroom/report"
)

func ExampleWrite() {
	ctx := context.Background()
	snapshot, err := loader.Load(ctx, []string{"../testdata/snapshots/accounts.yaml"}, loader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := analyzer.Capacity(ctx, snapshot, analyzer.CapacityOptions{By: "zone", Resources: []string{"cpu"}})
	if err != nil {
		log.Fatal(err)
	}
	if err := report.Write(os.Stdout, result, report.Options{Format: report.CSV}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// zone,nodes,schedulable_nodes,cpu_allocatable_millicores,cpu_requests_millicores,cpu_requests_percent,cpu_free_millicores,cpu_limits_millicores
	// west,2,1,9000,1500,16,7500,0
	// east,2,1,20000,3000,15,17000,2000
}
