package analyzer_test

import (
	"context"
	"fmt"
	"log"

	"headroom/analyzer"
	"headroom/loader"
)

func ExampleCapacity() {
	ctx := context.Background()
	snapshot, err := loader.Load(ctx, []string{"../testdata/snapshots/accounts.yaml"}, loader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := analyzer.Capacity(ctx, snapshot, analyzer.CapacityOptions{By: "zone"})
	if err != nil {
		log.Fatal(err)
	}
	for _, zone := range result.Groups {
		fmt.Println(zone.Name, "has", zone.Resources["cpu"].Free, "millicores free")
	}
	// Output:
	// west has 7500 millicores free
	// east has 17000 millicores free
}

// A dump of only nodes and pods gets an answer, but not a verified one.
func ExampleDrain() {
	ctx := context.Background()
	snapshot, err := loader.Load(ctx, []string{"../testdata/snapshots/nodes-and-pods.yaml"}, loader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := analyzer.Drain(ctx, snapshot, analyzer.DrainOptions{Nodes: []string{"one"}, IgnoreDaemonSets: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, result.Verified, result.UnverifiedBecause)
	// Output: safe false [missing-budgets]
}
