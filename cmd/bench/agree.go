package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"headroom/cmd/bench/internal/synthetic"
)

// totals is requests by node.
type totals = map[string]synthetic.Requests

func readJSON[T any](path string) (value T, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

// readCapacity reads the answer of capacity -o json.
func readCapacity(path string) (totals, error) {
	answer, err := readJSON[struct {
		Nodes []struct {
			Name      string
			Resources map[string]struct{ Requests int64 }
		}
	}](path)
	found := totals{}
	for _, node := range answer.Nodes {
		found[node.Name] = synthetic.Requests{Millicores: node.Resources["cpu"].Requests, Bytes: node.Resources["memory"].Requests}
	}
	return found, err
}

func checkTotals(got, want totals) error {
	for _, node := range slices.Sorted(maps.Keys(want)) {
		if got[node] != want[node] {
			return fmt.Errorf("%s has requests of %+v, but the generator placed %+v", node, got[node], want[node])
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("it has %d nodes, but the generator made %d", len(got), len(want))
	}
	return nil
}
